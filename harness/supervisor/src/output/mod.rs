//! What the tree writes to its standard streams.

mod buffering;
mod capture;
mod lines;
mod log;
mod streams;

pub use buffering::LineBuffering;
pub use capture::{Pipes, capture};
pub use lines::Lines;
pub use streams::StandardStreams;
