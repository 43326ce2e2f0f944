//! Shows each trapped call to those who want it, and does as they say.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use shakedown_tracer::{Edit, Entry, Exit, Pid, Protection, Sysno};

use super::events::{Watch, earliest};
use super::library_copies;
use crate::calls::Call;
use crate::changes::Fate;
use crate::fault_handle::FaultHandle;
use crate::gate::{Gate, Occasion};
use crate::inject::{Action, loader, redirect};
use crate::output::{LineBuffering, Outlet, StandardStreams};
use crate::requests::Requests;
use crate::{passwd, signals, static_runtime};
use shakedown_evidence::Role;

/// How often a held thread is checked for a fatal signal, of which nothing else would tell.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

/// Who waits for a call to return.
pub struct Awaited {
    pub process: Pid,
    injectors: Vec<usize>,
    creates: Option<PathBuf>,
    writes: Option<Outlet>,
    maps: Option<static_runtime::Pending>,
}

/// A call that is kept waiting.
pub struct Held {
    pub entry: Entry,
    until: Option<Instant>,
}

/// What the injectors together want done with a call.
#[derive(Default)]
struct Decision {
    errno: Option<i32>,
    edits: Vec<Edit>,
    delay: Option<Duration>,
    watchers: Vec<usize>,
    /// The call is put off until the thread has made this change.
    protection: Option<Protection>,
}

