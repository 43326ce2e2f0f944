//! One scenario's result. The field names are the public JSON format.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use shakedown_evidence::{self as evidence, Encounter, Evidence, Outcome, Role, Trial};
use shakedown_faults::{Fault, signal_name};

use shakedown_judge::{self as judge, Verdict, describe, fatal_signal};

use super::output;
use crate::secrets;
use crate::text::{count, shell_line, shorten};
use crate::yaml::Place;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub name: String,
    pub command: String,
    pub outcome: Outcome,
    pub passed: bool,
    /// The outcome that the scenario marks as today's, if it marks one.
    pub known: Option<Outcome>,
    pub expected: Vec<Outcome>,
    /// Why it has this outcome.
    pub reason: String,
    /// What else was expected and did not hold.
    pub unmet: Vec<String>,
    pub faults: Vec<FaultReport>,
    /// `virtual`, `real`, or the path of the driver.
    pub gpu: String,
    pub card: Option<String>,
    pub signal: Option<String>,
    /// In hexadecimal, since a JSON number cannot hold every address.
    pub address: Option<String>,
    pub backtrace: Vec<Frame>,
    /// In a hang, where each thread was.
    pub waiting: Vec<Waiting>,
    /// The program's own line.
    pub message: Option<String>,
    /// The script's own line in a traceback.
    pub script_line: Option<String>,
    /// The value of `raises` with which this crash would be a clear error.
    pub raises: Option<String>,
    /// A `result`, in YAML, that would decide an unverified run.
    pub result: Option<String>,
    pub notes: Vec<String>,
    /// The end of what the run printed.
    pub output: Vec<String>,
    pub seconds: f64,
    pub replay: String,
    pub file: Option<String>,
    pub about: Option<String>,
    pub source: Option<String>,
    pub tags: Vec<String>,
    /// With `--keep`, the run's directory.
    #[serde(serialize_with = "lossy_path")]
    pub kept: Option<PathBuf>,
    #[serde(skip)]
    pub skips_kernels: bool,
    /// An audit guessed at this fault, and the program never met it.
    #[serde(skip)]
    pub is_moot: bool,
    /// With `--no-skip`, to be skipped is to fail.
    #[serde(skip)]
    pub must_run: bool,
    /// A short name for what the command tests.
    #[serde(skip)]
    pub program: String,
    /// Where the scenario is in its file.
    #[serde(skip)]
    pub place: Place,
}

#[derive(Clone, Debug, Serialize)]
pub struct FaultReport {
    pub name: &'static str,
    pub hits: u64,
    pub notices: u64,
    pub first_hit: Option<Meeting>,
    pub first_notice: Option<Meeting>,
    /// What the program's maintainer can do about it.
    pub advice: &'static str,
}

#[derive(Clone, Debug, Serialize)]
pub struct Meeting {
    pub process: String,
    pub rank: Option<u32>,
    pub call: String,
    pub object: String,
    pub seconds: f64,
    pub backtrace: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub object: String,
    pub offset: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Waiting {
    pub process: String,
    pub call: Option<String>,
    pub backtrace: Vec<Frame>,
}

/// How a result counts, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Failed,
    Unsupported,
    Unverified,
    Known,
    Skipped,
    Passed,
}

impl Status {
    pub const ALL: [Self; 6] = [
        Self::Failed,
        Self::Unsupported,
        Self::Unverified,
        Self::Known,
        Self::Skipped,
        Self::Passed,
    ];

    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Unsupported => "unsupported",
            Self::Unverified => "unverified",
            Self::Known => "known",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
        }
    }
}

