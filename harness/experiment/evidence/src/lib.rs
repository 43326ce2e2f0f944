//! What is known of a scenario's runs, as plain data. It is all that the judge gets to see.
//!
//! A [`Trial`] holds what a scenario expects and its [`Run`]s. A run holds the tracer's
//! [`Evidence`] and the [`Content`] of all that it put out. A [`record`] holds trials in a file.

mod content;
mod memory;
mod outcome;
pub mod record;
mod run;
pub mod tools;
mod trace;
mod trial;

pub use content::{Content, Spool};
pub use outcome::Outcome;
pub use run::{File, Item, NEUTRAL_NAME, Run};
pub use shakedown_faults::Hazard;
pub use trace::*;
pub use trial::{Applied, Declared, Expectation, Obstacle, Runs, Subject, Trial};
