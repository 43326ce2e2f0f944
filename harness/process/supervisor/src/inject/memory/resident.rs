//! Processes that use too much memory are killed, as in a cgroup.
//!
//! Models `SIGKILL` once resident anonymous memory passes the limit. Memory is read on a timer,
//! and also just before a process gives any back or exits, so that no spike goes unseen. Pages
//! that forks share count once.
//!
//! Does not model the page cache, shared memory or swap. The kill can come 10 ms late, or
//! 100 ms in a tree of very many processes.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use shakedown_faults::MemoryMeasure;
use shakedown_tracer::procfs::Fields;
use shakedown_tracer::{Pid, Sysno, Trap};

use super::stacks;
use crate::calls::{Call, Operation};
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, Injector};
use shakedown_evidence::Sender;

/// The time between readings near the limit. Far from it, they are [`LONG_PERIOD`] apart.
const PERIOD: Duration = Duration::from_millis(10);
const LONG_PERIOD: Duration = Duration::from_millis(100);

/// A few cores can touch about this many new bytes in a second.
const FAST_GROWTH: f64 = 8e9;

/// Beyond this many bytes `smaps` is slow to read, and stacks add little between two readings.
const LARGE: u64 = 256 << 20;

/// Readings take at most one part in this many of the time.
const DUTY: u32 = 50;

const RELEASING: [Sysno; 6] = [
    Sysno::munmap,
    Sysno::mremap,
    Sysno::brk,
    Sysno::madvise,
    Sysno::execve,
    Sysno::exit_group,
];

pub struct Resident {
    limit: u64,
    per_node: bool,
    readings: HashMap<Pid, Reading>,
    last_poll: Instant,
    next_poll: Instant,
    next_smaps: Instant,
}

#[derive(Clone, Copy, Default)]
struct Reading {
    anonymous: u64,
    /// How much of `anonymous` was stacks or another process's share, when `smaps` was last read.
    discount: u64,
    threads: u64,
    /// How many threads the process had, and how many processes its group, when `smaps` was last
    /// read.
    counts: Option<(u64, usize)>,
    anonymous_at_smaps: u64,
    killed: bool,
}

impl Reading {
    fn bytes(&self) -> u64 {
        self.anonymous.saturating_sub(self.discount)
    }
}

impl Resident {
    pub fn new(limit: u64, measure: MemoryMeasure) -> Self {
        Self {
            limit,
            per_node: measure == MemoryMeasure::ResidentPerNode,
            readings: HashMap::new(),
            last_poll: Instant::now(),
            next_poll: Instant::now(),
            next_smaps: Instant::now(),
        }
    }

    /// Takes a cheap reading, which may be too high. `through` is any living thread of the process.
    fn read_status(&mut self, pid: Pid, through: Pid) {
        let status = Fields::read(through, "status").unwrap_or_default();
        let reading = self.readings.entry(pid).or_default();
        reading.anonymous = status.bytes("RssAnon").unwrap_or(0);
        reading.threads = status.number("Threads").unwrap_or(1);
    }

    /// Takes an exact reading, whose time grows with the size of the processes.
    fn read_smaps(&mut self, group: &[Pid]) {
        let started = Instant::now();
        for &pid in group {
            self.read_status(pid, pid);
            let reading = self.readings.entry(pid).or_default();
            let totals = Fields::read(pid, "smaps_rollup").unwrap_or_default();
            let shared = totals.bytes("Anonymous").zip(totals.bytes("Pss_Anon"));
            let shared = shared.map_or(0, |(all, own_share)| all.saturating_sub(own_share));
            reading.discount = shared + stacks::resident(pid);
            reading.counts = Some((reading.threads, group.len()));
            reading.anonymous_at_smaps = reading.anonymous;
        }
        self.next_smaps = Instant::now() + (started.elapsed() * DUTY).max(LONG_PERIOD);
    }

    fn total(&self, group: &[Pid], is_counted: impl Fn(&Reading) -> bool) -> u64 {
        let readings = group.iter().filter_map(|pid| self.readings.get(pid));
        readings
            .filter(|reading| is_counted(reading))
            .map(Reading::bytes)
            .sum()
    }

    /// The processes that share a limit.
    fn groups(&self, fault: &FaultHandle<'_, '_>) -> Vec<Vec<Pid>> {
        let mut groups = BTreeMap::<u32, Vec<Pid>>::new();
        for member in fault.run.tree.living() {
            if member.is_in_rank() && !member.shares_memory {
                let group = if self.per_node { 0 } else { member.rank() };
                groups.entry(group).or_default().push(member.pid);
            }
        }
        groups.into_values().collect()
    }

