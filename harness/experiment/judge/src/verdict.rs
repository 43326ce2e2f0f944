//! What the judge answers.

use std::io;

use shakedown_evidence::{Outcome, Process};

#[derive(Clone, Debug)]
pub struct Verdict {
    pub outcome: Outcome,
    /// Why, in a sentence.
    pub reason: String,
    /// The program's own line: the one that names the cause, or else the nearest thing to it.
    pub line: Option<String>,
    /// The process that crashed or was killed.
    pub culprit: Option<Box<Process>>,
    /// The script's own line in a traceback, as `function at file:line`.
    pub place: Option<String>,
    /// The value of `raises` with which this crash would be a clear error.
    pub habit: Option<String>,
    /// A `result`, in YAML, that would decide an unverified run.
    pub result: Option<String>,
    pub notes: Vec<String>,
    /// The parts of `expect` that did not hold, the outcome aside.
    pub unmet: Vec<String>,
}

/// Why there is no verdict yet.
#[derive(Debug)]
pub enum Pending {
    /// It needs at least so many controls, the last of them later than the faulted run.
    Controls(usize),
    Then,
    Restart,
    /// It needs at least so many restarts in what a control left.
    ControlRestarts(usize),
    Unreadable(io::Error),
}

impl From<io::Error> for Pending {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

impl Verdict {
    pub fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            reason: reason.into(),
            line: None,
            culprit: None,
            place: None,
            habit: None,
            result: None,
            notes: Vec::new(),
            unmet: Vec::new(),
        }
    }
}
