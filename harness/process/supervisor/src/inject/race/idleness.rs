//! Tells a racer that waits for another from one that is only slow.

use std::collections::HashMap;
use std::fs;

use shakedown_tracer::procfs::{self, Fields};
use shakedown_tracer::{Pid, Sysno};

/// Threads hand work to each other between two looks, so it takes several in a row.
const LOOKS: u32 = 4;

#[derive(Default)]
pub struct Idleness {
    idle_looks: u32,
    /// How often each napping process had gone to sleep, at the last look.
    sleeps: HashMap<Pid, u64>,
    naps_seen: u32,
    /// How many naps had been seen when each file was first asked for.
    asked: HashMap<u64, u32>,
    /// It has asked for something again after a nap, so its naps are waits.
    polls: bool,
}

impl Idleness {
    pub fn on_call(&mut self, file: u64) {
        match *self.asked.entry(file).or_insert(self.naps_seen) < self.naps_seen {
            true => self.polls = true,
            false => self.idle_looks = 0,
        }
    }

    /// Looks at the racer's threads, each with its process, and returns whether it is idle.
    pub fn look(&mut self, threads: &[(Pid, Pid)]) -> bool {
        let rests = |&(process, thread): &(Pid, Pid)| self.rests(process, thread);
        self.idle_looks = match !threads.is_empty() && threads.iter().all(rests) {
            true => self.idle_looks + 1,
            false => 0,
        };
        self.idle_looks >= LOOKS
    }

    fn rests(&mut self, process: Pid, thread: Pid) -> bool {
        let status = Fields::read(thread, "status").unwrap_or_default();
        if !status.all("State").any(|it| it.starts_with(['S', 'Z'])) {
            return false;
        }
        // Other threads nap for ever, as timers and watchdogs.
        if thread != process || !naps(thread) {
            return true;
        }
        self.naps_seen += 1;
        // Naps that are shorter than the time between two looks are a library's way to wait.
        let sleeps = status.number("voluntary_ctxt_switches").unwrap_or(0);
        let before = self.sleeps.insert(process, sleeps);
        self.polls || before.is_some_and(|before| sleeps > before)
    }
}

/// Whether the thread is in a call that will end by the clock, whatever others do.
fn naps(thread: Pid) -> bool {
    let call = fs::read_to_string(procfs::path(thread, "syscall")).unwrap_or_default();
    let mut words = call.split(' ');
    let number = words.next().and_then(|it| Sysno::new(it.parse().ok()?));
    let mut is_zero = |argument| words.nth(argument) == Some("0x0");
    match number {
        Some(Sysno::nanosleep | Sysno::clock_nanosleep) => true,
        // These have no descriptor to watch.
        Some(Sysno::select | Sysno::pselect6) => is_zero(0),
        // This has a timeout.
        Some(Sysno::futex) => !is_zero(3),
        _ => false,
    }
}
