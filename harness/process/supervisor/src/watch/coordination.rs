//! Keeps a [`Coordinator`] up to date, and follows its orders. If the run has none, nothing here
//! acts.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};
use std::{fs, io};

use shakedown_tracer::{CodeAddress, Status, Stopped, procfs};
use shakedown_wire::FaultId;

use super::ending::frame;
use super::events::Watch;
use crate::Coordinator;
use crate::gate::Gate;
use shakedown_evidence::{End, Evidence, Frame, Role, Sender};

const ORDERS_PERIOD: Duration = Duration::from_millis(25);

pub struct Coordination<'a> {
    coordinator: &'a mut dyn Coordinator,
    pub next_orders: Instant,
    pub stopped: Option<Instant>,
    /// The faults that need no announcing.
    known: HashSet<usize>,
    /// Processes on their way out with a failure, by their ids.
    failing: HashMap<usize, (End, Duration)>,
    /// What the last report said, in short, and how many hits it had.
    reported: (Summary, u64),
    reported_processes: HashSet<usize>,
    /// Naming a walk can take seconds, so each is named once.
    named: Vec<(Vec<CodeAddress>, Vec<Frame>)>,
}

/// Counts of the things that a verdict can turn on.
type Summary = [usize; 6];

impl<'a> Coordination<'a> {
    pub fn new(coordinator: &'a mut dyn Coordinator, gates: &[Gate]) -> Self {
        let is_awaited = |gate: &Gate| gate.awaits_line() || gate.awaits_path();
        Self {
            coordinator,
            next_orders: Instant::now(),
            stopped: None,
            known: (0..gates.len())
                .filter(|&fault| !is_awaited(&gates[fault]))
                .collect(),
            failing: HashMap::new(),
            reported: Default::default(),
            reported_processes: HashSet::new(),
            named: Vec::new(),
        }
    }
}

/// Through a socket, a launcher can learn of a process's end while its rank's command goes on.
fn has_a_socket(thread: &Stopped) -> bool {
    let descriptors = fs::read_dir(procfs::path(thread.tid(), "fd"));
    let links = descriptors.into_iter().flatten().flatten();
    links
        .flat_map(|link| fs::read_link(link.path()))
        .any(|name| name.as_os_str().as_encoded_bytes().starts_with(b"socket:"))
}

