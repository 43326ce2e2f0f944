//! A rank that stops and stays alive.
//!
//! Models all threads of the rank's processes standing still, with their sockets open. Neither the
//! launcher nor `SIGCONT` can tell or change that, and only a signal that ends a process gets through.
//!
//! Does not model a rank in which one thread is stuck while others still answer.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use shakedown_faults::Schedule;
use shakedown_tracer::{Pid, Stopped};

use super::Injector;
use crate::fault_handle::FaultHandle;
use crate::signals;

/// How often the rank is checked for a fatal signal, of which nothing else would tell.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

pub struct Stall {
    /// If every rank stalled, none would be left to say so.
    only: Option<u32>,
    /// The stalled processes, each with those of its threads that have come to a stop.
    stalled: BTreeMap<Pid, Vec<Stopped>>,
    /// These have been counted, and run on because they are dying or the run is a rehearsal.
    spared: BTreeSet<Pid>,
}

impl Stall {
    pub fn new(schedule: &Schedule) -> Self {
        Self {
            only: schedule.ranks.is_none().then_some(0),
            stalled: BTreeMap::new(),
            spared: BTreeSet::new(),
        }
    }
}

impl Injector for Stall {
    fn on_tick(&mut self, fault: &mut FaultHandle<'_, '_>) -> Option<Instant> {
        let struck = fault.run.tree.living().filter(|it| {
            it.has_started() && it.is_in_rank() && self.only.is_none_or(|rank| rank == it.rank())
        });
        let pids = struck.map(|it| it.pid).filter(|&pid| fault.is_open(pid));
        // The innermost process comes first, so that the hit is the program's and not its shell's.
        let pids = Vec::from_iter(pids.filter(|pid| !self.spared.contains(pid)));
        for pid in pids.into_iter().rev() {
            if !self.stalled.contains_key(&pid) && !fault.hits(pid, "stall", "") {
                self.spared.insert(pid);
                continue;
            }
            let stopped = self.stalled.entry(pid).or_default();
            if stopped.iter().any(|it| signals::is_doomed(it.tid())) {
                self.spared.insert(pid);
                let threads = self.stalled.remove(&pid).into_iter().flatten();
                threads.for_each(Stopped::resume);
                continue;
            }
            for tid in fault.run.tracer.threads_of(pid) {
                if stopped.iter().all(|it| it.tid() != tid) {
                    fault.run.tracer.pause(tid);
                }
            }
        }
        (!self.stalled.is_empty()).then(|| Instant::now() + SIGNAL_CHECK)
    }

    fn on_paused(&mut self, thread: Stopped) -> Option<Stopped> {
        let Some(stopped) = self.stalled.get_mut(&thread.pid()) else {
            return Some(thread);
        };
        stopped.push(thread);
        None
    }

    fn kept_threads(&self) -> Vec<&Stopped> {
        self.stalled.values().flatten().collect()
    }

    fn forget(&mut self, pid: Pid) {
        self.stalled.remove(&pid);
        self.spared.remove(&pid);
    }
}
