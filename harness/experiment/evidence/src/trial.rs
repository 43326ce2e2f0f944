//! One scenario's expectations and runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_faults::{Fault, Hazard};

use crate::{End, Evidence, Outcome, Run};

/// `R` is a run, or in a record its serial number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial<R = Arc<Run>> {
    pub subject: Subject,
    pub expectation: Expectation,
    /// In the order of the faulted run's encounters.
    pub faults: Vec<Applied>,
    pub obstacle: Option<Obstacle>,
    pub runs: Runs<R>,
}

/// What a report says of a scenario, whatever its outcome. The judge reads none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Subject {
    pub name: String,
    pub command: String,
    /// A short name for what the command tests.
    pub program: String,
    pub gpu: String,
    pub card: Option<String>,
    /// The words of the command that runs it again.
    pub replay: Vec<String>,
    /// The scenario's variables, as `--env` flags, in which to look for secrets. No record has them.
    #[serde(skip)]
    pub variables: Vec<String>,
    pub file: Option<String>,
    /// Which document of that file it is, and which node of the document.
    pub place: Option<(usize, usize)>,
    pub about: Option<String>,
    pub source: Option<String>,
    pub tags: Vec<String>,
    /// An audit chose the fault, so not to meet it is no finding.
    pub is_guess: bool,
    pub seconds: f64,
    pub kept: Option<PathBuf>,
}

/// The keys of a scenario that bear on its verdict, with their variables expanded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Expectation {
    pub outcomes: Vec<Outcome>,
    pub known: Option<Outcome>,
    pub exit_ok: Vec<u8>,
    pub raises: Vec<String>,
    pub has_under_test: bool,
    pub result: Option<Declared>,
    pub message: Vec<String>,
    pub matches: Vec<String>,
    pub absent: Vec<String>,
    pub signal: Option<i32>,
    pub within: Option<Duration>,
    pub then: Option<String>,
    pub resumes: bool,
    /// Kernels without PTX did nothing, so no number in any run means anything.
    #[serde(default)]
    pub skips_kernels: bool,
    /// Why a pass would prove nothing, if it would not.
    pub caveat: Option<String>,
}

/// The parts of `result` that are not gathered with a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declared {
    pub lines: Vec<String>,
    pub tolerance: f64,
    pub has_command: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Applied {
    pub fault: Fault,
    /// How often the control would have been hit.
    pub rehearsed_hits: u64,
    pub hazards: Vec<Hazard>,
}

/// Why the runs could not be made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obstacle {
    pub outcome: Outcome,
    pub reason: String,
    /// The trace of the setup command, if that is what failed.
    pub trace: Option<Box<Evidence>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Runs<R> {
    /// Healthy runs, each in folders of its own.
    pub controls: Vec<R>,
    pub faulted: Option<R>,
    /// `expect.then`, in what the faulted run left.
    pub then: Option<R>,
    /// `expect.resume` or else the command, with no fault, in what the faulted run left.
    pub restart: Option<R>,
    /// The command again, each in what a control left.
    pub control_restarts: Vec<R>,
}

impl<R> Default for Runs<R> {
    fn default() -> Self {
        Self {
            controls: Vec::new(),
            faulted: None,
            then: None,
            restart: None,
            control_restarts: Vec::new(),
        }
    }
}

impl<R> Trial<R> {
    pub(crate) fn map_runs<S, E>(
        self,
        mut map: impl FnMut(R) -> Result<S, E>,
    ) -> Result<Trial<S>, E> {
        let runs = self.runs;
        let runs = Runs {
            controls: runs
                .controls
                .into_iter()
                .map(&mut map)
                .collect::<Result<_, _>>()?,
            faulted: runs.faulted.map(&mut map).transpose()?,
            then: runs.then.map(&mut map).transpose()?,
            restart: runs.restart.map(&mut map).transpose()?,
            control_restarts: runs
                .control_restarts
                .into_iter()
                .map(map)
                .collect::<Result<_, _>>()?,
        };
        Ok(Trial {
            subject: self.subject,
            expectation: self.expectation,
            faults: self.faults,
            obstacle: self.obstacle,
            runs,
        })
    }
}

impl Expectation {
    pub fn accepts(&self, end: End) -> bool {
        let is_listed = |code| self.exit_ok.iter().any(|&ok| i32::from(ok) == code);
        matches!(end, End::Exited(code) if code == 0 || is_listed(code))
    }
}

impl Obstacle {
    pub fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            reason: reason.into(),
            trace: None,
        }
    }
}
