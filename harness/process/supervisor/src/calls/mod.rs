//! What a trapped system call means: what it does, and to which files.

mod call;
mod opens;
mod resolve;

pub use call::{Call, Ending, Target};
pub use opens::{loader_opens, opens_with};
pub use resolve::{Location, State, Walk, canonical};
pub use shakedown_tracer::sys::{Operation, traps_for};
