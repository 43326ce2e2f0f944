//! Turns a lowered function into one that runs well: blocks in order, fewer operations, and few
//! enough registers to stay in the first-level cache.

mod allocate;
mod draft;
mod order;
mod simplify;

pub use draft::{Draft, Virtual, finish};
