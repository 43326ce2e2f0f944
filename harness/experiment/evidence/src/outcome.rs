//! The answers that a scenario can have.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a scenario ended.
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
    /// It would have passed, but it destroyed what was there, or broke the next run.
    Damaged,
    /// It failed, and a new line of its own names the cause.
    ClearError,
    /// It failed, and no such line does.
    VagueError,
    /// It claimed success, and its result differs from the control's.
    WrongResult,
    /// It claimed success, and the evidence neither clears nor convicts it.
    Unverified,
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
