//! What the tree writes to its standard streams.

mod buffering;
mod capture;
mod classify;
mod files;
mod lines;
mod log;
mod streams;

pub use buffering::LineBuffering;
pub use capture::{Pipes, capture};
pub use classify::LineClassifier;
pub use files::StreamFiles;
pub use lines::Lines;
pub use streams::{Outlet, StandardStreams};
