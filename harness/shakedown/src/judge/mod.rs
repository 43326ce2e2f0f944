//! The judge: pure functions from the evidence of runs to an outcome.

mod account;
mod compare;
mod ending;
mod expect;
mod lost_files;
mod lost_lines;
mod outcome;
mod pairing;
pub mod record;
mod speech;
#[cfg(test)]
mod tests;
mod times;
mod trial;
mod uncaught;

pub use compare::NeedsSecondControl;
pub use ending::{describe, describe_end, fatal_signal};
pub use expect::unmet;
pub use outcome::{Outcome, Verdict};
pub use trial::{Texts, Trial, control, faulted, resumed};