impl Report {
    pub fn new(trial: &Trial, verdict: Verdict) -> Self {
        const MAX_THREADS: usize = 64;
        let (trial, verdict) = secrets::for_a_report(trial, verdict);
        let (subject, expectation) = (trial.subject.clone(), &trial.expectation);
        let as_expected =
            expectation.outcomes.contains(&verdict.outcome) && verdict.unmet.is_empty();
        let passed = expectation
            .known
            .map_or(as_expected, |known| known == verdict.outcome);
        let faulted = trial.runs.faulted.as_ref().map(|run| &run.trace);
        let failed_control = trial
            .runs
            .controls
            .iter()
            .find(|run| judge::control(expectation, run).is_some());
        let shown = match &trial.obstacle {
            Some(obstacle) => obstacle.trace.as_deref(),
            None => failed_control.map(|run| &run.trace).or(faulted),
        };
        let culprit = verdict.culprit.as_deref();
        let crash = culprit.and_then(|process| process.crash.as_ref());
        let processes = shown.iter().flat_map(|run| &run.processes);
        let threads = processes
            .filter(|it| matches!(it.role, Role::Program | Role::Helper))
            .flat_map(|process| {
                process.stuck.iter().map(|thread| Waiting {
                    process: describe(process),
                    call: thread.call.clone(),
                    backtrace: frames(&thread.backtrace),
                })
            });
        let faults = trial.faults.iter().enumerate();
        let diagnostics = shown.iter().flat_map(|run| run.diagnostics.clone());
        let garbage = expectation.skips_kernels.then(|| judge::GARBAGE.into());
        Self {
            name: subject.name,
            command: subject.command,
            outcome: verdict.outcome,
            passed,
            known: expectation.known,
            expected: expectation.outcomes.clone(),
            faults: faults
                .map(|(index, it)| FaultReport::new(&it.fault, index, faulted))
                .collect(),
            gpu: subject.gpu,
            card: subject.card,
            signal: culprit.and_then(fatal_signal).map(signal_name),
            address: crash
                .and_then(|crash| crash.address)
                .map(|address| format!("{address:#x}")),
            backtrace: crash
                .map(|crash| frames(&crash.backtrace))
                .unwrap_or_default(),
            waiting: threads.take(MAX_THREADS).collect(),
            message: verdict.line.map(|line| shorten(&line, 1000)),
            script_line: verdict.place,
            raises: verdict.habit,
            result: verdict.result,
            reason: verdict.reason,
            unmet: verdict.unmet,
            notes: diagnostics.chain(verdict.notes).chain(garbage).collect(),
            skips_kernels: expectation.skips_kernels,
            output: shown.map(output::tail).unwrap_or_default(),
            seconds: subject.seconds,
            replay: shell_line(&subject.replay),
            file: subject.file,
            about: subject.about,
            source: subject.source,
            tags: subject.tags,
            kept: subject.kept,
            is_moot: subject.is_guess && verdict.outcome == Outcome::NotTriggered && !passed,
            must_run: false,
            program: subject.program,
            place: subject
                .place
                .map_or(Place::Nowhere, |(document, index)| Place::Node {
                    document,
                    index,
                }),
        }
    }

    pub fn status(&self) -> Status {
        match self.outcome {
            _ if self.is_moot => Status::Skipped,
            Outcome::Skipped if self.must_run => Status::Failed,
            Outcome::Skipped => Status::Skipped,
            Outcome::Unsupported => Status::Unsupported,
            Outcome::Unverified if !self.passed && self.unmet.is_empty() => Status::Unverified,
            _ if !self.passed => Status::Failed,
            _ if self.known.is_some() => Status::Known,
            _ => Status::Passed,
        }
    }

    /// In a line: why it has this outcome, and what else did not hold.
    pub fn complaint(&self) -> String {
        let parts = std::iter::once(&self.reason).chain(&self.unmet);
        Vec::from_iter(parts.map(String::as_str)).join("; ")
    }

    /// Each group of threads that wait in the same place: a description, and their backtrace.
    pub fn waiting_groups(&self) -> impl Iterator<Item = (String, &[Frame])> {
        let groups = self
            .waiting
            .chunk_by(|a, b| (&a.process, &a.backtrace) == (&b.process, &b.backtrace));
        groups.map(|threads| {
            let (thread, number) = (&threads[0], count(threads.len() as u64, "thread"));
            let call = thread
                .call
                .as_ref()
                .map_or("running".into(), |call| format!("in {call}"));
            let description = format!("{}: {number} {call}", thread.process);
            (description, &*thread.backtrace)
        })
    }

    /// What to do about each fault that the program met and handled badly.
    pub fn advice(&self) -> impl Iterator<Item = &'static str> {
        let met = self
            .faults
            .iter()
            .filter(|fault| self.went_wrong() && fault.hits + fault.notices > 0);
        met.map(|fault| match (self.outcome, fault.name) {
            (Outcome::Damaged, "syscall-error") => "Write a new file and rename it over the old.",
            _ => fault.advice,
        })
    }

    /// What to put in the scenario: a `result` that would decide, or the habit that `raises` declares.
    pub fn paste(&self) -> Option<String> {
        let habit = || Some(format!("raises: [{}]", self.raises.as_ref()?));
        self.result
            .as_ref()
            .map(|result| format!("result: {result}"))
            .or_else(habit)
    }

    /// Whether the program handled the faults badly, even if that was expected.
    pub fn went_wrong(&self) -> bool {
        self.outcome.is_verdict()
            && !matches!(
                self.outcome,
                Outcome::ClearError
                    | Outcome::Recovered
                    | Outcome::NotTriggered
                    | Outcome::Unverified
            )
    }

    /// What was expected, if the outcome is not that.
    pub fn surprise(&self) -> Option<String> {
        let as_expected = self.expected.contains(&self.outcome);
        let expected: Vec<_> = self.expected.iter().map(Outcome::to_string).collect();
        match self.known {
            _ if !self.outcome.is_verdict() => None,
            Some(known) if known == self.outcome => None,
            Some(known) if as_expected => Some(format!(
                "this was known as {known} and is mended: remove `known`"
            )),
            Some(known) => Some(format!(
                "known as {known}, and should be {}",
                expected.join(" or ")
            )),
            None => (!as_expected).then(|| expected.join(" or ")),
        }
    }
}

