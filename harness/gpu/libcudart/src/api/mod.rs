//! The entry points that both versions have alike.

mod copy;
mod device;
mod error;
mod forwarded;
mod graph;
mod kernel;
mod memory;
mod missing;
mod registration;
mod texture;

pub use memory::{advise, prefetch};
