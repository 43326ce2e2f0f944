//! The table of outcomes, row by row.

use std::collections::BTreeSet;

use shakedown_evidence::{Encounters, Evidence, Gap, Role, Sender};
use shakedown_faults::{Effect, Injection};
use shakedown_wire::GpuEffect;

use super::account::{account, detailed, doubt_about_the_program, fate_of_the_first_hit};
use super::compare::{Difference, Extent, NeedsSecondControl, compare};
use super::ending::{Ending, describe_end, ending, failure_in_both, is_bystander, succeeded};
use super::record::{Content, Product, Record};
use super::speech::{self, Said};
use super::{Outcome, Verdict, expect, uncaught};
use crate::scenario::Spec;

/// A faulted run, with all that it is judged against.
pub struct Trial<'a> {
    pub spec: &'a Spec,
    pub texts: &'a Texts,
    /// One for each of the scenario's faults, as are `rehearsed`.
    pub injections: &'a [Injection],
    pub rehearsed: &'a [Encounters],
    pub control: &'a Record,
    pub faulted: &'a Record,
}

/// The texts of `expect`, expanded for the faulted run.
#[derive(Default)]
pub struct Texts {
    pub message: Vec<String>,
    pub absent: Vec<String>,
}

/// What stops a control from serving, if anything does.
pub fn control(spec: &Spec, control: &Record) -> Option<Verdict> {
    let run = &control.evidence;
    let ending = ending(spec, run, None);
    let failure = account(&ending)
        .map(|how| format!("without the fault, {how}"))
        .or_else(|| nothing_to_judge(spec, control));
    let verdict = match blocking_gap(run, None, failure.is_some()) {
        Some(gap) => Verdict::new(Outcome::Unsupported, &gap.what),
        None => detailed(Outcome::ControlFailed, failure?, &ending, run),
    };
    Some(verdict.with_output(run))
}

fn nothing_to_judge(spec: &Spec, control: &Record) -> Option<String> {
    if !spec.under_test.is_empty()
        && !control
            .evidence
            .processes
            .iter()
            .any(|process| process.role == Role::Program)
    {
        return Some("nothing that `under-test` names was started".into());
    }
    let Product::Declared(items) = &control.product else {
        return None;
    };
    items.iter().find_map(|item| match &item.content {
        Content::Absent(why) => Some(format!(
            "`result` names {}, and without the fault {why}",
            item.label
        )),
        _ => None,
    })
}

pub fn faulted(trial: &Trial, second: Option<&Record>) -> Result<Verdict, NeedsSecondControl> {
    let (run, control) = (&trial.faulted.evidence, &trial.control.evidence);
    let ending = ending(trial.spec, run, Some(control));
    let said = speech::of_the_program(trial.faulted, trial.control);
    let failed = |said: &Said| {
        said.by.is_none_or(|by| {
            !succeeded(trial.spec, by.end) && by.ended_by != Some(Sender::Supervisor)
        })
    };
    let reading = uncaught::read(&said, &trial.spec.raises, failed);
    let new: Vec<_> = reading
        .messages
        .iter()
        .copied()
        .filter(|said| said.is_new)
        .collect();
    let cause = expect::line_with_the_cause(trial, &new);
    let how = account(&ending).unwrap_or_default();

    let (outcome, reason) = match &ending {
        Ending::Hang => (
            Outcome::Hang,
            format!("{how}{}", fate_of_the_first_hit(run)),
        ),
        Ending::Killed(_) => (Outcome::Killed, how),
        Ending::Crashed(_) => (Outcome::Crash, how),
        Ending::Failed(..) if reading.uncaught.is_some() => (
            Outcome::Crash,
            format!("{how} after a panic or a traceback"),
        ),
        Ending::Failed(..) => match &cause {
            Ok(_) => (Outcome::ClearError, how),
            Err(lack) => (Outcome::VagueError, format!("{how}, and {lack}")),
        },
        Ending::Succeeded if cause.is_ok() && was_told_to_stop(trial) => {
            (Outcome::ClearError, "it stopped within the grace".into())
        }
        Ending::Succeeded => success(trial, second)?,
    };

    let went_wrong = !matches!(outcome, Outcome::Recovered | Outcome::NotTriggered);
    let met = run
        .faults
        .iter()
        .any(|fault| fault.hits + fault.notices > 0);
    let mut verdict = if let Some(gap) = blocking_gap(run, Some(control), went_wrong) {
        Verdict::new(Outcome::Unsupported, &gap.what)
    } else if went_wrong && outcome.is_verdict() && !met {
        detailed(
            Outcome::ControlFailed,
            format!("it met no fault, and yet {reason}"),
            &ending,
            run,
        )
    } else {
        detailed(outcome, reason, &ending, run)
    };
    verdict
        .notes
        .extend(doubt_about_the_program(trial.faulted, &ending, outcome));
    if verdict.outcome == Outcome::WrongResult
        && trial.spec.result.is_none()
        && run.end == control.end
    {
        let note =
            "all that two healthy runs share counts as the result; to narrow that, give `result`";
        verdict.notes.push(note.into());
    }
    if verdict.outcome == Outcome::VagueError && run.words_lost {
        let note = "it printed too many different lines to keep; some in the middle were not read";
        verdict.notes.push(note.into());
    }
    let uncaught = reading.uncaught.filter(|_| went_wrong);
    // Whether a recovery's new line is a warning or an alarm is for the reader to see.
    let shows_a_line = outcome != Outcome::NotTriggered;
    let nearest = || {
        new.iter()
            .copied()
            .rfind(|said| shows_a_line && said.by.is_none_or(|by| !is_bystander(by)))
    };
    verdict.line = uncaught
        .or(cause.ok())
        .or_else(nearest)
        .map(|said| said.text.trim().into());
    Ok(verdict.with_output(run))
}

