//! How a run ended, as far as the program is concerned. A wrapper's exit code can hide that.

use std::collections::HashSet;

use nix::libc::{SIGKILL, SIGPIPE};
use shakedown_evidence::{End, Evidence, Process, Role, Sender};
use shakedown_faults::signal_name;

use crate::scenario::Spec;

#[derive(Debug)]
pub enum Ending<'a> {
    Hang,
    Killed(&'a Process),
    Crashed(&'a Process),
    /// With the process, where the command as a whole claimed success.
    Failed(End, Option<&'a Process>),
    Succeeded,
}

/// `control` is `None` for a run that must succeed by itself.
pub fn ending<'a>(spec: &Spec, run: &'a Evidence, control: Option<&Evidence>) -> Ending<'a> {
    let first = |test: &dyn Fn(&Process) -> bool| {
        run.processes
            .iter()
            .filter(|process| test(process))
            .min_by_key(|process| (process.role != Role::Program, process.ended_at))
    };
    if run.timed_out || (!succeeded(spec, run.end) && was_cut_short_by_a_wrapper(run)) {
        Ending::Hang
    } else if let Some(process) = first(&was_killed) {
        Ending::Killed(process)
    } else if let Some(process) =
        first(&|process| crashed(process, run) && !has_aborted_the_job(process, run))
    {
        Ending::Crashed(process)
    } else if !succeeded(spec, run.end) {
        Ending::Failed(run.end, None)
    } else if let Some(process) = hidden_failure(spec, run, control) {
        Ending::Failed(process.end, Some(process))
    } else {
        Ending::Succeeded
    }
}

pub fn succeeded(spec: &Spec, end: End) -> bool {
    matches!(end, End::Exited(code) if spec.accepts(code))
}

/// Behind `timeout 60 prog`, a hang ends with a failure code that is not the program's.
fn was_cut_short_by_a_wrapper(run: &Evidence) -> bool {
    const EXPIRED: [End; 3] = [
        End::Exited(124),
        End::Exited(128 + SIGKILL),
        End::Signalled(SIGKILL),
    ];
    let has_expired = |process: &Process| {
        process.role == Role::Wrapper && process.name == "timeout" && EXPIRED.contains(&process.end)
    };
    let was_ended = |process: &Process| match process.role {
        Role::Program | Role::Launcher => process.ended_by == Some(Sender::Peer),
        Role::Wrapper | Role::Helper => false,
    };
    run.processes.iter().any(has_expired) && run.processes.iter().any(was_ended)
}

fn was_killed(process: &Process) -> bool {
    process.role != Role::Helper
        && process.crash.is_none()
        && matches!(
            (process.end, process.ended_by),
            (End::Signalled(_), Some(Sender::Fault(_)))
        )
}

fn crashed(process: &Process, run: &Evidence) -> bool {
    // In `prog | head`, a broken pipe is only the way to stop.
    let ended_the_command =
        [End::Signalled(SIGPIPE), End::Exited(128 + SIGPIPE)].contains(&run.end);
    let by_its_own_signal = process.ended_by.is_none()
        && matches!(process.end, End::Signalled(signal) if signal != SIGPIPE || ended_the_command);
    // Nothing is above the command, so only what it started can have sent this.
    let by_its_child = process.parent.is_none()
        && process.ended_by == Some(Sender::Peer)
        && matches!(process.end, End::Signalled(_));
    process.role == Role::Program
        && !is_bystander(process)
        && (process.crash.is_some() || by_its_own_signal || by_its_child)
}

/// MPICH's `MPI_Abort` can return before the launcher ends the rank, which then runs on through
/// code that was never meant to be reached.
fn has_aborted_the_job(process: &Process, run: &Evidence) -> bool {
    let mut own = run.lines.iter().filter(|line| line.process == process.id);
    process.rank.is_some() && own.any(|line| line.text.contains("application called MPI_Abort("))
}

