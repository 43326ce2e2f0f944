//! The words that go with an outcome. Nothing here decides one.

use shakedown_evidence::{End, Evidence, Process, Role};
use shakedown_faults::signal_name;

use crate::ending::{Ending, fatal_signal, is_bystander};

/// What went wrong, as a clause.
pub fn account(ending: &Ending) -> Option<String> {
    let signal = |process: &Process| fatal_signal(process).map(signal_name).unwrap_or_default();
    Some(match *ending {
        Ending::Succeeded => return None,
        Ending::Hang => "it was still running at the timeout".into(),
        Ending::Killed(it) => format!("{} was killed by {}", describe(it), signal(it)),
        Ending::Crashed(it) => match it.crash.as_ref().and_then(|crash| crash.address) {
            Some(address) => format!(
                "{} took {} at address {address:#x}",
                describe(it),
                signal(it)
            ),
            None => format!("{} took {}", describe(it), signal(it)),
        },
        Ending::Failed(end, None) => format!("it {}", describe_end(end)),
        Ending::Failed(end, Some(it)) => format!(
            "{} {}, which the command hid",
            describe(it),
            describe_end(end)
        ),
    })
}

/// How a plain command failed, to follow its name.
pub fn failure(run: &Evidence) -> Option<String> {
    match run.end {
        _ if run.timed_out => Some("was still running at the timeout".into()),
        End::Exited(0) => None,
        end => Some(describe_end(end)),
    }
}

/// In a hang, the others often wait for the process that met the fault.
pub fn fate_of_the_first_hit(run: &Evidence) -> String {
    let Some(process) = run.first_hit().and_then(|hit| run.process(hit.process)) else {
        return String::new();
    };
    let frames = process.stuck.iter().flat_map(|thread| &thread.backtrace);
    let mut functions = frames.filter_map(|frame| match frame.function.as_deref()? {
        // A tail call hides the public name.
        "ompi_mpi_finalize" => Some("MPI_Finalize"),
        name => Some(name.strip_prefix('P').unwrap_or(name)),
    });
    // A shell that executes its last command is recorded as ending there.
    let successor = run.processes.iter().find(|next| {
        let is_done = process.shell && process.end == End::Exited(0);
        is_done && next.parent == Some(process.id) && next.ended_at > process.ended_at
    });
    let fate = match (successor, functions.rfind(|name| name.starts_with("MPI_"))) {
        (Some(next), _) => format!("had gone on to {}", next.name),
        (_, Some(call)) => format!("was waiting in {call}"),
        _ if is_bystander(process) || !process.stuck.is_empty() => "had not ended".into(),
        _ => format!("had {}", describe_end(process.end)),
    };
    format!("; {}, which met the fault, {fate}", describe(process))
}

pub fn helpers_deaths(run: &Evidence) -> impl Iterator<Item = String> {
    let died = |it: &&Process| {
        it.role == Role::Helper && matches!(it.end, End::Signalled(_)) && !is_bystander(it)
    };
    let note = |it: &Process| format!("the helper {} {}", describe(it), describe_end(it.end));
    run.processes.iter().filter(died).take(3).map(note)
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
