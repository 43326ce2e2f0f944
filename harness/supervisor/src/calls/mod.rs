//! What a trapped system call means: what it does, and to which files.

mod call;
mod resolve;
mod table;

pub use call::{Call, Ending, Target};
pub use resolve::{Location, State, Walk, canonical};
pub use table::{LOADER_OPENS, Operation, opens_with, traps_for};
