//! Every fault, defined once.

mod effect;

pub use effect::{Effect, Injection, MemoryMeasure, Schedule, When};
