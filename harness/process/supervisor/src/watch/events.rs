//! The loop itself, and what it does with processes, signals and time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use shakedown_tracer::{Event, Exit, Pid, Signal, Startup, Status, Stopped};

use super::Abort;
use super::coordination::Coordination;
use super::dispatch::{Awaited, Held};
use super::escapes::{self, Census, Tripwire};
use super::library_copies;
use crate::changes::Changes;
use crate::fault_handle::FaultHandle;
use crate::gate::{Gate, Occasion};
use crate::inject::{Armed, Injector, Mend, Start};
use crate::jit::CompilerHooks;
use crate::leftovers::Leftovers;
use crate::output::{LineBuffering, LineClassifier, Lines, StandardStreams};
use crate::overlay::{self, Guard};
use crate::relay::Relay;
use crate::requests::Requests;
use crate::run_state::RunState;
use crate::signals::{self, CrashSignals};
use crate::static_runtime;
use shakedown_evidence::{End, Evidence, Role};

/// How long what is left may go on after the command has ended: a `tee` has lines to write.
const LINGER: Duration = Duration::from_millis(250);

pub struct Watch<'a> {
    /// This field comes first, so that the tree is dead before anything else is dropped.
    pub run: RunState<'a>,
    pub gates: Vec<Gate>,
    pub injectors: Vec<Armed>,
    pub streams: StandardStreams,
    pub lines: Lines,
    pub classifier: LineClassifier,
    pub requests: Requests,
    pub compiler_hooks: CompilerHooks,
    pub crash_signals: CrashSignals,
    pub relay: Option<Relay>,
    /// For each thread, who waits for its call to return.
    pub awaited: HashMap<Pid, Awaited>,
    pub held: Vec<Held>,
    /// Calls that have been carried out, and may not return yet.
    pub held_returns: Vec<Exit>,
    pub next_tick: Option<Instant>,
    pub command_ended: Option<Instant>,
    pub hit_seen: bool,
    pub leftovers: Leftovers,
    pub census: Census,
    pub tripwire: Option<Tripwire>,
    /// The changes to files are noted only if the run will be judged.
    pub changes: Option<Changes>,
    pub guard: Option<Guard>,
    pub coordination: Option<Coordination<'a>>,
}

