//! Names the cause behind a job's log.
//!
//! `input` cuts the log into chunks of clean text. `automaton` finds all known `phrases` in one
//! pass, and `reader` works out what a line with those phrases says, by the tables in
//! `signatures`. `notes` keeps the little that matters of it, and `decide` weighs that.

mod automaton;
mod causes;
mod codes;
mod decide;
mod explanation;
mod input;
mod lines;
mod notes;
mod phrases;
mod reader;
mod reproduce;
mod signatures;

pub use explanation::{Candidate, Decoded, Explanation, Finding, Quote, Reproduction, explain};
