//! Backtraces, in two steps: a quick walk while the thread is stopped, and the slow search for
//! names and lines afterwards, for the few walks that turn out to matter.

mod handler;
mod image;
mod names;
mod symbols;
mod unwind;

pub use symbols::{CodeAddress, Place, Symbols};
