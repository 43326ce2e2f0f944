//! The judge: a pure function from a trial's evidence to its outcome. A pass needs evidence.
//!
//! `rules` is the table of outcomes. It asks how the run ended (`ending`), whether a failure was
//! explained (`message`), whether a success did the work (`success`, `compare`), and what the run
//! left behind (`damage`). Where the runs so far cannot decide, it asks for another.

mod account;
mod compare;
mod damage;
mod ending;
mod expect;
mod message;
mod rules;
mod skipped_kernels;
mod speech;
mod success;
mod suggest;
mod uncaught;
mod verdict;
mod wording;

pub use account::{describe, describe_end, failure};
pub use ending::fatal_signal;
pub use rules::{control, judge};
pub use skipped_kernels::GARBAGE;
pub use success::MOST_CONTROLS;
pub use suggest::suggest;
pub use verdict::{Pending, Verdict};
