//! How a run ended, as far as the program is concerned. A wrapper's exit code can hide that.

use libc::{SIGABRT, SIGKILL, SIGPIPE};
use shakedown_evidence::tools::{Tool, tool};
use shakedown_evidence::{End, Evidence, Expectation, Process, Role, Run, Sender};

use crate::speech::likeness;

#[derive(Debug)]
pub enum Ending<'a> {
    Hang,
    Killed(&'a Process),
    Crashed(&'a Process),
    /// With the process, where the command as a whole claimed success.
    Failed(End, Option<&'a Process>),
    Succeeded,
}

impl Ending<'_> {
    pub fn culprit(&self) -> Option<Box<Process>> {
        match *self {
            Self::Killed(process) | Self::Crashed(process) => Some(process.clone().into()),
            _ => None,
        }
    }

    pub fn is_abort(&self) -> bool {
        matches!(self, Self::Crashed(process) if fatal_signal(process) == Some(SIGABRT))
    }
}

/// `control` is `None` for a run that must succeed by itself.
pub fn ending<'a>(
    expectation: &Expectation,
    run: &'a Evidence,
    control: Option<&Evidence>,
) -> Ending<'a> {
    let killed = run
        .processes
        .iter()
        .filter(|it| was_killed(it) || was_cut_off(it, run));
    let first = killed.min_by_key(|it| (it.role != Role::Program, it.ended_at));
    match (ending_of_survivors(expectation, run, control), first) {
        (Ending::Hang, _) => Ending::Hang,
        (_, Some(process)) => Ending::Killed(process),
        (ending, None) => ending,
    }
}

/// How a run ended, if a process that a fault killed is taken to have failed like any other.
pub fn ending_of_survivors<'a>(
    expectation: &Expectation,
    run: &'a Evidence,
    control: Option<&Evidence>,
) -> Ending<'a> {
    let has_failed = !expectation.accepts(run.end);
    let is_program = programs(control.unwrap_or(run));
    let steps = steps(run, &is_program);
    let is_declared = |process: &Process| {
        let is_thrown = |name: &str| {
            let mut own = run.lines.iter().filter(|line| line.process == process.id);
            own.any(|line| {
                line.text.starts_with("terminate called")
                    && line.text.ends_with(&format!("{name}'"))
            })
        };
        let mut habits = expectation.raises.iter().filter(|_| control.is_some());
        fatal_signal(process) == Some(SIGABRT) && habits.any(|it| it == "abort" || is_thrown(it))
    };
    let is_crash =
        |process: &Process| is_program(process) && crashed(process, run) && !is_declared(process);
    // What crashes in healthy runs too, as a probe of the CPU may, is not the fault's doing.
    let crashes = |run: &Evidence, name: &str| {
        run.processes
            .iter()
            .filter(|it| it.name == name && crashed(it, run))
            .count()
    };
    let is_new = |process: &Process| match control {
        Some(control) => crashes(run, &process.name) > crashes(control, &process.name),
        None => steps.iter().any(|step| step.id == process.id),
    };
    let first = |test: &dyn Fn(&Process) -> bool| {
        let found = run.processes.iter().filter(|process| test(process));
        found.min_by_key(|process| (process.role != Role::Program, process.ended_at))
    };
    if run.timed_out || (has_failed && was_cut_short_by_a_wrapper(run)) {
        Ending::Hang
    } else if let Some(process) = first(&|process| is_crash(process) && is_new(process)) {
        Ending::Crashed(process)
    } else if has_failed {
        Ending::Failed(run.end, None)
    } else if let Some(step) = hidden_failure(expectation, &steps, control) {
        Ending::Failed(step.end, Some(step))
    } else {
        Ending::Succeeded
    }
}

