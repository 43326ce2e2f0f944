//! Works out, from one healthy run, which faults a program should be tried under.
//!
//! A [`Plan`] begins with a `survey`. From that it either lets each fault `derive` whether it
//! applies, or lists every call site for a `sweep`. `save` writes the scenarios as files.

mod derive;
mod plan;
mod save;
mod survey;
mod sweep;

pub use plan::{Method, Plan};
pub use save::{ScenarioFolder, result_for};
