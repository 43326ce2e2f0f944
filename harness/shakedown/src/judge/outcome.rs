//! What the judge answers.

use std::collections::HashSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_evidence::{Evidence, Line, Process, Role};

/// How a scenario ended. The first that fits is the outcome.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Something in `requires` is missing.
    #[schemars(skip)]
    Skipped,
    /// The harness could not do its part.
    #[schemars(skip)]
    Unsupported,
    /// The program fails without the fault.
    #[schemars(skip)]
    ControlFailed,
    /// Still running at the timeout.
    Hang,
    /// The fault ended it from outside.
    Killed,
    /// A fatal signal, or an uncaught exception, panic or traceback.
    Crash,
    /// It failed, and a new line of its own names the cause.
    ClearError,
    /// It failed, and no such line does.
    VagueError,
    /// It claimed success, and its result differs from the control's.
    WrongResult,
    /// It never met the fault, and had nothing to avoid.
    NotTriggered,
    /// It met the fault, or avoided it, and gave the control's result.
    Recovered,
}

impl Outcome {
    /// Whether it says something about the program under the fault, and so can be expected.
    pub fn is_verdict(self) -> bool {
        self > Self::ControlFailed
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = serde_json::to_value(self).map_err(|_| fmt::Error)?;
        f.pad(name.as_str().unwrap_or_default())
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub outcome: Outcome,
    /// Why, in a sentence.
    pub reason: String,
    /// The program's own line: the one that names the cause, or else the nearest thing to it.
    pub line: Option<String>,
    /// The process that crashed or was killed.
    pub culprit: Option<Box<Process>>,
    /// The processes that were still there at the timeout.
    pub stuck: Vec<Process>,
    /// The end of what the run printed.
    pub output: Vec<String>,
    pub notes: Vec<String>,
    /// The parts of `expect` that did not hold, the outcome aside.
    pub unmet: Vec<String>,
}

impl Verdict {
    pub fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self {
            outcome,
            reason,
            line: None,
            culprit: None,
            stuck: Vec::new(),
            output: Vec::new(),
            notes: Vec::new(),
            unmet: Vec::new(),
        }
    }

    pub fn with_output(mut self, evidence: &Evidence) -> Self {
        const TAIL: usize = 20;
        // A launcher writes its ranks' lines out again.
        let launchers = evidence
            .processes
            .iter()
            .filter(|process| process.role == Role::Launcher);
        let launchers: HashSet<_> = launchers.map(|process| process.id).collect();
        let is_first_hand = |line: &&Line| !launchers.contains(&line.process);
        let relayed: HashSet<_> = evidence
            .lines
            .iter()
            .filter(is_first_hand)
            .map(|line| &line.text)
            .collect();
        let shown = evidence
            .lines
            .iter()
            .filter(|line| is_first_hand(line) || !relayed.contains(&line.text));
        self.output = shown
            .rev()
            .take(TAIL)
            .map(|line| crate::text::shorten(&line.text, 500))
            .collect();
        self.output.reverse();
        self.notes.extend(evidence.diagnostics.iter().cloned());
        self
    }
}
