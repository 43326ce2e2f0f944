//! Works out, from one healthy run, which faults a program should be tried under.

mod derive;
mod save;
mod survey;
mod sweep;

pub use derive::derive;
pub use save::{Shelf, result_for};
pub use survey::Survey;
pub use sweep::{SweepSite, sites};
