//! What the tree writes to its standard streams.

mod buffering;
mod capture;
mod files;
mod lines;
mod log;
mod streams;
mod voices;

pub use buffering::LineBuffering;
pub use capture::{Pipes, capture};
pub use files::StreamFiles;
pub use lines::Lines;
pub use streams::{Outlet, StandardStreams};
pub use voices::Voices;
