//! Which driver a run gets, and the libraries that stand between the two.

mod choice;
mod libraries;
mod on_demand;
mod probe;

pub use choice::{Driver, Gpu, Gpus, Refusal};
pub use libraries::copy_on_demand;
pub use probe::Probe;