impl FaultReport {
    pub fn new(fault: &Fault, index: usize, run: Option<&Evidence>) -> Self {
        let met = run
            .and_then(|run| run.faults.get(index))
            .cloned()
            .unwrap_or_default();
        let meeting = |encounter: Encounter| {
            let process = run.and_then(|run| {
                run.processes
                    .iter()
                    .find(|process| process.id == encounter.process)
            });
            Meeting {
                process: process
                    .map(|process| process.name.clone())
                    .unwrap_or_default(),
                rank: process.and_then(|process| process.rank),
                backtrace: frames(&encounter.backtrace),
                call: encounter.call,
                object: encounter.object,
                seconds: encounter.at.as_secs_f64(),
            }
        };
        Self {
            name: fault.name(),
            hits: met.hits,
            notices: met.notices,
            first_hit: met.first_hit.map(meeting),
            first_notice: met.first_notice.map(meeting),
            advice: fault.definition.advice,
        }
    }
}

impl fmt::Display for Meeting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rank = self
            .rank
            .map(|rank| format!(" (rank {rank})"))
            .unwrap_or_default();
        f.write_str(format!("{}{rank}: {} {}", self.process, self.call, self.object).trim())
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let function = self.function.as_deref().unwrap_or("?");
        // A C++ function's parameter types are most of its name, and of no use here.
        let has_parameters = |&(at, _): &(usize, &str)| {
            let before = function[..at].replace("->", "");
            at > 0
                && before.matches('<').count() <= before.matches('>').count()
                && !before.ends_with("operator")
                && !function[at..].starts_with("(anonymous")
        };
        let end = function
            .match_indices('(')
            .find(has_parameters)
            .map_or(function.len(), |(at, _)| at);
        let function = shorten(&without_template_arguments(&function[..end]), 120);
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{function} at {file}:{line}"),
            _ => write!(f, "{function} in {}+{:#x}", self.object, self.offset),
        }
    }
}

/// A long C++ name with `<…>` for its templates' arguments, and without its return type.
fn without_template_arguments(name: &str) -> String {
    if name.len() <= 60 || name.starts_with('<') || name.contains("operator<") {
        return name.into();
    }
    let (mut short, mut depth) = (String::new(), 0_usize);
    for c in name.chars() {
        match (c, depth) {
            ('<', 0) => short += "<…>",
            (' ', 0) if !short.ends_with("(anonymous") && !short.ends_with("operator") => {
                short.clear()
            }
            (_, 0) => short.push(c),
            _ => {}
        }
        depth = (depth + usize::from(c == '<')).saturating_sub(usize::from(c == '>'));
    }
    short
}

pub fn frames(frames: &[evidence::Frame]) -> Vec<Frame> {
    let frame = |frame: evidence::Frame| Frame {
        function: frame.function,
        file: frame.file,
        line: frame.line,
        object: frame.object,
        offset: frame.offset,
    };
    // A driver call is seen from inside the harness's own libraries.
    let harness = frames
        .iter()
        .rposition(|frame| frame.object.starts_with("libshakedown_"));
    frames[harness.map_or(0, |last| last + 1)..]
        .iter()
        .cloned()
        .map(frame)
        .collect()
}

fn lossy_path<S: serde::Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_ref()
        .map(|path| path.to_string_lossy())
        .serialize(serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_loses_its_parameters_and_long_template_arguments() {
        for (function, shown) in [
            ("solve<double>(Matrix const&)", "solve<double>"),
            (
                "(anonymous namespace)::F::operator()(int)",
                "(anonymous namespace)::F::operator()",
            ),
            (
                "void Kokkos::Impl::ParallelFor<LAMMPS_NS::PairLJ<Kokkos::Cuda, 2>, Kokkos::RangePolicy<int> >::execute<true>(int)",
                "Kokkos::Impl::ParallelFor<…>::execute<…>",
            ),
            ("call_once<fn() -> u8, ()>", "call_once<fn() -> u8, ()>"),
        ] {
            let frame = Frame {
                function: Some(function.into()),
                file: None,
                line: None,
                object: "a".into(),
                offset: 1,
            };
            assert_eq!(frame.to_string(), format!("{shown} in a+0x1"));
        }
    }
}