impl Watch<'_> {
    pub fn run_to_end(mut self) -> Result<Evidence, Abort> {
        let timeout = self.run.job.timeout;
        let timeout = timeout.and_then(|timeout| self.run.started.checked_add(timeout));
        loop {
            let sync = self.coordination.as_ref();
            let timeout = earliest(timeout, sync.and_then(|sync| sync.stopped));
            let wake = earliest(self.next_tick, sync.map(|sync| sync.next_orders));
            let end = self.command_ended.map(|ended| ended + LINGER).or(timeout);
            match self.run.tracer.next(earliest(end, wake))? {
                Event::Finished => break,
                Event::Deadline if end.is_some_and(|end| end <= Instant::now()) => {
                    if self.command_ended.is_none() {
                        self.run.evidence.timed_out = true;
                        self.survey_threads()?;
                        self.coordinate_on_timeout();
                    }
                    self.clear_up()?;
                    break;
                }
                event => self.handle(event),
            }
            self.coordinate();
            if let Some(failure) = self.run.failure.take() {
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
                self.run.tree.fork(parent, child, shares_memory);
                if let Some(parent) = parent {
                    self.requests.on_fork(parent, child);
                    self.streams.on_fork(parent, child);
                    self.each_injector(|injector, _| injector.on_fork(parent, child));
                }
            }
            Event::Exec(thread) => self.on_exec(thread),
            Event::Signal(thread, signal) => self.on_signal(thread, signal),
            Event::Exiting(thread, status) => {
                self.held.retain(|held| held.entry.tid() != thread.tid());
                self.held_returns.retain(|exit| exit.tid() != thread.tid());
                self.awaited.remove(&thread.tid());
                if let Some(guard) = &mut self.guard {
                    guard.on_thread_ended(thread.tid());
                }
                self.requests.on_exiting(&thread, &mut self.run);
                self.crash_signals
                    .on_exiting(&thread, status, &mut self.run);
                if status != Status::Exited(0) {
                    // The process still holds its deleted files, which may be what filled the disk.
                    self.run.check_room();
                }
                self.coordinate_on_exiting(&thread, status);
                thread.resume();
            }
            Event::Ended(pid, status) => self.on_ended(pid, status),
            Event::Suspended(pid) => {
                if let Some(relay) = self
                    .relay
                    .as_ref()
                    .filter(|_| pid == self.run.tracer.root())
                {
                    relay.follow_suspension();
                }
            }
            Event::Paused(thread) => {
                let mut injectors = self.injectors.iter_mut();
                let free = injectors.try_fold(thread, |thread, it| it.injector.on_paused(thread));
                free.into_iter().for_each(Stopped::resume);
            }
            Event::Deadline => self.tick(),
            Event::Finished => {}
        }
    }

    fn on_exec(&mut self, mut thread: Stopped) {
        let pid = thread.pid();
        self.forget_address_space(pid);
        let member = self.run.tree.get_mut(pid);
        if member.is_some_and(|member| std::mem::take(&mut member.awaits_emulator)) {
            return thread.resume();
        }
        static_runtime::on_exec(&thread, &mut self.run);
        let started = Startup::read(&thread).and_then(|mut startup| {
            if let Some(guard) = &mut self.guard {
                guard.on_start(pid, &mut startup);
            }
            let now = self.run.now();
            let begins_rank = self.run.tree.exec(pid, &mut startup, self.run.job, now);
            let (tree, job) = (&self.run.tree, self.run.job);
            self.census.on_start(pid, &startup, begins_rank, tree, job);
            if tree.get(pid).is_some_and(|it| it.role() == Role::Launcher) {
                escapes::keep_local(&mut startup);
            }
            library_copies::on_start(pid, &mut startup, &mut self.run);
            if begins_rank {
                self.streams.on_rank_start(pid);
            }
            if self.gates.iter().any(Gate::awaits_line) {
                LineBuffering::on_start(&mut startup);
            }
            CompilerHooks::on_start(pid, &mut startup, &self.run);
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
                self.run.gap(what.into(), false);
            }
            Err(error) if error.raw_os_error() != Some(libc::ESRCH) => {
                self.run
                    .gap(format!("cannot trace a program: {error}"), false);
            }
            _ => {}
        }
        self.tick();
        thread.resume();
    }

    fn on_signal(&mut self, mut thread: Stopped, mut signal: Signal) {
        let mut mend = None;
        if let (libc::SIGSEGV, Some(address)) = (signal.number, signal.address) {
            self.each_injector(|injector, fault| {
                if !matches!(mend, Some(Mend::Bus)) {
                    mend = injector
                        .on_bad_access(&thread, address.0, fault)
                        .or(mend.take());
                }
            });
        }
        match mend {
            None => {}
            Some(Mend::Bus) => signal = thread.take_bus_error().unwrap_or(signal),
            Some(Mend::Protect(protection)) => {
                let Err(unmended) = self.run.tracer.protect(thread, &protection) else {
                    return;
                };
                thread = *unmended;
                if thread.is_stopped() {
                    let what = "cannot follow a store to a mapped file in a process with no vDSO";
                    self.run.gap(what.into(), false);
                }
            }
        }
        let relay = self.relay.as_mut();
        if relay.is_some_and(|relay| !relay.admit(thread.pid(), signal)) {
            return thread.resume_without_signal();
        }
        if self.guard.is_some() {
            overlay::forbid_core_file(thread.pid());
        }
        signals::note_sender(&thread, signal, &mut self.run);
        self.crash_signals.on_signal(&thread, signal, &mut self.run);
        self.requests
            .on_signal(&thread, signal, &mut self.gates, &mut self.run);
        self.each_injector(|injector, fault| injector.on_signal(&thread, signal, fault));
        thread.resume();
    }

    fn on_ended(&mut self, pid: Pid, status: Status) {
        let end = match status {
            Status::Exited(code) => End::Exited(code),
            Status::Signalled(signal) => End::Signalled(signal),
        };
        let now = self.run.now();
        self.crash_signals.on_ended(pid, status, &mut self.run);
        self.each_injector(|injector, fault| injector.on_ended(pid, end, fault));
        self.forget_address_space(pid);
        if let Some(member) = self.run.tree.get(pid) {
            self.lines.flush(member.record.id);
        }
        self.streams.on_ended(pid);
        if let Some(guard) = &mut self.guard {
            guard.on_ended(pid);
        }
        self.run.tree.end(pid, end, now);
        if pid == self.run.tracer.root() && self.command_ended.is_none() {
            (self.run.evidence.end, self.run.evidence.duration) = (end, now);
            self.command_ended = Some(Instant::now());
            self.relay = None;
        }
    }

    fn forget_address_space(&mut self, pid: Pid) {
        self.held.retain(|held| held.entry.pid() != pid);
        self.held_returns.retain(|exit| exit.pid() != pid);
        self.awaited.retain(|_, awaited| awaited.process != pid);
        self.requests.forget(pid);
        self.crash_signals.forget(pid);
        self.each_injector(|injector, _| injector.forget(pid));
    }

    /// Does whatever is due, and works out when something next will be.
    pub fn tick(&mut self) {
        let elapsed = self.run.now();
        let mut next = None;
        for gate in &mut self.gates {
            gate.observe(Occasion::Elapsed(elapsed));
            let time = gate.awaited_time();
            next = earliest(
                next,
                time.and_then(|time| self.run.started.checked_add(time)),
            );
        }
        self.each_injector(|injector, fault| next = earliest(next, injector.on_tick(fault)));
        self.next_tick = earliest(next, self.release_held());
    }

    fn each_injector(
        &mut self,
        mut visit: impl FnMut(&mut dyn Injector, &mut FaultHandle<'_, '_>),
    ) {
        for armed in &mut self.injectors {
            if let Some(mut fault) = FaultHandle::of(armed.fault, &mut self.gates, &mut self.run) {
                visit(&mut *armed.injector, &mut fault);
            }
        }
    }
}

/// Returns the earlier of two times, where `None` means never.
pub fn earliest(a: Option<Instant>, b: Option<Instant>) -> Option<Instant> {
    a.into_iter().chain(b).min()
}
