//! Answers the libraries in the program: see [`shakedown_wire`].

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::mem::offset_of;
use std::ops::Range;

use serde_json::{Value, json};
use shakedown_faults::{Effect, signal_name};
use shakedown_tracer::{Pid, Remote, Signal, Stopped, Syscall, Trap, sys};
use shakedown_wire::{Binding, Event, FaultId, IOCTL_REQUEST, MAX_MESSAGE, Plan, Request};

use crate::fault_handle::FaultHandle;
use crate::gate::Gate;
use crate::kernel_names::readable;
use crate::run_state::RunState;
use shakedown_evidence::{GpuWork, Role};

#[derive(Default)]
pub struct Requests {
    /// In each process, the addresses at which a signal is a fault's doing.
    fences: HashMap<Pid, Vec<(Range<u64>, FaultId)>>,
    /// In each process, where its libraries count GPU work, and the counts at the last reading.
    tallies: HashMap<Pid, Vec<(Remote, [u64; 5])>>,
}

impl Requests {
    pub fn traps() -> Vec<Trap> {
        sys::Ioctl::traps(|ioctl| ioctl.request.when_equal(IOCTL_REQUEST as i32))
    }

    /// Returns the address of the request's envelope, if the call is a request.
    pub fn envelope(call: &Syscall) -> Option<Remote> {
        let ioctl = sys::Ioctl::of(call)?;
        (*ioctl.fd == -1 && *ioctl.request == IOCTL_REQUEST as i32).then_some(*ioctl.argument)
    }

