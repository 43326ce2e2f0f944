//! Graphs: work that is described once, by hand or by [`capture`], and launched many times.
//!
//! A launch puts a graph's [`Task`]s into the stream one after another, as CUDA allows it to.

pub mod capture;
mod dot;
mod executable;
pub mod store;
mod structure;
mod task;
mod user_object;

pub use dot::dot;
pub use executable::{EXECUTABLES, Executable};
pub use structure::Graph;
pub use task::{Scratch, Task};
pub use user_object::{USER_OBJECTS, UserObject};
