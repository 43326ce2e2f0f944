//! Names the cause behind a job's log.
//!
//! `input` cuts the log into lines of clean text. `reader` works out what each says, by the
//! faults' signs, those of the other `causes`, and `tones`. `notes` keeps the little that matters
//! of it, and `decide` weighs that.

mod causes;
mod codes;
mod decide;
mod explanation;
mod input;
mod notes;
mod reader;
mod reproduce;
mod tones;

pub use explanation::{Candidate, Decoded, Explanation, Finding, Quote, Reproduction, explain};