/// The test of whether a process is a part of the program. A script's chores and compilers are
/// the program only if the control has no other.
pub fn programs(control: &Evidence) -> impl Fn(&Process) -> bool + use<> {
    let has_other = control
        .processes
        .iter()
        .any(|it| it.role == Role::Program && !it.shell && !is_tool(it));
    move |it| it.role == Role::Program && !(has_other && is_tool(it))
}

pub fn is_tool(process: &Process) -> bool {
    matches!(tool(&process.name), Some(Tool::Chore | Tool::Compiler))
}

/// The programs that the command starts, less those whose failure is another's to report.
pub fn steps<'a>(run: &'a Evidence, is_program: &impl Fn(&Process) -> bool) -> Vec<&'a Process> {
    let is_outermost = |process: &Process| {
        let parent = process.parent.and_then(|parent| run.process(parent));
        parent.is_none_or(|it| matches!(it.role, Role::Wrapper | Role::Launcher))
    };
    run.processes
        .iter()
        .filter(|it| is_program(it) && is_outermost(it))
        .collect()
}

/// Behind `timeout 60 prog`, a hang ends with a failure code that is not the program's.
fn was_cut_short_by_a_wrapper(run: &Evidence) -> bool {
    const EXPIRED: [End; 3] = [
        End::Exited(124),
        End::Exited(128 + SIGKILL),
        End::Signalled(SIGKILL),
    ];
    let has_expired = |it: &Process| {
        it.role == Role::Wrapper && it.name == "timeout" && EXPIRED.contains(&it.end)
    };
    let was_ended = |it: &Process| {
        matches!(it.role, Role::Program | Role::Launcher) && it.ended_by == Some(Sender::Peer)
    };
    run.processes.iter().any(has_expired) && run.processes.iter().any(was_ended)
}

fn was_killed(process: &Process) -> bool {
    let by_a_fault = matches!(process.ended_by, Some(Sender::Fault(_)));
    let by_a_signal = matches!(process.end, End::Signalled(_));
    // The job goes on without a launcher's daemon, or else its ranks are cut off.
    let is_daemon = process.role == Role::Launcher && process.parent.is_some();
    process.role != Role::Helper
        && !is_daemon
        && process.crash.is_none()
        && by_a_fault
        && by_a_signal
}

/// A launcher that is told to stop kills its ranks within seconds, whatever the grace. Once a rank
/// has failed, it would have killed the others anyway.
fn was_cut_off(process: &Process, run: &Evidence) -> bool {
    let was_told =
        |it: &Process| it.role == Role::Launcher && matches!(it.ended_by, Some(Sender::Fault(_)));
    let is_rank = |it: &Process| it.role == Role::Program && it.rank.is_some();
    let failed_before = |it: &Process| {
        is_rank(it) && matches!(it.end, End::Exited(1..)) && it.ended_at < process.ended_at
    };
    is_rank(process)
        && is_bystander(process)
        && matches!(process.end, End::Signalled(_))
        && run.processes.iter().any(was_told)
        && !run.processes.iter().any(failed_before)
}

fn crashed(process: &Process, run: &Evidence) -> bool {
    // In `prog | head`, a broken pipe is only the way to stop.
    let ended_the_command =
        [End::Signalled(SIGPIPE), End::Exited(128 + SIGPIPE)].contains(&run.end);
    let by_a_signal =
        matches!(process.end, End::Signalled(signal) if signal != SIGPIPE || ended_the_command);
    // Nothing is above the command, so only what it started can have sent it a signal.
    let is_its_own = process
        .ended_by
        .is_none_or(|by| by == Sender::Peer && process.parent.is_none());
    // MPICH's `MPI_Abort` can return before the launcher ends the rank, which then runs on through
    // code that was never meant to be reached.
    let mut own = run.lines.iter().filter(|line| line.process == process.id);
    (process.crash.is_some() || by_a_signal && is_its_own)
        && !is_bystander(process)
        && !(process.rank.is_some()
            && own.any(|line| line.text.contains("application called MPI_Abort(")))
}