/// It was ended because something else had failed or finished.
pub fn is_bystander(process: &Process) -> bool {
    matches!(
        process.ended_by,
        Some(Sender::Launcher | Sender::Supervisor)
    )
}

/// A failure behind `prog | tee log` or `prog; exit 0`.
fn hidden_failure<'a>(
    spec: &Spec,
    run: &'a Evidence,
    control: Option<&Evidence>,
) -> Option<&'a Process> {
    let failed = |process: &Process| has_failed(spec, process);
    let started = started_by_the_command(run);
    let Some(control) = control.map(started_by_the_command) else {
        // Some steps of a script may fail, as `grep` does, but not all of them.
        return started
            .first()
            .copied()
            .filter(|_| started.iter().all(|process| failed(process)));
    };
    let tally = |processes: &[&Process], name: &str, failing: bool| {
        processes
            .iter()
            .filter(|process| process.name == name && failed(process) == failing)
            .count()
    };
    // `prog || prog --cpu` is a script's way to recover: the same program then succeeds.
    let was_retried = |process: &Process| {
        started
            .iter()
            .any(|later| later.name == process.name && later.id > process.id && !failed(later))
            && tally(&started, &process.name, false) >= tally(&control, &process.name, false)
    };
    started.iter().copied().find(|process| {
        failed(process)
            && tally(&started, &process.name, true) > tally(&control, &process.name, true)
            && !was_retried(process)
    })
}

/// Behind `prog | tee log`, a program that always fails looks like a step that may, as `grep` does,
/// until it is the one that meets the fault. Returns it as it was in the control.
pub fn failure_in_both<'a>(
    spec: &Spec,
    run: &Evidence,
    control: &'a Evidence,
) -> Option<&'a Process> {
    let hits = run.faults.iter().filter_map(|met| met.first_hit.as_ref());
    let hit: Vec<_> = hits.map(|hit| hit.process).collect();
    let started = started_by_the_command(run);
    let struck = started.iter().find(|process| hit.contains(&process.id))?;
    let never_succeeds = |processes: &[&Process]| {
        let mut namesakes = processes.iter().filter(|other| other.name == struck.name);
        namesakes.all(|process| has_failed(spec, process))
    };
    let before = started_by_the_command(control);
    let namesake = before.iter().find(|other| other.name == struck.name)?;
    (never_succeeds(&started) && never_succeeds(&before)).then_some(namesake)
}

fn has_failed(spec: &Spec, process: &Process) -> bool {
    let was_stopped = process.end == End::Signalled(SIGPIPE)
        || process
            .ended_by
            .is_some_and(|by| !matches!(by, Sender::Fault(_)));
    !succeeded(spec, process.end) && !was_stopped
}

/// The program's processes, less those whose failure is their parent's to report.
fn started_by_the_command(run: &Evidence) -> Vec<&Process> {
    let inner = run
        .processes
        .iter()
        .filter(|process| matches!(process.role, Role::Program | Role::Helper));
    let inner: HashSet<_> = inner.map(|process| process.id).collect();
    let is_outermost = |process: &&Process| {
        process.role == Role::Program
            && process.parent.is_none_or(|parent| !inner.contains(&parent))
    };
    run.processes.iter().filter(is_outermost).collect()
}

/// `solver`, or `solver (rank 2)`.
pub fn describe(process: &Process) -> String {
    match process.rank {
        Some(rank) => format!("{} (rank {rank})", process.name),
        None => process.name.clone(),
    }
}

/// To follow the name of what ended.
pub fn describe_end(end: End) -> String {
    match end {
        End::Exited(code) => format!("exited with code {code}"),
        End::Signalled(signal) => format!("ended by {}", signal_name(signal)),
    }
}

/// The signal that began a crash, or else the one that ended the process.
pub fn fatal_signal(process: &Process) -> Option<i32> {
    match (&process.crash, process.end) {
        (Some(crash), _) => Some(crash.signal),
        (None, End::Signalled(signal)) => Some(signal),
        (None, End::Exited(_)) => None,
    }
}
