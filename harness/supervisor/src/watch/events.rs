//! The loop itself, and what it does with processes, signals and time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use shakedown_tracer::{Event, Pid, Signal, Startup, Status, Stopped};

use super::Abort;
use super::dispatch::{Awaited, Held};
use super::liaise::Link;
use crate::changes::Changes;
use crate::fault::Fault;
use crate::gate::{Gate, Occasion};
use crate::inject::{Armed, Injector, Start};
use crate::leftovers::Leftovers;
use crate::output::{LineBuffering, Lines, StandardStreams, Voices};
use crate::overlay::{self, Guard};
use crate::relay::Relay;
use crate::requests::Requests;
use crate::scene::Scene;
use crate::signals::{self, Suspects};
use shakedown_evidence::{End, Evidence};

/// How long what is left may go on after the command has ended: a `tee` has lines to write.
const LINGER: Duration = Duration::from_millis(250);

pub struct Watch<'a> {
    /// First, so that the tree is dead before anything else is dropped.
    pub scene: Scene<'a>,
    pub gates: Vec<Gate>,
    pub injectors: Vec<Armed>,
    pub streams: StandardStreams,
    pub lines: Lines,
    pub voices: Voices,
    pub requests: Requests,
    pub suspects: Suspects,
    pub relay: Option<Relay>,
    /// By thread.
    pub awaited: HashMap<Pid, Awaited>,
    pub held: Vec<Held>,
    pub next_tick: Option<Instant>,
    pub command_ended: Option<Instant>,
    pub hit_seen: bool,
    pub leftovers: Leftovers,
    /// `None` where nothing will be judged.
    pub changes: Option<Changes>,
    pub guard: Option<Guard>,
    pub link: Option<Link<'a>>,
}

