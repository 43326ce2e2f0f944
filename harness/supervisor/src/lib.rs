//! Runs one command under faults and gathers the evidence. It passes no verdict.

pub mod evidence;
mod job;

pub use job::{Job, Streams};