/// The outcome of a run that claimed success.
fn success(
    trial: &Trial,
    second: Option<&Record>,
) -> Result<(Outcome, String), NeedsSecondControl> {
    let (run, control) = (&trial.faulted.evidence, &trial.control.evidence);
    if let Some(process) = failure_in_both(trial.spec, run, control) {
        let how = account(&Ending::Failed(process.end, Some(process))).unwrap_or_default();
        return Ok((Outcome::ControlFailed, format!("without the fault, {how}")));
    }
    let difference = if run.end == control.end {
        compare(
            trial.control,
            second,
            trial.faulted,
            tolerance(trial.spec),
            Extent::Whole,
        )?
    } else {
        Difference::Found(format!(
            "it {} where the control {}",
            describe_end(run.end),
            describe_end(control.end)
        ))
    };
    Ok(match difference {
        Difference::Found(how) => (
            Outcome::WrongResult,
            format!("it claimed success, but {how}"),
        ),
        Difference::Unrepeatable(how) => (
            Outcome::ControlFailed,
            format!("its result changes without the fault: {how}"),
        ),
        Difference::Unknown(why) => (Outcome::Unsupported, why),
        Difference::None if run.faults.iter().any(|fault| fault.hits > 0) => (
            Outcome::Recovered,
            "it met the fault, and gave the control's result".into(),
        ),
        Difference::None if (0..run.faults.len()).any(|fault| avoided(trial, fault)) => (
            Outcome::Recovered,
            "it learnt of the fault, kept clear, and gave the control's result".into(),
        ),
        Difference::None => (
            Outcome::NotTriggered,
            "it had no hit and nothing to avoid, so this says nothing of its error handling".into(),
        ),
    })
}

/// Whether a notice made the program keep clear of what the control ran into.
fn avoided(trial: &Trial, fault: usize) -> bool {
    let (run, control) = (&trial.faulted.evidence, &trial.control.evidence);
    let (met, injection) = (&run.faults[fault], &trial.injections[fault]);
    let ranks = |run: &Evidence| {
        run.processes
            .iter()
            .filter_map(|process| process.rank)
            .collect::<BTreeSet<_>>()
    };
    let avoids = |effect: &Effect| match *effect {
        // The peak is of all ranks and all times, so it must have come down to speak for one.
        Effect::MemoryLimit { bytes, measure } => {
            control.peak_memory.by(measure) > bytes
                && (run.peak_memory.by(measure) <= bytes || trial.rehearsed[fault].hits > 0)
        }
        Effect::Gpu(GpuEffect::AbsentDevice { ordinal }) => {
            met.inquiries > 0
                && !control.devices.is_empty()
                && !run.devices.contains(&ordinal)
                && !control.devices.contains(&ordinal)
        }
        Effect::SetVariable { .. } => ranks(run) != ranks(control),
        _ => trial.rehearsed[fault].hits > 0,
    };
    met.notices > 0 && injection.effects.iter().any(avoids)
}

fn was_told_to_stop(trial: &Trial) -> bool {
    let mut faults = trial.injections.iter().zip(&trial.faulted.evidence.faults);
    faults.any(|(injection, met)| {
        met.hits > 0
            && injection
                .effects
                .iter()
                .any(|effect| matches!(effect, Effect::Signal { .. }))
    })
}

/// What is wrong with the run that `expect.resume` started, if anything is.
pub fn resumed(
    spec: &Spec,
    control: &Record,
    second: Option<&Record>,
    resumed: &Record,
) -> Result<Option<String>, NeedsSecondControl> {
    let run = &resumed.evidence;
    let failure = account(&ending(spec, run, Some(&control.evidence)));
    if let Some(gap) = blocking_gap(run, Some(&control.evidence), failure.is_some()) {
        return Ok(Some(format!(
            "the restart could not be tried: {}",
            gap.what
        )));
    } else if let Some(how) = failure {
        let last = run
            .lines
            .last()
            .map(|line| format!(": {}", line.text))
            .unwrap_or_default();
        return Ok(Some(format!("on the restart {how}{last}")));
    } else if run.end != control.evidence.end {
        return Ok(Some(format!(
            "the restart {}, unlike the control",
            describe_end(run.end)
        )));
    }
    Ok(
        match compare(control, second, resumed, tolerance(spec), Extent::LastLine)? {
            Difference::None => None,
            Difference::Found(how) | Difference::Unknown(how) => {
                Some(format!("after the restart {how}"))
            }
            Difference::Unrepeatable(how) => {
                Some(format!("the result changes without the fault: {how}"))
            }
        },
    )
}

fn tolerance(spec: &Spec) -> f64 {
    spec.result.as_ref().map_or(0.0, |result| result.tolerance)
}

/// A tolerable gap matters when the program then failed, unless the control showed that it can
/// do without.
fn blocking_gap<'a>(
    run: &'a Evidence,
    control: Option<&Evidence>,
    failed: bool,
) -> Option<&'a Gap> {
    let is_new = |gap: &Gap| control.is_none_or(|control| !control.gaps.contains(gap));
    let fatal = run.gaps.iter().find(|gap| !gap.tolerable);
    fatal.or_else(|| run.gaps.iter().rfind(|gap| failed && is_new(gap)))
}
