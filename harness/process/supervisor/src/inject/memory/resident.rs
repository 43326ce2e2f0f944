//! Processes that use too much memory are killed, as in a cgroup.
//!
//! Models `SIGKILL` for the largest process alone, once resident anonymous and shared memory
//! passes the limit. Memory is read on a timer, and also just before a process gives any back or
//! exits, so that no spike goes unseen. Pages that processes share count once.
//!
//! Does not model the page cache or swap. The kill can come 10 ms late, or 100 ms in a tree of
//! very many processes.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use shakedown_faults::MemoryMeasure;
use shakedown_tracer::procfs::{self, Fields};
use shakedown_tracer::{Exit, Pid, Sysno, Trap};

use super::shared::Segments;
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

const RELEASING: [Sysno; 9] = [
    Sysno::shmdt,
    Sysno::unlink,
    Sysno::unlinkat,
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
    segments: Segments,
    last_poll: Instant,
    next_poll: Instant,
    next_smaps: Instant,
}

/// The processes that share a limit.
struct Group {
    id: u32,
    processes: Vec<Pid>,
    /// The bytes in its [`Segments`].
    in_files: u64,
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
    /// Its resident shared pages, the virtual GPU's too, now and when `smaps` was last read.
    mapped: u64,
    mapped_at_smaps: u64,
    /// How much of those counted then.
    shared: u64,
    /// How much of them was in [`Segments`], which count for the group as a whole.
    in_segments: u64,
    killed: bool,
}

impl Reading {
    fn bytes(&self) -> u64 {
        let shared = self.shared + self.mapped.abs_diff(self.mapped_at_smaps);
        self.anonymous.saturating_sub(self.discount) + shared.min(self.mapped)
    }
}