impl Watch<'_> {
    pub fn coordinate(&mut self) {
        self.with_coordination(Self::exchange);
    }

    /// The process still has its sockets, so no launcher knows of its end yet.
    pub fn coordinate_on_exiting(&mut self, thread: &Stopped, status: Status) {
        let end = match status {
            Status::Exited(0) => return,
            Status::Exited(code) => End::Exited(code),
            Status::Signalled(signal) => End::Signalled(signal),
        };
        if let Some(sync) = &mut self.coordination
            && let Some(member) = self
                .run
                .tree
                .get(thread.pid())
                .filter(|member| member.role() != Role::Helper)
            && let Entry::Vacant(entry) = sync.failing.entry(member.record.id)
        {
            entry.insert((end, self.run.now()));
            self.coordinate();
            if has_a_socket(thread) {
                self.with_coordination(|_, sync| sync.coordinator.call_the_roll());
            }
        }
    }

    pub fn coordinate_on_timeout(&mut self) {
        self.with_coordination(|watch, sync| {
            watch.report(sync)?;
            sync.coordinator.stop_with_the_others()
        });
    }

    fn with_coordination(
        &mut self,
        act: impl FnOnce(&mut Self, &mut Coordination<'_>) -> io::Result<()>,
    ) {
        if let Some(mut sync) = self.coordination.take() {
            if let Err(error) = act(self, &mut sync) {
                self.run.failure = Some(error.into());
            }
            self.coordination = Some(sync);
        }
    }

    fn exchange(&mut self, sync: &mut Coordination<'_>) -> io::Result<()> {
        let mut is_due = Instant::now() >= sync.next_orders;
        let lines = self.lines.take_fresh();
        let has_new_writer = lines
            .iter()
            .any(|line| !sync.reported_processes.contains(&line.process));
        lines
            .iter()
            .try_for_each(|line| sync.coordinator.report_line(line))?;
        let (summary, hits) = self.summary(sync);
        if has_new_writer || summary != sync.reported.0 || (is_due && hits != sync.reported.1) {
            self.report(sync)?;
        }
        for (fault, gate) in self.gates.iter().enumerate() {
            if !gate.awaits_line() && !gate.awaits_path() && sync.known.insert(fault) {
                sync.coordinator.announce(FaultId(fault))?;
                is_due = true;
            }
        }
        if is_due {
            let orders = sync.coordinator.orders()?;
            sync.next_orders = Instant::now() + ORDERS_PERIOD;
            sync.stopped = sync.stopped.or(orders.stop.then(Instant::now));
            for FaultId(fault) in orders.begun {
                if sync.known.insert(fault) {
                    self.gates[fault].begin();
                    self.tick();
                }
            }
        }
        Ok(())
    }

    fn summary(&self, sync: &Coordination<'_>) -> (Summary, u64) {
        let encounters = || self.gates.iter().map(|gate| &gate.encounters);
        let programs = || {
            self.run
                .tree
                .living()
                .filter(|member| member.role() == Role::Program)
        };
        let evidence = &self.run.evidence;
        let summary = [
            encounters().filter(|met| met.hits > 0).count(),
            encounters().filter(|met| met.notices > 0).count(),
            evidence.gaps.len() + evidence.diagnostics.len(),
            sync.failing.len(),
            programs().count(),
            programs()
                .filter(|member| member.record.crash.is_some())
                .count(),
        ];
        (summary, encounters().map(|met| met.hits).sum())
    }

    /// What happened goes out first, and then again with any backtraces that had to be named.
    fn report(&self, sync: &mut Coordination<'_>) -> io::Result<()> {
        sync.reported = self.summary(sync);
        let (evidence, unnamed) = self.as_if_killed(sync);
        sync.reported_processes = evidence
            .processes
            .iter()
            .map(|process| process.id)
            .collect();
        sync.coordinator.report(evidence)?;
        if !unnamed.is_empty() {
            let mut namer = self.run.symbols.namer();
            for walk in unnamed {
                let frames = namer(&walk).into_iter().map(frame).collect();
                sync.named.push((walk, frames));
            }
            let (evidence, _) = self.as_if_killed(sync);
            sync.coordinator.report(evidence)?;
        }
        Ok(())
    }

    /// Returns the evidence as if the rank were killed now, and the walks that have no names yet.
    fn as_if_killed(&self, sync: &Coordination<'_>) -> (Evidence, Vec<Vec<CodeAddress>>) {
        let (mut tree, mut evidence) = (self.run.tree.clone(), self.run.evidence.clone());
        let killer = if evidence.timed_out {
            Sender::Supervisor
        } else {
            Sender::Launcher
        };
        let killed = (End::Signalled(libc::SIGKILL), self.run.now());
        for member in self.run.tree.living() {
            let failing = sync.failing.get(&member.record.id).copied();
            if let Some(member) = tree.get_mut(member.pid).filter(|_| failing.is_none()) {
                member.note_signal(libc::SIGKILL, Some(killer));
            }
            let (end, at) = failing.unwrap_or(killed);
            tree.end(member.pid, end, at);
        }
        let mut unnamed = Vec::new();
        let mut name = |walk: &[CodeAddress]| {
            let known = sync.named.iter().find(|(known, _)| known == walk);
            unnamed.extend((known.is_none() && !walk.is_empty()).then(|| walk.to_vec()));
            known.map(|(_, frames)| frames.clone()).unwrap_or_default()
        };
        evidence.processes = tree
            .finish(self.run.job)
            .map(|member| member.named(&mut name))
            .collect();
        evidence.faults = self
            .gates
            .iter()
            .map(|gate| gate.named(&mut name))
            .collect();
        (evidence, unnamed)
    }
}
