//! Merges the agents' accounts into the evidence that one tracer would have gathered.

use std::collections::HashSet;
use std::time::Duration;

use nix::libc::{SIGKILL, SIGTERM};
use shakedown_evidence::{
    Encounter, Encounters, End, Evidence, Gap, Line, Process, Role, Sender, Stream, Voice,
};
use shakedown_wire::FaultId;

use crate::journal::Account;

/// What MPI libraries say, in lower case, when a rank has them end the job.
const ABORT_WORDS: [&str; 3] = ["mpi_abort", "mpi_errors_are_fatal", "aborting job"];

/// What the harness itself saw of a launch.
#[derive(Clone, Default)]
pub struct LauncherResult {
    pub name: String,
    pub faults: usize,
    pub end: End,
    pub duration: Duration,
    /// The agents were told that the time is up.
    pub was_stopped: bool,
    /// The fault whose signal it was given.
    pub warned_by: Option<FaultId>,
    pub streams_truncated: bool,
    pub stderr: Vec<String>,
}

pub fn unsupported(faults: usize, what: String) -> Evidence {
    Evidence {
        end: End::Exited(126),
        faults: vec![Encounters::default(); faults],
        gaps: vec![Gap {
            what,
            tolerable: false,
        }],
        ..Evidence::default()
    }
}

/// `accounts` are in the order of their ranks.
pub fn merge(launcher: LauncherResult, accounts: Vec<Account>) -> Evidence {
    let loss = loss(&launcher, &accounts);
    let mut whole = Evidence {
        end: launcher.end,
        duration: launcher.duration,
        timed_out: accounts.iter().any(|account| account.evidence.timed_out),
        streams_truncated: launcher.streams_truncated,
        faults: vec![Encounters::default(); launcher.faults],
        processes: vec![Process {
            name: launcher.name,
            role: Role::Launcher,
            end: launcher.end,
            ended_at: launcher.duration,
            ended_by: launcher.warned_by.map(Sender::Fault),
            ..Process::default()
        }],
        ..Evidence::default()
    };
    accounts
        .into_iter()
        .for_each(|account| absorb(&mut whole, account));
    // This gap comes last, since an agent's own gap may be why others were lost.
    whole.gaps.extend(loss.map(|what| Gap {
        what,
        tolerable: false,
    }));
    whole.lines.sort_by_key(|line| line.at);

    let relayed: HashSet<_> = whole.lines.iter().map(|line| line.text.clone()).collect();
    let own = launcher
        .stderr
        .into_iter()
        .filter(|text| !relayed.contains(text));
    whole.lines.extend(own.map(|text| Line {
        process: 0,
        stream: Stream::Stderr,
        voice: Voice::Own,
        redirected: false,
        at: launcher.duration,
        text,
    }));
    whole
}

fn absorb(whole: &mut Evidence, account: Account) {
    let part = account.evidence;
    let first_id = whole
        .processes
        .iter()
        .map(|process| process.id + 1)
        .max()
        .unwrap_or(0);
    for mut process in part.processes {
        process.id += first_id;
        process.parent = Some(process.parent.map_or(0, |parent| parent + first_id));
        process.rank = Some(account.rank);
        if was_ended_from_outside(&process) {
            process.ended_by = Some(Sender::Launcher);
        }
        // Of ranks that crashed together, the one whose backtrace was finished is shown.
        if !account.complete
            && process
                .crash
                .as_ref()
                .is_some_and(|crash| crash.backtrace.is_empty())
        {
            process.ended_at += whole.duration;
        }
        whole.processes.push(process);
    }
    whole.lines.extend(part.lines.into_iter().map(|line| Line {
        process: line.process + first_id,
        ..line
    }));
    whole.lines_truncated |= part.lines_truncated;
    whole.words_lost |= part.words_lost;
    for (all, own) in whole.faults.iter_mut().zip(part.faults) {
        let earliest = |known: Option<Encounter>, new: Option<Encounter>| {
            let new = new.map(|new| Encounter {
                process: new.process + first_id,
                ..new
            });
            known
                .into_iter()
                .chain(new)
                .min_by_key(|first| (first.backtrace.is_empty(), first.at))
        };
        all.hits += own.hits;
        all.notices += own.notices;
        all.inquiries += own.inquiries;
        all.first_hit = earliest(all.first_hit.take(), own.first_hit);
        all.first_notice = earliest(all.first_notice.take(), own.first_notice);
        for site in own.sites {
            if !all
                .sites
                .iter()
                .any(|known| (&known.call, &known.backtrace) == (&site.call, &site.backtrace))
            {
                all.sites.push(site);
            }
        }
    }
    for gap in part.gaps {
        match whole.gaps.iter_mut().find(|known| known.what == gap.what) {
            Some(known) => known.tolerable &= gap.tolerable,
            None => whole.gaps.push(gap),
        }
    }
    for diagnostic in part.diagnostics {
        if !whole.diagnostics.contains(&diagnostic) {
            whole.diagnostics.push(diagnostic);
        }
    }
    let (peak, own) = (&mut whole.peak_memory, part.peak_memory);
    peak.allocated = peak.allocated.max(own.allocated);
    peak.resident_per_rank = peak.resident_per_rank.max(own.resident_per_rank);
    peak.resident_per_node = peak.resident_per_node.max(own.resident_per_node);
    whole.devices.extend(part.devices);
    whole.devices.sort_unstable();
    whole.devices.dedup();
    whole.memory_at_loads.extend(part.memory_at_loads);
    whole.peaks_in_loader.extend(part.peaks_in_loader);
    whole.memory_at_loads.sort_by_key(|&(at, _)| at);
    whole.gpu_work += part.gpu_work;
    for (path, own) in part.changes {
        let all = whole.changes.entry(path).or_default();
        (all.writer, all.writes) = (own.writer + first_id, all.writes.max(own.writes));
        all.refused |= own.refused;
        all.cut |= own.cut;
        all.destroyed |= own.destroyed;
        all.is_late |= own.is_late;
    }
}