impl Resident {
    pub fn new(limit: u64, measure: MemoryMeasure) -> Self {
        Self {
            limit,
            per_node: measure == MemoryMeasure::ResidentPerNode,
            readings: HashMap::new(),
            segments: Segments::default(),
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
        reading.mapped = status.bytes("RssShmem").unwrap_or(0);
        reading.threads = status.number("Threads").unwrap_or(1);
    }

    /// Takes an exact reading, whose time grows with the size of the processes.
    fn read_smaps(&mut self, group: &Group) {
        let started = Instant::now();
        for &pid in &group.processes {
            self.read_status(pid, pid);
            let reading = self.readings.entry(pid).or_default();
            let totals = Fields::read(pid, "smaps_rollup").unwrap_or_default();
            let shared = totals.bytes("Anonymous").zip(totals.bytes("Pss_Anon"));
            let shared = shared.map_or(0, |(all, own_share)| all.saturating_sub(own_share));
            let mappings = procfs::detailed_mappings(pid).unwrap_or_default();
            reading.discount = shared + stacks::resident(&mappings);
            [reading.shared, reading.in_segments] = self.segments.share_of(&mappings);
            reading.mapped_at_smaps = reading.mapped;
            reading.counts = Some((reading.threads, group.processes.len()));
            reading.anonymous_at_smaps = reading.anonymous;
        }
        self.next_smaps = Instant::now() + (started.elapsed() * DUTY).max(LONG_PERIOD);
    }

    fn readings_of(&self, group: &Group) -> impl Iterator<Item = &Reading> {
        let processes = group.processes.iter();
        processes.filter_map(|pid| self.readings.get(pid))
    }

    fn total(&self, group: &Group) -> u64 {
        group.in_files + self.readings_of(group).map(Reading::bytes).sum::<u64>()
    }

    fn group_of(&self, pid: Pid, fault: &FaultHandle<'_, '_>) -> u32 {
        let member = fault.run.tree.get(pid).filter(|_| !self.per_node);
        member.map_or(0, |it| it.rank())
    }

    fn groups(&mut self, fault: &FaultHandle<'_, '_>) -> Vec<Group> {
        let mut groups = BTreeMap::<u32, Vec<Pid>>::new();
        for member in fault.run.tree.living() {
            if member.is_in_rank() && !member.shares_memory {
                let id = self.group_of(member.pid, fault);
                groups.entry(id).or_default().push(member.pid);
            }
        }
        let group = |(id, processes)| Group {
            id,
            processes,
            in_files: self.segments.measure(id),
        };
        groups.into_iter().map(group).collect()
    }

    fn poll(&mut self, fault: &mut FaultHandle<'_, '_>) {
        self.last_poll = Instant::now();
        let groups = self.groups(fault);
        for &pid in groups.iter().flat_map(|it| &it.processes) {
            self.read_status(pid, pid);
        }
        let cost = self.last_poll.elapsed();
        let mut room = self.limit;
        for group in &groups {
            self.enforce(group, fault);
            room = room.min(self.limit.saturating_sub(self.total(group)));
        }
        let time_to_fill = Duration::from_secs_f64(room as f64 / FAST_GROWTH);
        self.next_poll = Instant::now() + time_to_fill.max(cost * DUTY).clamp(PERIOD, LONG_PERIOD);
    }

    fn enforce(&mut self, group: &Group, fault: &mut FaultHandle<'_, '_>) {
        let peaks = &mut fault.run.evidence.peak_memory;
        let peak = match self.per_node {
            true => &mut peaks.resident_per_node,
            false => &mut peaks.resident_per_rank,
        };
        let counts_changed = self.readings_of(group).any(|it| {
            it.counts != Some((it.threads, group.processes.len()))
                || it.mapped != it.mapped_at_smaps
        });
        // The cheap reading is enough, unless it would set a record that stacks, sharing or the
        // virtual GPU may explain.
        let estimate = self.total(group);
        let is_large = estimate > LARGE;
        let in_doubt = estimate > *peak + *peak / 64 && (counts_changed || !is_large);
        // Forks can stop sharing a page with no change in `status`, but a lone process cannot.
        let is_as_it_was = |it: &Reading| it.anonymous == it.anonymous_at_smaps;
        let is_steady = !counts_changed
            && group.processes.len() == 1
            && self.readings_of(group).any(is_as_it_was);
        let is_exact = in_doubt || (!is_steady && Instant::now() >= self.next_smaps);
        if is_exact {
            self.read_smaps(group);
        }
        if is_exact || (is_large && !counts_changed) {
            *peak = self.total(group).max(*peak);
        }

        // The kernel waits for one victim's memory before it looks for another.
        let is_waiting = self.readings_of(group).any(|it| it.killed);
        let exposed = group.processes.iter().filter(|&&pid| fault.is_open(pid));
        let exposed = Vec::from_iter(exposed.copied());
        if is_waiting || exposed.is_empty() || self.total(group) <= self.limit {
            return;
        }
        if !is_exact {
            self.read_smaps(group);
        }
        if self.total(group) > self.limit {
            self.kill_largest(&exposed, self.total(group), fault);
        }
    }

    fn kill_largest(&mut self, exposed: &[Pid], total: u64, fault: &mut FaultHandle<'_, '_>) {
        let size = |pid: &&Pid| self.readings.get(pid).map(|it| it.bytes() + it.in_segments);
        let Some(&largest) = exposed.iter().max_by_key(size) else {
            return;
        };
        self.readings.entry(largest).or_default().killed = fault.is_due(largest);
        if fault.strikes(largest, "SIGKILL", format_args!("{total} bytes resident")) {
            let sender = Sender::Fault(fault.id);
            fault.run.signal(largest, libc::SIGKILL, sender);
        }
    }
}

impl Injector for Resident {
    fn traps(&self) -> Vec<Trap> {
        let releasing = RELEASING.map(Trap::always).into();
        [releasing, stacks::traps(), Segments::traps()].concat()
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if let Some(stack) = stacks::mapped_by(call) {
            return Some(stacks::mark(stack));
        }
        let (pid, id) = (call.thread.pid(), self.group_of(call.thread.pid(), fault));
        if self.segments.on_call(call, id) {
            return Some(Action::Watch);
        }
        // A reading when a library is opened tells start-up from the growth of the program's data.
        let is_read = RELEASING.contains(&call.number)
            || !fault.is_real() && call.operation() == Some(Operation::Open);
        let groups = is_read.then(|| self.groups(fault))?;
        let group = groups
            .iter()
            .find(|it| it.id == id && it.processes.contains(&pid))?;
        if group.processes.len() > 1 && self.last_poll.elapsed() > PERIOD {
            self.poll(fault);
        }
        self.read_status(pid, call.thread.tid());
        self.enforce(group, fault);
        None
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {
        if exit.call().number != Sysno::mmap {
            let id = self.group_of(exit.pid(), fault);
            self.segments.on_return(exit, id);
        }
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