impl Watch<'_> {
    pub fn on_entry(&mut self, mut entry: Entry) {
        let syscall = *entry.call();
        if let Some(envelope) = Requests::envelope(&syscall) {
            let (gates, run) = (&mut self.gates, &mut self.run);
            if let Some(length) = self.requests.serve(&entry, envelope, gates, run) {
                entry.answer(length as i64);
            }
            return self.run.tracer.proceed(entry);
        }

        let call = Call::new(&entry, self.run.job.overlay.as_ref());
        if self.tripwire.as_ref().is_some_and(|it| it.is_met_by(&call)) {
            entry.fail(libc::ENOENT);
            return self.run.tracer.proceed(entry);
        }
        // A shell copies its streams only to put them back after a redirection.
        let member = self.run.tree.get(entry.pid());
        if member.is_some_and(|member| !member.record.shell && member.role() != Role::Launcher)
            && self.streams.note_copy(&call)
        {
            if entry
                .add_traps_and_repeat(&StandardStreams::ALL_WRITES)
                .is_err()
            {
                self.run.unreadable(entry.pid(), "the output", true);
            }
            return self.run.tracer.proceed(entry);
        }
        signals::note_kill(&call, &mut self.run);
        self.leftovers.on_call(&call);
        if matches!(call.number, Sysno::unlink | Sysno::unlinkat) {
            self.run.check_room();
        }
        let hits = self.hits();
        let decision = self.decide(&call);
        if let Some(protection) = &decision.protection {
            entry.protect_and_repeat(protection);
            return self.run.tracer.proceed(entry);
        }
        self.note(&call, &decision, hits);
        let awaits_path = self.gates.iter().any(Gate::awaits_path);
        let creates = awaits_path.then(|| call.creates()).flatten();
        let awaited = Awaited {
            process: entry.pid(),
            injectors: decision.watchers,
            creates: creates.map(|target| target.path.clone()),
            writes: self.streams.written_by(&call, &self.run.tree),
            maps: static_runtime::Pending::of(&entry, &self.run),
        };
        if call.was_unreadable() && !self.run.job.faults.is_empty() {
            self.run.unreadable(entry.pid(), "the system calls", false);
        }

        match decision.errno {
            Some(errno) => entry.fail(errno),
            None => self.edit(&mut entry, decision.edits),
        }
        let is_output = awaited.writes.is_some() || LineBuffering::wants(&syscall);
        let is_file = awaited.creates.is_some() || awaited.maps.is_some();
        if is_output || is_file || !awaited.injectors.is_empty() {
            entry.await_exit();
            self.awaited.insert(entry.tid(), awaited);
        }
        match decision.delay {
            None => self.proceed(entry),
            Some(delay) => {
                let until = Instant::now().checked_add(delay);
                self.held.push(Held { entry, until });
                self.tick();
            }
        }
    }

    /// The overlay comes last, since a call that a fault fails or holds must have no effect yet.
    fn proceed(&mut self, mut entry: Entry) {
        if let Some(guard) = &mut self.guard
            && let Err(refusal) = guard.on_call(&mut entry, &self.run.tree)
        {
            self.run.gap(refusal, false);
            self.run.tracer.kill_all();
        }
        self.run.tracer.proceed(entry);
    }

    fn hits(&self) -> u64 {
        self.gates.iter().map(|gate| gate.encounters.hits).sum()
    }

    /// Adds a call to the evidence. `hits` is how many there were before it.
    fn note(&mut self, call: &Call<'_>, decision: &Decision, hits: u64) {
        let is_real = !self.run.job.rehearsal;
        let only_delayed = decision.delay.is_some() && decision.errno.is_none();
        let fate = match is_real && self.hits() > hits && !only_delayed {
            true => Fate::Refused,
            false => Fate::Allowed,
        };
        if let Some(changes) = &mut self.changes {
            changes.on_call(call, fate, is_real && hits > 0, &mut self.run);
        }
        let evidence = &self.run.evidence;
        let before = evidence.memory_at_loads.last().map(|&(_, peak)| peak);
        if evidence.peak_memory != before.unwrap_or_default()
            && (loader::finds(call, &self.run, |_| true).is_some() || loader::opens_module(call))
        {
            let load = (self.run.now(), evidence.peak_memory);
            self.run.evidence.memory_at_loads.push(load);
        }
    }

    fn decide(&mut self, call: &Call<'_>) -> Decision {
        let mut decision = Decision::default();
        let member = self.run.tree.get(call.thread.pid());
        if member.is_none_or(|member| member.role() == Role::Launcher) {
            return decision;
        }
        for (index, armed) in self.injectors.iter_mut().enumerate() {
            let Some(mut fault) = FaultHandle::of(armed.fault, &mut self.gates, &mut self.run)
            else {
                continue;
            };
            match armed.injector.on_call(call, &mut fault) {
                None => {}
                Some(Action::Fail(errno)) => {
                    decision.errno = Some(errno);
                    return decision;
                }
                Some(Action::Delay(delay)) => decision.delay = decision.delay.max(Some(delay)),
                Some(Action::Hold(edits)) => {
                    decision.delay = decision.delay.max(Some(Duration::ZERO));
                    decision.edits.extend(edits);
                    decision.watchers.push(index);
                }
                Some(Action::Protect(protection)) => {
                    decision.protection = Some(protection);
                    return decision;
                }
                Some(Action::Watch) => decision.watchers.push(index),
                Some(Action::Edit(edits)) => {
                    decision.edits.extend(edits);
                    decision.watchers.push(index);
                }
            }
        }
        if passwd::asks_the_daemon(call, self.run.job) {
            decision.errno = Some(libc::ENOENT);
        } else if decision.edits.is_empty()
            && let Some(stand_in) = passwd::stand_in(call, &mut self.run)
        {
            decision.edits.extend(redirect(call, &stand_in));
        }
        let replacement = loader::replacement(call, &self.run)
            .or_else(|| self.compiler_hooks.wrapper(call, &mut self.run));
        let file = replacement.as_deref().or(call.written_path());
        let (pid, is_served) = (call.thread.pid(), replacement.is_some());
        let copy =
            file.and_then(|file| library_copies::in_place_of(file, is_served, pid, &mut self.run));
        if let Some(replacement) = copy.or(replacement) {
            decision.edits.extend(redirect(call, &replacement));
        }
        decision
    }

    fn edit(&mut self, entry: &mut Entry, edits: Vec<Edit>) {
        for edit in edits {
            if let Err(error) = entry.apply(edit)
                && error.raw_os_error() != Some(libc::ESRCH)
            {
                let what = format!("cannot change a call of {}: {error}", entry.call().number);
                self.run.gap(what, false);
            }
        }
    }

    pub fn on_exit(&mut self, mut exit: Exit) {
        let has_result = (self.guard.as_mut()).is_none_or(|guard| guard.on_return(&mut exit));
        let Some(awaited) = self.awaited.remove(&exit.tid()).filter(|_| has_result) else {
            return exit.resume();
        };
        if let Some(pending) = awaited.maps {
            pending.on_return(&exit, &mut self.run);
        }
        for index in awaited.injectors {
            let armed = &mut self.injectors[index];
            if let Some(mut fault) = FaultHandle::of(armed.fault, &mut self.gates, &mut self.run) {
                armed.injector.on_return(&mut exit, &mut fault);
            }
        }
        let mut begun = false;
        if let Some(path) = awaited.creates.filter(|_| exit.result().is_ok()) {
            begun = observe(&mut self.gates, Occasion::Created(&path));
        } else if let Some(outlet) = awaited.writes {
            begun = self.record_output(&exit, outlet);
        } else if LineBuffering::wants(exit.call()) && self.gates.iter().any(Gate::awaits_line) {
            LineBuffering::on_return(&exit);
        }
        // The thread is still stopped, so it cannot get past the line or path that begins a fault.
        self.coordinate();
        if self.is_kept(exit.tid()) {
            self.held_returns.push(exit);
            return self.tick();
        }
        if begun {
            self.tick();
        }
        exit.resume();
    }

    fn is_kept(&self, thread: Pid) -> bool {
        self.injectors.iter().any(|it| it.injector.holds(thread))
    }

    /// Returns whether a fault begins with one of the lines.
    fn record_output(&mut self, exit: &Exit, outlet: Outlet) -> bool {
        if !self.hit_seen && self.hits() > 0 {
            self.hit_seen = true;
            self.lines.keep_what_follows();
        }
        let (process, now) = (self.run.tree.cite(exit.pid()), self.run.now());
        let mut begun = false;
        let recorded = self.lines.record(exit, process, outlet, now, |line| {
            begun |= observe(&mut self.gates, Occasion::Printed(line));
            self.classifier
                .voice_of(line, outlet.stream, exit, &mut self.run)
        });
        if recorded.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
            self.run.unreadable(exit.pid(), "the output", true);
        }
        begun
    }

    /// Lets go of the calls that have waited long enough, and says when to look again.
    pub fn release_held(&mut self) -> Option<Instant> {
        let now = Instant::now();
        let mut next = None;
        for exit in std::mem::take(&mut self.held_returns) {
            if self.is_kept(exit.tid()) && !signals::is_doomed(exit.tid()) {
                next = Some(now + SIGNAL_CHECK);
                self.held_returns.push(exit);
            } else {
                exit.resume();
            }
        }
        for mut held in std::mem::take(&mut self.held) {
            let thread = held.entry.tid();
            let is_kept = self.is_kept(thread);
            if is_kept || held.until.is_none_or(|until| until > now) {
                if !signals::is_doomed(thread) {
                    let until = held.until.filter(|_| !is_kept);
                    next = earliest(next, earliest(until, Some(now + SIGNAL_CHECK)));
                    self.held.push(held);
                    continue;
                }
                held.entry.fail(libc::EINTR);
            }
            self.proceed(held.entry);
        }
        next
    }
}

fn observe(gates: &mut [Gate], occasion: Occasion<'_>) -> bool {
    gates
        .iter_mut()
        .fold(false, |begun, gate| gate.observe(occasion) | begun)
}