/// A launcher's daemon is in no agent's tree, so its signals have no known sender.
fn was_ended_from_outside(process: &Process) -> bool {
    process.ended_by.is_none()
        && process.crash.is_none()
        && matches!(process.end, End::Signalled(SIGKILL | SIGTERM))
}

/// Says which agent is lost, if one is. An account may be cut short only where the launcher had
/// a reason to end the step: a rank failed, or asked it to, when all agents were still there.
fn loss(launcher: &LauncherResult, accounts: &[Account]) -> Option<String> {
    let name = &launcher.name;
    let said = launcher.stderr.iter().find(|line| line.contains("agent"));
    let said = said
        .or(launcher
            .stderr
            .iter()
            .find(|line| line.contains(char::is_alphabetic)))
        .map(|line| format!(" ({line})"))
        .unwrap_or_default();
    let ranks = accounts
        .iter()
        .map(|account| account.ranks)
        .max()
        .unwrap_or(1);
    let is_absent = |rank: &u32| {
        accounts
            .binary_search_by_key(rank, |account| account.rank)
            .is_err()
    };
    if let Some(rank) = (0..ranks).find(is_absent) {
        return Some(format!(
            "{name} started no agent for rank {rank}{said}; the nodes must be free, and must all \
             see this program and the folder that TMPDIR names"
        ));
    }
    let timed_out = accounts.iter().any(|account| account.evidence.timed_out);
    let had_reason = launcher.warned_by.is_some()
        || launcher.end != End::Exited(0)
            && !launcher.was_stopped
            && (accounts.iter().any(gave_reason)
                || was_aborted_by_the_launcher(launcher, accounts));
    let is_lost =
        |account: &&Account| match (account.complete, timed_out) {
            (true, true) => false,
            (false, true) => !account.evidence.timed_out,
            (true, false) => {
                !had_reason
                    && account.evidence.processes.iter().any(|process| {
                        process.role != Role::Helper && was_ended_from_outside(process)
                    })
            }
            (false, false) => !had_reason,
        };
    // An agent that did not see its rank end is the likeliest to have been lost first.
    let lost = accounts.iter().filter(is_lost);
    let missed: HashSet<_> = accounts.iter().filter_map(|it| it.missed).collect();
    let lost = accounts
        .iter()
        .find(|account| !account.complete && missed.contains(&account.rank))
        .or(lost.min_by_key(|account| (account.complete, has_failed(account))));
    let cancelled = (launcher.was_stopped && !timed_out && launcher.end != End::Exited(0))
        .then(|| format!("{name} did not end, though its ranks had{said}"));
    lost.map(|Account { rank, host, .. }| {
        format!(
            "the agent of rank {rank} on {host} was lost, and the run gave no cause for that: a \
             node failed, or the step was ended from outside{said}"
        )
    })
    .or(cancelled)
}

fn gave_reason(account: &Account) -> bool {
    let mut lines = account.evidence.lines.iter();
    account.none_was_lost
        && (has_failed(account) || lines.any(|line| tells_of_an_abort(&line.text)))
}

/// The rank's command, or a program that it started, failed of itself or by a fault.
fn has_failed(account: &Account) -> bool {
    let processes = &account.evidence.processes;
    let is_inner = |process: &&Process| matches!(process.role, Role::Program | Role::Helper);
    let inner: HashSet<_> = processes
        .iter()
        .filter(is_inner)
        .map(|process| process.id)
        .collect();
    processes.iter().any(|process| {
        let leads = process
            .parent
            .is_none_or(|parent| process.role == Role::Program && !inner.contains(&parent));
        let is_bystander = matches!(
            process.ended_by,
            Some(Sender::Launcher | Sender::Supervisor)
        );
        leads && process.end != End::Exited(0) && !is_bystander && !was_ended_from_outside(process)
    })
}

/// Open MPI's `mpiexec` speaks for the rank, whose agent sees nothing. A loss would have made it
/// end the job at once, with another message.
fn was_aborted_by_the_launcher(launcher: &LauncherResult, accounts: &[Account]) -> bool {
    let mut lines = accounts.iter().flat_map(|account| &account.evidence.lines);
    launcher.stderr.iter().any(|text| tells_of_an_abort(text))
        && !lines.any(|line| tells_of_an_abort(&line.text))
}

pub fn tells_of_an_abort(line: &str) -> bool {
    let line = line.to_lowercase();
    ABORT_WORDS.iter().any(|words| line.contains(words))
}

#[cfg(test)]
mod tests;