/// It was ended because something else had failed or finished.
pub fn is_bystander(process: &Process) -> bool {
    matches!(
        process.ended_by,
        Some(Sender::Launcher | Sender::Supervisor)
    )
}

pub fn has_failed(expectation: &Expectation, process: &Process) -> bool {
    let by_another = process
        .ended_by
        .is_some_and(|by| !matches!(by, Sender::Fault(_)));
    !expectation.accepts(process.end) && !by_another && process.end != End::Signalled(SIGPIPE)
}

/// A failure behind `prog | tee log` or `prog; exit 0`.
fn hidden_failure<'a>(
    expectation: &Expectation,
    own: &[&'a Process],
    control: Option<&Evidence>,
) -> Option<&'a Process> {
    let failed = |process: &&Process| has_failed(expectation, process);
    let Some(usual) = control.map(|control| steps(control, &programs(control))) else {
        // Some steps of a script may fail, but not all of them.
        return own.first().copied().filter(|_| own.iter().all(failed));
    };
    let failures = |steps: &[&Process], name: &str| {
        steps
            .iter()
            .filter(|it| it.name == name && failed(it))
            .count()
    };
    // A script may well ignore a chore's failure, and then its output decides.
    let is_new = |it: &Process| failures(own, &it.name) > failures(&usual, &it.name);
    own.iter()
        .copied()
        .rfind(|it| failed(it) && !is_tool(it) && is_new(it))
}

/// If a later step succeeded after this one had failed: whether it is one that the control does
/// not run, as in `prog || prog --cpu`.
pub fn went_on(
    expectation: &Expectation,
    step: &Process,
    run: &Run,
    control: &Run,
) -> Option<bool> {
    let is_program = programs(&control.trace);
    let commands = |run: &Run, counts: &dyn Fn(&Process) -> bool| {
        let command = |it: &&Process| {
            (
                it.id,
                it.name.clone(),
                likeness(&it.arguments.join(" "), &run.folder),
            )
        };
        Vec::from_iter(
            steps(&run.trace, &is_program)
                .iter()
                .filter(|it| counts(it))
                .map(command),
        )
    };
    let (usual, own) = (commands(control, &|_| true), commands(run, &|_| true));
    let later = commands(run, &|it| {
        it.id > step.id && it.rank == step.rank && !it.reads_a_pipe && expectation.accepts(it.end)
    });
    let is_new = |(_, name, arguments): &(usize, String, Vec<u8>)| {
        let count = |all: &[(usize, String, Vec<u8>)]| {
            all.iter()
                .filter(|it| (&it.1, &it.2) == (name, arguments))
                .count()
        };
        count(&own) > count(&usual)
    };
    (!later.is_empty()).then(|| later.iter().any(is_new))
}

/// Behind `prog | tee log`, a program that always fails looks like a step that may, until it is
/// the one that meets the fault. Returns how it failed in the control.
pub fn failure_in_both<'a>(
    expectation: &Expectation,
    run: &Evidence,
    control: &'a Evidence,
) -> Option<Ending<'a>> {
    let is_program = programs(control);
    let (own, usual) = (steps(run, &is_program), steps(control, &is_program));
    let struck = own
        .iter()
        .find(|step| run.first_hit().is_some_and(|hit| hit.process == step.id))?;
    let mut namesakes = own.iter().chain(&usual).filter(|it| it.name == struck.name);
    let before = usual.iter().find(|it| it.name == struck.name)?;
    namesakes
        .all(|it| has_failed(expectation, it))
        .then_some(Ending::Failed(before.end, Some(before)))
}

/// The signal that began a crash, or else the one that ended the process.
pub fn fatal_signal(process: &Process) -> Option<i32> {
    match (&process.crash, process.end) {
        (Some(crash), _) => Some(crash.signal),
        (None, End::Signalled(signal)) => Some(signal),
        (None, End::Exited(_)) => None,
    }
}
