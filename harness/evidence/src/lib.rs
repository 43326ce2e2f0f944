//! What is known of a scenario's runs, as plain data. It is all that the judge gets to see.

pub mod tools;
mod trace;

pub use trace::*;
