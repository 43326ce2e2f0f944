//! Keeps the caller's secrets out of all that is shown or stored, which CI uploads as it is.
//!
//! `find` says what is a secret. `mask` and `commands` write its variable's name in its place,
//! `evidence` does so throughout a trial, and `withhold` is the way in for reports and records.

mod commands;
mod evidence;
mod find;
mod mask;
#[cfg(test)]
mod tests;
mod withhold;

pub use mask::Secrets;
pub use withhold::{for_a_record, for_a_report, for_a_result, suggest};