impl Watch<'_> {
    pub fn run(mut self) -> Result<Evidence, Abort> {
        let timeout = self.scene.job.timeout;
        let timeout = timeout.and_then(|timeout| self.scene.started.checked_add(timeout));
        loop {
            let link = self.link.as_ref();
            let timeout = earliest(timeout, link.and_then(|link| link.stopped));
            let wake = earliest(self.next_tick, link.map(|link| link.next_orders));
            let end = self.command_ended.map(|ended| ended + LINGER).or(timeout);
            match self.scene.tracer.next(earliest(end, wake))? {
                Event::Finished => break,
                Event::Deadline if end.is_some_and(|end| end <= Instant::now()) => {
                    if self.command_ended.is_none() {
                        self.scene.evidence.timed_out = true;
                        self.survey_threads()?;
                        self.liaise_on_timeout();
                    }
                    self.clear_up()?;
                    break;
                }
                event => self.handle(event),
            }
            self.liaise();
            if let Some(failure) = self.scene.failure.take() {
                return Err(failure.into());
            }
        }
        Ok(self.into_evidence())
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Entry(entry) => self.on_entry(entry),
            Event::Exit(exit) => self.on_exit(exit),
            Event::Fork {
                parent,
                child,
                shares_memory,
            } => {
                self.scene.tree.fork(parent, child, shares_memory);
                if let Some(parent) = parent {
                    self.requests.on_fork(parent, child);
                    self.streams.on_fork(parent, child);
                }
            }
            Event::Exec(thread) => self.on_exec(thread),
            Event::Signal(thread, signal) => self.on_signal(thread, signal),
            Event::Exiting(thread, status) => {
                self.held.retain(|held| held.entry.tid() != thread.tid());
                self.awaited.remove(&thread.tid());
                if let Some(guard) = &mut self.guard {
                    guard.on_thread_ended(thread.tid());
                }
                self.requests.on_exiting(&thread, &mut self.scene);
                self.suspects.on_exiting(&thread, status, &mut self.scene);
                if status != Status::Exited(0) {
                    // It still holds any files that have no name.
                    self.scene.check_room();
                }
                self.liaise_on_exiting(&thread, status);
                thread.resume();
            }
            Event::Ended(pid, status) => self.on_ended(pid, status),
            Event::Suspended(pid) => {
                if let Some(relay) = self
                    .relay
                    .as_ref()
                    .filter(|_| pid == self.scene.tracer.root())
                {
                    relay.follow_suspension();
                }
            }
            Event::Paused(thread) => thread.resume(),
            Event::Deadline => self.tick(),
            Event::Finished => {}
        }
    }

    fn on_exec(&mut self, mut thread: Stopped) {
        let pid = thread.pid();
        self.forget_address_space(pid);
        let member = self.scene.tree.get_mut(pid);
        if member.is_some_and(|member| std::mem::take(&mut member.awaits_emulator)) {
            return thread.resume();
        }
        let started = Startup::read(&thread).and_then(|mut startup| {
            if let Some(guard) = &mut self.guard {
                guard.on_start(pid, &mut startup);
            }
            let now = self.scene.now();
            let begins_rank = self.scene.tree.exec(pid, &startup, self.scene.job, now);
            if begins_rank {
                self.streams.on_rank_start(pid);
            }
            if self.gates.iter().any(Gate::awaits_line) {
                LineBuffering::on_start(&mut startup);
            }
            let mut start = Start {
                pid,
                startup: &mut startup,
                begins_rank,
            };
            self.each_injector(|injector, fault| injector.on_start(&mut start, fault));
            startup.apply(&mut thread)
        });
        match started {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                let what = "cannot trace a program that may be executed but not read: make its \
                            file readable";
                self.scene.gap(what.into(), false);
            }
            Err(error) if error.raw_os_error() != Some(libc::ESRCH) => {
                self.scene
                    .gap(format!("cannot trace a program: {error}"), false);
            }
            _ => {}
        }
        self.tick();
        thread.resume();
    }

    fn on_signal(&mut self, thread: Stopped, signal: Signal) {
        let relay = self.relay.as_mut();
        if relay.is_some_and(|relay| !relay.admit(thread.pid(), signal)) {
            return thread.resume_without_signal();
        }
        if self.guard.is_some() {
            overlay::forbid_core_file(thread.pid());
        }
        signals::note_sender(&thread, signal, &mut self.scene);
        self.suspects.on_signal(&thread, signal, &mut self.scene);
        self.requests
            .on_signal(&thread, signal, &mut self.gates, &mut self.scene);
        self.each_injector(|injector, fault| injector.on_signal(&thread, signal, fault));
        thread.resume();
    }

    fn on_ended(&mut self, pid: Pid, status: Status) {
        let end = match status {
            Status::Exited(code) => End::Exited(code),
            Status::Signalled(signal) => End::Signalled(signal),
        };
        let now = self.scene.now();
        self.suspects.on_ended(pid, status, &mut self.scene);
        self.forget_address_space(pid);
        if let Some(member) = self.scene.tree.get(pid) {
            self.lines.flush(member.record.id);
        }
        self.streams.on_ended(pid);
        if let Some(guard) = &mut self.guard {
            guard.on_ended(pid);
        }
        self.scene.tree.end(pid, end, now);
        if pid == self.scene.tracer.root() && self.command_ended.is_none() {
            (self.scene.evidence.end, self.scene.evidence.duration) = (end, now);
            self.command_ended = Some(Instant::now());
            self.relay = None;
        }
    }

    fn forget_address_space(&mut self, pid: Pid) {
        self.held.retain(|held| held.entry.pid() != pid);
        self.awaited.retain(|_, awaited| awaited.process != pid);
        self.requests.forget(pid);
        self.suspects.forget(pid);
        self.each_injector(|injector, _| injector.forget(pid));
    }

    /// Does whatever is due, and works out when something next will be.
    pub fn tick(&mut self) {
        let elapsed = self.scene.now();
        let mut next = self.release_held();
        for gate in &mut self.gates {
            gate.observe(Occasion::Elapsed(elapsed));
            let time = gate.awaited_time();
            next = earliest(
                next,
                time.and_then(|time| self.scene.started.checked_add(time)),
            );
        }
        self.each_injector(|injector, fault| next = earliest(next, injector.on_tick(fault)));
        self.next_tick = next;
    }

    fn each_injector(&mut self, mut visit: impl FnMut(&mut dyn Injector, &mut Fault<'_, '_>)) {
        for armed in &mut self.injectors {
            if let Some(mut fault) = Fault::of(armed.fault, &mut self.gates, &mut self.scene) {
                visit(&mut *armed.injector, &mut fault);
            }
        }
    }
}

/// `None` is never.
pub fn earliest(a: Option<Instant>, b: Option<Instant>) -> Option<Instant> {
    a.into_iter().chain(b).min()
}
