//! Makes up runs, and has them judged.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use shakedown_evidence::*;
use shakedown_faults::{Fault, Schedule, find};
use shakedown_judge::{Pending, Verdict};

pub const CAUSE: &str = "cache: Read-only file system";

pub fn content(bytes: impl AsRef<[u8]>) -> Content {
    let mut spool = Spool::new(std::env::temp_dir());
    spool.write_all(bytes.as_ref()).unwrap();
    spool.finish()
}

/// A run of one process that printed `stdout` and met no fault.
pub fn run(stdout: &str) -> Run {
    let program = Process {
        name: "prog".into(),
        ..Process::default()
    };
    let trace = Evidence {
        processes: vec![program],
        duration: Duration::from_secs(2),
        faults: vec![Encounters::default()],
        ..Evidence::default()
    };
    Run {
        folder: "run1".into(),
        trace,
        stdout: content(stdout),
        ..Run::default()
    }
}

pub fn failed() -> Run {
    run("").hit().exits(1)
}

pub trait Build: Sized {
    fn edit(self, change: impl FnOnce(&mut Run)) -> Self;

    fn hit(self) -> Self {
        self.edit(|run| run.trace.faults[0].hits = 1)
    }

    fn exits(self, code: i32) -> Self {
        self.edit(|run| {
            (run.trace.end, run.trace.processes[0].end) = (End::Exited(code), End::Exited(code))
        })
    }

    /// The process that was added last says it.
    fn says(self, text: &str) -> Self {
        self.edit(|run| {
            let process = run.trace.processes.len() - 1;
            let line = |text: &str| Line {
                process,
                text: text.into(),
                ..Line::default()
            };
            run.trace.lines.extend(text.lines().map(line));
        })
    }

    fn with(self, process: Process) -> Self {
        self.edit(|run| {
            let id = run.trace.processes.len();
            run.trace.processes.push(Process {
                id,
                parent: Some(0),
                ..process
            });
        })
    }

    fn lacking(self, tolerable: bool) -> Self {
        self.edit(|run| {
            run.trace.gaps.push(Gap {
                what: "cuSomething".into(),
                tolerable,
            })
        })
    }
}

impl Build for Run {
    fn edit(mut self, change: impl FnOnce(&mut Run)) -> Self {
        change(&mut self);
        self
    }
}

pub fn usual() -> Expectation {
    Expectation {
        outcomes: vec![Outcome::ClearError, Outcome::Recovered],
        ..Expectation::default()
    }
}

/// `control` makes the Nth healthy run, for as many as the judge asks.
pub fn verdict(
    expectation: Expectation,
    hazard: Hazard,
    mut control: impl FnMut(usize) -> Run,
    faulted: Run,
) -> Verdict {
    let fault = Fault::new(
        find("read-only-dir").unwrap(),
        [].into(),
        Schedule::default(),
    )
    .unwrap();
    let first = control(0);
    let applied = Applied {
        fault,
        rehearsed_hits: first.trace.faults[0].hits,
        hazards: vec![hazard],
    };
    let runs = Runs {
        controls: vec![first.into()],
        faulted: Some(faulted.into()),
        ..Runs::default()
    };
    let mut trial = Trial {
        subject: Subject::default(),
        expectation,
        faults: vec![applied],
        obstacle: None,
        runs,
    };
    loop {
        match shakedown_judge::judge(&trial) {
            Ok(verdict) => return verdict,
            Err(Pending::Controls(_)) => {
                let later = Run {
                    serial: 1,
                    ..control(trial.runs.controls.len())
                };
                trial.runs.controls.push(Arc::new(later));
            }
            Err(Pending::Restart) => trial.runs.restart = Some(control(0).into()),
            Err(other) => panic!("{other:?}"),
        }
    }
}

pub fn against(expectation: Expectation, control: &Run, faulted: Run) -> Outcome {
    verdict(expectation, Hazard::Refusal, |_| control.clone(), faulted).outcome
}

pub fn outcome(faulted: Run) -> Outcome {
    against(usual(), &run(""), faulted)
}