    fn poll(&mut self, fault: &mut FaultHandle<'_, '_>) {
        self.last_poll = Instant::now();
        let groups = self.groups(fault);
        for &pid in groups.iter().flatten() {
            self.read_status(pid, pid);
        }
        let cost = self.last_poll.elapsed();
        let mut room = self.limit;
        for group in &groups {
            self.enforce(group, fault);
            room = room.min(self.limit.saturating_sub(self.total(group, |_| true)));
        }
        let time_to_fill = Duration::from_secs_f64(room as f64 / FAST_GROWTH);
        self.next_poll = Instant::now() + time_to_fill.max(cost * DUTY).clamp(PERIOD, LONG_PERIOD);
    }

    fn enforce(&mut self, group: &[Pid], fault: &mut FaultHandle<'_, '_>) {
        let peaks = &mut fault.run.evidence.peak_memory;
        let peak = match self.per_node {
            true => &mut peaks.resident_per_node,
            false => &mut peaks.resident_per_rank,
        };
        let counts_changed = group
            .iter()
            .filter_map(|pid| self.readings.get(pid))
            .any(|it| {
                it.counts
                    .is_none_or(|counts| counts != (it.threads, group.len()))
            });
        // The cheap reading is enough, unless it would set a record that stacks or sharing may
        // explain.
        let estimate = self.total(group, |_| true);
        let is_large = estimate > LARGE;
        let in_doubt = estimate > *peak + *peak / 64 && (counts_changed || !is_large);
        // Forks can stop sharing a page with no change in `status`, but a lone process cannot.
        let is_as_it_was = |it: &Reading| it.anonymous == it.anonymous_at_smaps;
        let is_steady = !counts_changed
            && matches!(group, [only] if self.readings.get(only).is_some_and(is_as_it_was));
        let is_exact = in_doubt || (!is_steady && Instant::now() >= self.next_smaps);
        if is_exact {
            self.read_smaps(group);
        }
        if is_exact || (is_large && !counts_changed) {
            *peak = self.total(group, |_| true).max(*peak);
        }

        let exposed: Vec<_> = group
            .iter()
            .copied()
            .filter(|&pid| fault.is_open(pid))
            .collect();
        let is_over = |this: &Self| this.total(group, |it| !it.killed) > this.limit;
        if exposed.is_empty() || !is_over(self) {
            return;
        }
        if !is_exact {
            self.read_smaps(group);
        }
        if is_over(self) {
            self.kill(&exposed, self.total(group, |it| !it.killed), fault);
        }
    }

    fn kill(&mut self, exposed: &[Pid], total: u64, fault: &mut FaultHandle<'_, '_>) {
        let alive = |pid: &&Pid| self.readings.get(pid).is_some_and(|it| !it.killed);
        let size = |pid: &&Pid| self.readings.get(pid).map(Reading::bytes);
        let Some(&largest) = exposed.iter().filter(alive).max_by_key(size) else {
            return;
        };
        let due = fault.is_due(largest);
        let struck = fault.strikes(largest, "SIGKILL", format_args!("{total} bytes resident"));
        let victims = if self.per_node {
            &[largest][..]
        } else {
            exposed
        };
        for &pid in victims.iter().filter(|_| due) {
            self.readings.entry(pid).or_default().killed = true;
            if struck {
                fault
                    .run
                    .signal(pid, libc::SIGKILL, Sender::Fault(fault.id));
            }
        }
    }
}

impl Injector for Resident {
    fn traps(&self) -> Vec<Trap> {
        [RELEASING.map(Trap::always).into(), stacks::traps()].concat()
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if let Some(stack) = stacks::mapped_by(call) {
            return Some(stacks::mark(stack));
        }
        let pid = call.thread.pid();
        // A reading when a library is opened tells start-up from the growth of the program's data.
        let is_read = RELEASING.contains(&call.number)
            || !fault.is_real() && call.operation() == Some(Operation::Open);
        let groups = is_read.then(|| self.groups(fault))?;
        let group = groups.iter().find(|group| group.contains(&pid))?;
        if group.len() > 1 && self.last_poll.elapsed() > PERIOD {
            self.poll(fault);
        }
        self.read_status(pid, call.thread.tid());
        self.enforce(group, fault);
        None
    }

    fn on_tick(&mut self, fault: &mut FaultHandle<'_, '_>) -> Option<Instant> {
        if Instant::now() >= self.next_poll {
            self.poll(fault);
        }
        Some(self.next_poll)
    }

    fn forget(&mut self, pid: Pid) {
        self.readings.remove(&pid);
    }
}
