//! The words and details that go with an outcome. Nothing here decides one.

use shakedown_evidence::{End, Evidence, Process, Role};
use shakedown_faults::signal_name;

use super::ending::{Ending, describe, describe_end, fatal_signal, is_bystander};
use super::record::Record;
use super::{Outcome, Verdict};

/// What went wrong, as a clause.
pub fn account(ending: &Ending) -> Option<String> {
    let signal = |process: &Process| fatal_signal(process).map(signal_name).unwrap_or_default();
    Some(match *ending {
        Ending::Succeeded => return None,
        Ending::Hang => "it was still running at the timeout".into(),
        Ending::Killed(process) => {
            format!("{} was killed by {}", describe(process), signal(process))
        }
        Ending::Crashed(process) => match process.crash.as_ref().and_then(|crash| crash.address) {
            Some(address) => format!(
                "{} took {} at address {address:#x}",
                describe(process),
                signal(process)
            ),
            None => format!("{} took {}", describe(process), signal(process)),
        },
        Ending::Failed(end, None) => format!("it {}", describe_end(end)),
        Ending::Failed(end, Some(process)) => format!(
            "{} {}, which the command hid",
            describe(process),
            describe_end(end)
        ),
    })
}

/// In a hang, the others often wait for the process that met the fault.
pub fn fate_of_the_first_hit(run: &Evidence) -> String {
    let hit = run
        .faults
        .iter()
        .filter_map(|fault| fault.first_hit.as_ref())
        .min_by_key(|hit| hit.at);
    let Some(process) = hit.and_then(|hit| {
        run.processes
            .iter()
            .find(|process| process.id == hit.process)
    }) else {
        return String::new();
    };
    let frames = process.stuck.iter().flat_map(|thread| &thread.backtrace);
    let mut functions =
        frames
            .filter_map(|frame| frame.function.as_deref())
            .map(|name| match name {
                // A tail call hides the public name.
                "ompi_mpi_finalize" => "MPI_Finalize",
                _ => name.strip_prefix('P').unwrap_or(name),
            });
    // A shell that executes its last command is recorded as ending there.
    let successor = run.processes.iter().find(|next| {
        let is_done = process.shell && process.end == End::Exited(0);
        is_done && next.parent == Some(process.id) && next.ended_at > process.ended_at
    });
    if let Some(next) = successor {
        return format!(
            "; {}, which met the fault, had gone on to {}",
            describe(process),
            next.name
        );
    }
    let fate = match functions.rfind(|name| name.starts_with("MPI_")) {
        Some(call) => format!("was waiting in {call}"),
        None if is_bystander(process) || !process.stuck.is_empty() => "had not ended".into(),
        None => format!("had {}", describe_end(process.end)),
    };
    format!("; {}, which met the fault, {fate}", describe(process))
}

pub fn detailed(outcome: Outcome, reason: String, ending: &Ending, run: &Evidence) -> Verdict {
    let mut verdict = Verdict::new(outcome, reason);
    match *ending {
        Ending::Killed(process) | Ending::Crashed(process) => {
            verdict.culprit = Some(process.clone().into())
        }
        Ending::Hang => {
            let stuck = run.processes.iter().filter(|process| {
                !process.stuck.is_empty() && matches!(process.role, Role::Program | Role::Helper)
            });
            verdict.stuck = stuck.cloned().collect();
        }
        Ending::Failed(..) | Ending::Succeeded => {}
    }
    let died = |process: &&Process| {
        process.role == Role::Helper
            && matches!(process.end, End::Signalled(_))
            && !is_bystander(process)
    };
    let helpers = run.processes.iter().filter(died).take(3);
    verdict.notes.extend(helpers.map(|helper| {
        format!(
            "the helper {} {}",
            describe(helper),
            describe_end(helper.end)
        )
    }));
    verdict
}

/// In a script of several steps, the default may have taken the wrong one for the program.
pub fn doubt_about_the_program(
    faulted: &Record,
    ending: &Ending,
    outcome: Outcome,
) -> Option<String> {
    let run = &faulted.evidence;
    let meetings = run
        .faults
        .iter()
        .flat_map(|fault| fault.first_hit.iter().chain(&fault.first_notice));
    let met_at = meetings.map(|meeting| meeting.at).min().unwrap_or_default();
    let last_line = run
        .lines
        .iter()
        .rfind(|line| line.at >= met_at && !line.text.trim().is_empty());
    let last_speaker =
        last_line.and_then(|line| run.processes.iter().find(|by| by.id == line.process));
    let is_a_script_file = |by: &&Process| {
        by.role == Role::Wrapper && by.shell && !["sh", "bash", "dash"].contains(&&*by.name)
    };
    match (ending, last_speaker.filter(is_a_script_file)) {
        (Ending::Failed(_, Some(step)), _) => Some(format!(
            "if {} is not the program, say which is with `under-test`",
            step.name
        )),
        (_, Some(script)) if outcome == Outcome::VagueError => Some(format!(
            "{} is taken for a wrapper, so its lines do not count; `under-test` changes that",
            script.name
        )),
        _ => None,
    }
}
