//! The end of a job's time, or with `SIGKILL`, the loss of a node.
//!
//! Models a signal to the program in each of the fault's ranks, and after the grace, `SIGKILL`
//! to all that is left of them. A rank that starts later gets the same.
//!
//! Does not model Slurm's signal to the batch shell and the launcher, which go on to report
//! how the ranks ended; nor a network's silence, since the launcher learns of a death at once.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use shakedown_faults::signal_name;
use shakedown_tracer::Pid;

use super::Injector;
use crate::fault_handle::FaultHandle;
use shakedown_evidence::{Role, Sender};

pub struct SendSignal {
    signal: i32,
    grace: Duration,
    /// The ranks that have had the signal, and when their grace ends.
    warned: BTreeMap<u32, Option<Instant>>,
}

impl SendSignal {
    pub fn new(signal: i32, grace: Duration) -> Self {
        Self {
            signal,
            grace,
            warned: BTreeMap::new(),
        }
    }

    fn warn(&self, processes: &[(Pid, Role)], fault: &mut FaultHandle<'_, '_>) {
        let name = signal_name(self.signal);
        // A script that has started nothing is itself the program.
        let has_program = processes.iter().any(|&(_, role)| role == Role::Program);
        for &(pid, role) in processes {
            if (role == Role::Program || !has_program) && fault.hits(pid, &name, "") {
                fault.run.signal(pid, self.signal, Sender::Fault(fault.id));
            }
        }
    }
}

impl Injector for SendSignal {
    fn on_tick(&mut self, fault: &mut FaultHandle<'_, '_>) -> Option<Instant> {
        let mut ranks = BTreeMap::<u32, Vec<_>>::new();
        for member in fault.run.tree.living() {
            let has_started = member.executed || member.record.parent.is_some();
            if has_started && member.is_in_rank() && fault.is_open(member.pid) {
                ranks
                    .entry(member.rank())
                    .or_default()
                    .push((member.pid, member.role()));
            }
        }
        let now = Instant::now();
        for (rank, processes) in ranks {
            if !self.warned.contains_key(&rank) {
                self.warn(&processes, fault);
            }
            let end = *self
                .warned
                .entry(rank)
                .or_insert(now.checked_add(self.grace));
            if fault.is_real() && end.is_some_and(|end| end <= now) {
                for (pid, _) in processes {
                    fault
                        .run
                        .signal(pid, libc::SIGKILL, Sender::Fault(fault.id));
                }
            }
        }
        self.warned
            .values()
            .flatten()
            .copied()
            .filter(|&end| end > now)
            .min()
    }
}
