//! The end of a job's time, or with `SIGKILL`, the loss of a node.
//!
//! Models a signal to those that [`Reach`] names, and after the grace, `SIGKILL` to all that is left
//! of the fault's ranks. A rank that starts later gets the same.
//!
//! Does not model a network's silence, since the launcher learns of a death at once.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use shakedown_faults::{Schedule, signal_name};
use shakedown_tracer::{Pid, procfs};

use super::Injector;
use crate::fault_handle::FaultHandle;
use crate::tree::Member;
use shakedown_evidence::{Role, Sender};

/// Who gets the signal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Program,
    /// Every process of the fault's ranks.
    Ranks,
    /// Those, the launchers, and the scripts around the launchers.
    Job,
    /// The command's own process.
    Command,
}

impl Reach {
    /// A signal that is meant for some of the ranks spares what they share.
    pub fn all_in(schedule: &Schedule) -> Self {
        match schedule.ranks {
            Some(_) => Self::Ranks,
            None => Self::Job,
        }
    }
}

pub struct SendSignal {
    signal: i32,
    grace: Duration,
    reach: Reach,
    /// The ranks that have had the signal, and when their grace ends. `None` stands for the
    /// processes that are in no rank.
    warned: BTreeMap<Option<u32>, Option<Instant>>,
}

impl SendSignal {
    pub fn new(signal: i32, grace: Duration, reach: Reach) -> Self {
        Self {
            signal,
            grace,
            reach,
            warned: BTreeMap::new(),
        }
    }

    /// Which of a rank's processes get the signal. The program comes first, to have the hit.
    fn recipients(&self, processes: &[Pid], fault: &FaultHandle<'_, '_>) -> Vec<Pid> {
        let tree = &fault.run.tree;
        let mut members = Vec::from_iter(processes.iter().filter_map(|&pid| tree.get(pid)));
        // A script that has started nothing is itself the program.
        let has_program = members.iter().any(|it| it.role() == Role::Program);
        let stands_in = |shell: &Member| {
            let is_child = |it: &Member| it.record.parent == Some(shell.record.id);
            runs_one_command(shell) && tree.living().any(is_child)
        };
        members.retain(|it| match self.reach {
            Reach::Program => it.role() == Role::Program || !has_program,
            Reach::Ranks | Reach::Job => !stands_in(it),
            Reach::Command => !stands_in(it) && tree.line_of(it).skip(1).all(stands_in),
        });
        members.sort_by_key(|it| it.role() != Role::Program);
        Vec::from_iter(members.iter().map(|it| it.pid))
    }
}

impl Injector for SendSignal {
    fn on_tick(&mut self, fault: &mut FaultHandle<'_, '_>) -> Option<Instant> {
        let reaches_out = matches!(self.reach, Reach::Job | Reach::Command);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for member in fault.run.tree.living().filter(|it| it.has_started()) {
            let group = member.is_in_rank().then(|| member.rank());
            if (group.is_some() || reaches_out) && fault.is_open_in(member.rank()) {
                groups.entry(group).or_default().push(member.pid);
            }
        }
        let (now, name) = (Instant::now(), signal_name(self.signal));
        // The ranks come first, so that they have the signal before a launcher can end them.
        for (group, processes) in groups.into_iter().rev() {
            if !self.warned.contains_key(&group) {
                let is_hit =
                    group.is_some() || self.warned.is_empty() || self.reach == Reach::Command;
                for pid in self.recipients(&processes, fault) {
                    if is_hit {
                        fault.hits(pid, &name, "");
                    }
                    if fault.is_real() {
                        fault.run.signal(pid, self.signal, Sender::Fault(fault.id));
                    }
                }
            }
            let end = *self
                .warned
                .entry(group)
                .or_insert(now.checked_add(self.grace));
            if fault.is_real() && end.is_some_and(|end| end <= now) {
                for pid in processes {
                    fault
                        .run
                        .signal(pid, libc::SIGKILL, Sender::Fault(fault.id));
                }
            }
        }
        let ends = self.warned.values().flatten().copied();
        ends.filter(|&end| end > now).min()
    }
}

/// Whether this is `sh -c 'program arguments'`. Some shells become the program and others wait for
/// it, which must not decide a verdict.
fn runs_one_command(shell: &Member) -> bool {
    let line = fs::read(procfs::path(shell.pid, "cmdline")).unwrap_or_default();
    let line = String::from_utf8_lossy(&line);
    let mut words = line.split('\0').skip(1);
    let is_inline =
        |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c');
    let script = words
        .find(|word| is_inline(word))
        .and_then(|_| words.next());
    shell.record.shell && shell.executed && script.is_some_and(is_one_command)
}

fn is_one_command(script: &str) -> bool {
    let (mut quote, mut last) = (None, ' ');
    script.trim().chars().all(|next| {
        let is_plain = quote.is_none() && last != '\\';
        let ends_it = matches!(next, ';' | '|' | '\n') || next == '&' && !"<>".contains(last);
        match next {
            '\'' | '"' if is_plain => quote = Some(next),
            _ if quote == Some(next) && (last != '\\' || next == '\'') => quote = None,
            _ => {}
        }
        last = next;
        !(is_plain && ends_it)
    })
}

#[test]
fn a_script_of_several_commands_is_told_from_one_command() {
    for one in [
        "./a -n 2 >log 2>&1\n",
        "python -c 'a; b'",
        "./a \\\n b",
        r#"./a "\";""#,
    ] {
        assert!(is_one_command(one), "{one}");
    }
    for several in [
        "./a; echo",
        "./a | tee log",
        "./a 'b' & wait",
        "cd x\n./a",
        "a && b",
    ] {
        assert!(!is_one_command(several), "{several}");
    }
}
