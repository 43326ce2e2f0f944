//! Keeps a [`Liaison`] up to date, and follows its orders. Without one, nothing here acts.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};
use std::{fs, io};

use shakedown_tracer::{CodeAddress, Status, Stopped, procfs};
use shakedown_wire::FaultId;

use super::ending::frame;
use super::events::Watch;
use crate::Liaison;
use crate::gate::Gate;
use shakedown_evidence::{End, Evidence, Frame, Role, Sender};

const ORDERS_PERIOD: Duration = Duration::from_millis(25);

pub struct Link<'a> {
    liaison: &'a mut dyn Liaison,
    pub next_orders: Instant,
    pub stopped: Option<Instant>,
    /// The faults that need no announcing.
    known: HashSet<usize>,
    /// Processes on their way out with a failure, by their ids.
    failing: HashMap<usize, (End, Duration)>,
    /// What the last report said, in short, and how many hits it had.
    reported: (Gist, u64),
    reported_processes: HashSet<usize>,
    /// Naming a walk can take seconds, so each is named once.
    named: Vec<(Vec<CodeAddress>, Vec<Frame>)>,
}

/// Counts of the things that a verdict can turn on.
type Gist = [usize; 6];

impl<'a> Link<'a> {
    pub fn new(liaison: &'a mut dyn Liaison, gates: &[Gate]) -> Self {
        let is_awaited = |gate: &Gate| gate.awaits_line() || gate.awaits_path();
        Self {
            liaison,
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

/// Through one, a launcher can learn of a process's end while its rank's command goes on.
fn has_a_socket(thread: &Stopped) -> bool {
    let descriptors = fs::read_dir(procfs::path(thread.tid(), "fd"));
    let links = descriptors.into_iter().flatten().flatten();
    links
        .flat_map(|link| fs::read_link(link.path()))
        .any(|name| name.as_os_str().as_encoded_bytes().starts_with(b"socket:"))
}

impl Watch<'_> {
    pub fn liaise(&mut self) {
        self.with_link(Self::exchange);
    }

    /// The process still has its sockets, so no launcher knows of its end yet.
    pub fn liaise_on_exiting(&mut self, thread: &Stopped, status: Status) {
        let end = match status {
            Status::Exited(0) => return,
            Status::Exited(code) => End::Exited(code),
            Status::Signalled(signal) => End::Signalled(signal),
        };
        if let Some(link) = &mut self.link
            && let Some(member) = self
                .scene
                .tree
                .get(thread.pid())
                .filter(|member| member.role() != Role::Helper)
            && let Entry::Vacant(entry) = link.failing.entry(member.record.id)
        {
            entry.insert((end, self.scene.now()));
            self.liaise();
            if has_a_socket(thread) {
                self.with_link(|_, link| link.liaison.call_the_roll());
            }
        }
    }

    pub fn liaise_on_timeout(&mut self) {
        self.with_link(|watch, link| {
            watch.report(link)?;
            link.liaison.stop_with_the_others()
        });
    }

    fn with_link(&mut self, act: impl FnOnce(&mut Self, &mut Link<'_>) -> io::Result<()>) {
        if let Some(mut link) = self.link.take() {
            if let Err(error) = act(self, &mut link) {
                self.scene.failure = Some(error.into());
            }
            self.link = Some(link);
        }
    }

    fn exchange(&mut self, link: &mut Link<'_>) -> io::Result<()> {
        let mut is_due = Instant::now() >= link.next_orders;
        let lines = self.lines.take_fresh();
        let has_new_writer = lines
            .iter()
            .any(|line| !link.reported_processes.contains(&line.process));
        lines
            .iter()
            .try_for_each(|line| link.liaison.report_line(line))?;
        let (gist, hits) = self.gist(link);
        if has_new_writer || gist != link.reported.0 || (is_due && hits != link.reported.1) {
            self.report(link)?;
        }
        for (fault, gate) in self.gates.iter().enumerate() {
            if !gate.awaits_line() && !gate.awaits_path() && link.known.insert(fault) {
                link.liaison.announce(FaultId(fault))?;
                is_due = true;
            }
        }
        if is_due {
            let orders = link.liaison.orders()?;
            link.next_orders = Instant::now() + ORDERS_PERIOD;
            link.stopped = link.stopped.or(orders.stop.then(Instant::now));
            for FaultId(fault) in orders.begun {
                if link.known.insert(fault) {
                    self.gates[fault].begin();
                    self.tick();
                }
            }
        }
        Ok(())
    }

    fn gist(&self, link: &Link<'_>) -> (Gist, u64) {
        let encounters = || self.gates.iter().map(|gate| &gate.encounters);
        let programs = || {
            self.scene
                .tree
                .living()
                .filter(|member| member.role() == Role::Program)
        };
        let evidence = &self.scene.evidence;
        let gist = [
            encounters().filter(|met| met.hits > 0).count(),
            encounters().filter(|met| met.notices > 0).count(),
            evidence.gaps.len() + evidence.diagnostics.len(),
            link.failing.len(),
            programs().count(),
            programs()
                .filter(|member| member.record.crash.is_some())
                .count(),
        ];
        (gist, encounters().map(|met| met.hits).sum())
    }

    /// What happened goes out first, and then again with any backtraces that had to be named.
    fn report(&self, link: &mut Link<'_>) -> io::Result<()> {
        link.reported = self.gist(link);
        let (evidence, unnamed) = self.as_if_killed(link);
        link.reported_processes = evidence
            .processes
            .iter()
            .map(|process| process.id)
            .collect();
        link.liaison.report(evidence)?;
        if !unnamed.is_empty() {
            let mut namer = self.scene.symbols.namer();
            for walk in unnamed {
                let frames = namer(&walk).into_iter().map(frame).collect();
                link.named.push((walk, frames));
            }
            let (evidence, _) = self.as_if_killed(link);
            link.liaison.report(evidence)?;
        }
        Ok(())
    }

    /// Also returns the walks that have no names yet.
    fn as_if_killed(&self, link: &Link<'_>) -> (Evidence, Vec<Vec<CodeAddress>>) {
        let (mut tree, mut evidence) = (self.scene.tree.clone(), self.scene.evidence.clone());
        let killer = if evidence.timed_out {
            Sender::Supervisor
        } else {
            Sender::Launcher
        };
        let killed = (End::Signalled(libc::SIGKILL), self.scene.now());
        for member in self.scene.tree.living() {
            let failing = link.failing.get(&member.record.id).copied();
            if let Some(member) = tree.get_mut(member.pid).filter(|_| failing.is_none()) {
                member.note_signal(libc::SIGKILL, Some(killer));
            }
            let (end, at) = failing.unwrap_or(killed);
            tree.end(member.pid, end, at);
        }
        let mut unnamed = Vec::new();
        let mut name = |walk: &[CodeAddress]| {
            let known = link.named.iter().find(|(known, _)| known == walk);
            unnamed.extend((known.is_none() && !walk.is_empty()).then(|| walk.to_vec()));
            known.map(|(_, frames)| frames.clone()).unwrap_or_default()
        };
        evidence.processes = tree
            .finish(self.scene.job)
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