    /// Returns the reply's length. With `None` the call fails, as with no supervisor.
    pub fn serve(
        &mut self,
        thread: &Stopped,
        envelope: Remote,
        gates: &mut [Gate],
        run: &mut RunState<'_>,
    ) -> Option<usize> {
        let [request_at, length, reply_at, capacity] = match thread.read_words(envelope) {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                run.unreadable(thread.pid(), "the driver calls", false);
                return None;
            }
            envelope => envelope.ok()?,
        };
        let mut request = vec![0; (length as usize).min(MAX_MESSAGE)];
        thread.read(Remote(request_at), &mut request).ok()?;
        let Ok(request) = serde_json::from_slice(&request) else {
            let what = "cannot understand the program's libcuda, which is of another version of \
                        shakedown: install both from the same release";
            run.gap(what.into(), false);
            return None;
        };
        let reply = self.answer(request, thread, gates, run)?.to_string();
        let fits = reply.len() as u64 <= capacity;
        (fits && thread.write(Remote(reply_at), reply.as_bytes()).is_ok()).then_some(reply.len())
    }

    fn answer(
        &mut self,
        request: Request,
        thread: &Stopped,
        gates: &mut [Gate],
        run: &mut RunState<'_>,
    ) -> Option<Value> {
        let pid = thread.pid();
        Some(match request {
            Request::Plan => json!(plan_for(pid, gates, run)?),
            Request::Strike {
                fault,
                call,
                object,
            } => {
                json!(FaultHandle::of(fault, gates, run)?.strikes(
                    thread,
                    &call,
                    lazily_readable(&object)
                ))
            }
            Request::Active { fault } => {
                let fault = FaultHandle::of(fault, gates, run)?;
                json!(fault.is_open(pid) && fault.is_real())
            }
            Request::Happened { fault } => {
                let fault = FaultHandle::of(fault, gates, run)?;
                json!(fault.has_happened(pid) && fault.is_real())
            }
            Request::Event(event) => json!(self.hear(event, thread, gates, run)?),
        })
    }

    fn hear(
        &mut self,
        event: Event,
        thread: &Stopped,
        gates: &mut [Gate],
        run: &mut RunState<'_>,
    ) -> Option<()> {
        let pid = thread.pid();
        match event {
            Event::Hit {
                fault,
                call,
                object,
            } => {
                FaultHandle::of(fault, gates, run)?.hits(thread, &call, lazily_readable(&object));
            }
            Event::Notice {
                fault,
                call,
                object,
            } => {
                FaultHandle::of(fault, gates, run)?.answers(pid, &call, lazily_readable(&object));
            }
            Event::Fence {
                fault,
                address,
                length,
            } => {
                let fences = self.fences.entry(pid).or_default();
                fences.retain(|(range, _)| range.start != address);
                fences.push((address..address.saturating_add(length), fault));
            }
            Event::Unfence { address } => {
                let fences = self.fences.entry(pid).or_default();
                fences.retain(|(range, _)| range.start != address);
            }
            Event::Context { ordinal, card } => {
                if let Err(place) = run.evidence.devices.binary_search(&ordinal) {
                    run.evidence.devices.insert(place, ordinal);
                }
                let record = &mut run.tree.get_mut(pid)?.record;
                record.card.get_or_insert(card);
                if record.role != Role::Launcher && run.job.under_test.is_empty() {
                    record.role = Role::Program;
                }
            }
            Event::Tally { address } => {
                let tallies = self.tallies.entry(pid).or_default();
                tallies.push((Remote(address), [0; 5]));
            }
            Event::Bind { binding, target } => {
                let field = |offset: usize| Remote(binding) + offset as u64;
                let target_at = field(offset_of!(Binding, target));
                thread.patch(target_at, &target.to_ne_bytes()).ok()?;
                thread
                    .patch(field(offset_of!(Binding, is_set)), &[1])
                    .ok()?;
            }
            Event::Unsupported { what, tolerable } => run.gap(readable(&what), tolerable),
            Event::Diagnostic { text } => run.diagnose(readable(&text)),
        }
        Some(())
    }

    pub fn on_signal(
        &self,
        thread: &Stopped,
        signal: Signal,
        gates: &mut [Gate],
        run: &mut RunState<'_>,
    ) {
        if matches!(signal.number, libc::SIGBUS | libc::SIGSEGV)
            && let Some(Remote(address)) = signal.address
            && let Some(fences) = self.fences.get(&thread.pid())
            && let Some(&(_, id)) = fences.iter().find(|(range, _)| range.contains(&address))
            && let Some(mut fault) = FaultHandle::of(id, gates, run)
        {
            fault.hits(
                thread,
                &signal_name(signal.number),
                format_args!("{address:#x}"),
            );
        }
    }

    /// Any thread may be the process's last, and its memory is still there.
    pub fn on_exiting(&mut self, thread: &Stopped, run: &mut RunState<'_>) {
        for (address, known) in self.tallies.get_mut(&thread.pid()).into_iter().flatten() {
            let counts = thread.read_words(*address).unwrap_or(*known);
            let [launches, finished, copies, graph_steps, failed] =
                std::array::from_fn(|at| counts[at].saturating_sub(known[at]));
            run.evidence.gpu_work += GpuWork {
                launches,
                finished,
                copies,
                graph_steps,
                failed,
            };
            *known = counts;
        }
    }

    pub fn on_fork(&mut self, parent: Pid, child: Pid) {
        if let Some(fences) = self.fences.get(&parent).cloned() {
            self.fences.insert(child, fences);
        }
    }

    /// Drops what is known of a process's memory, when it ends or executes a program.
    pub fn forget(&mut self, pid: Pid) {
        self.fences.remove(&pid);
        self.tallies.remove(&pid);
    }
}

/// Every launch may come here, and only the first hit's object is written down.
fn lazily_readable(object: &str) -> impl Display {
    fmt::from_fn(move |f| f.write_str(&readable(object)))
}

fn plan_for(pid: Pid, gates: &[Gate], run: &RunState<'_>) -> Option<Plan> {
    let member = run.tree.get(pid)?;
    let mut effects = Vec::new();
    for (id, (injection, gate)) in run.job.faults.iter().zip(gates).enumerate() {
        if member.role() != Role::Launcher && gate.covers(member.rank()) {
            for effect in &injection.effects {
                if let Effect::Gpu(effect) = effect {
                    effects.push((FaultId(id), effect.clone()));
                }
            }
        }
    }
    Some(Plan {
        effects,
        rehearsal: run.job.rehearsal,
        stand_in_managed: run.job.stand_in_managed,
        skips_kernels: run.job.skips_kernels,
    })
}
