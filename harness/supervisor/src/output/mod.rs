//! What the tree writes to its standard streams.

mod buffering;
mod capture;
mod lines;
mod log;
mod streams;
mod voices;

pub use buffering::LineBuffering;
pub use capture::{Pipes, capture};
pub use lines::{Lines, condense};
pub use streams::StandardStreams;
pub use voices::Voices;
