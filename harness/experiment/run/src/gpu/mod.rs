//! Which driver a run gets, and the libraries that stand between the two.

mod choice;
mod libraries;
mod probe;

pub use choice::{Driver, Gpu, Gpus, VirtualOnly};
pub use libraries::STAND_INS;
pub use probe::Probe;
