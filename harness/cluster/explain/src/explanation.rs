//! What is said about a log.

use std::io::{self, Read};

use serde::Serialize;

use crate::decide::decide;
use crate::input::for_each_line;
use crate::notes::Notes;
use crate::reader::Reader;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Explanation {
    /// A fault's name or another cause's.
    pub cause: Option<&'static str>,
    pub finding: Finding,
    pub summary: Option<&'static str>,
    /// The lines that show the cause, or the failure.
    pub evidence: Vec<Quote>,
    pub remedy: Option<&'static str>,
    pub reproduce: Option<Reproduction>,
    /// What else could be behind the same lines.
    pub candidates: Vec<Candidate>,
    /// Alarming lines that were not taken for the cause.
    pub dismissed: Vec<Quote>,
    pub decoded: Vec<Decoded>,
    pub lines: u64,
    /// The compressed stream ended early. What came before that was read.
    pub truncated: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    /// The log states the cause.
    Stated,
    /// The log points to the cause, and another is possible.
    Likely,
    /// The job failed in a way that has several causes.
    Undecided,
    /// The job failed, and nothing known shows why.
    Unexplained,
    /// Nothing shows a failure.
    #[default]
    NoFailure,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Quote {
    /// Counted from 1.
    pub line: u64,
    pub text: String,
    pub note: Option<&'static str>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Candidate {
    pub cause: &'static str,
    pub summary: &'static str,
    pub reproduce: Option<Reproduction>,
}

/// The arguments of `shakedown run` that bring a cause about.
#[derive(Debug, PartialEq, Serialize)]
pub struct Reproduction {
    /// The value of `--fault`.
    pub fault: String,
    /// The value of `--ranks`, for a fault that needs a launcher.
    pub ranks: Option<u32>,
}

/// A bare number, in words.
#[derive(Debug, PartialEq, Serialize)]
pub struct Decoded {
    pub line: u64,
    /// Such as `CUDA error 700`.
    pub code: String,
    pub meaning: String,
}

/// Reads a log, plain or gzip, in constant memory.
pub fn explain(log: impl Read) -> io::Result<Explanation> {
    let mut reader = Reader::default();
    let mut notes = Notes::new();
    let extent = for_each_line(log, |number, text| notes.take(&reader.read(number, text)))?;
    notes.lines = extent.lines;
    Ok(Explanation {
        lines: extent.lines,
        truncated: extent.truncated,
        ..decide(&notes)
    })
}
