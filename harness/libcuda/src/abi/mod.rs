//! The exported entry points, and calls whose signature is not known.
//!
//! Under the System V convention a call's arguments are a few registers and a few words of
//! stack. Saving the most that any driver call takes lets one function receive and forward all.

mod call;
mod entry;
mod exports;

pub use call::{Arguments, Call, Pointer};
pub use entry::Entry;
