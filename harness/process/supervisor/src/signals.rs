//! Tells a crash from a signal that was handled, and who sent the signal that ended a process.

use std::collections::HashMap;

use shakedown_tracer::procfs::Fields;
use shakedown_tracer::{Pid, Registers, Signal, Status, Stopped, Sysno, Trap, sys};

use crate::calls::Call;
use crate::run_state::RunState;
use shakedown_evidence::{Crash, Role, Sender};

const CRASH_SIGNALS: [i32; 7] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    libc::SIGFPE,
    libc::SIGABRT,
    libc::SIGTRAP,
    libc::SIGSYS,
];

/// `SIGKILL` never stops at the tracer, so it is seen where it is sent.
pub fn traps() -> Vec<Trap> {
    sys::Kill::traps(|kill| kill.signal.when_equal(libc::SIGKILL))
}

/// The last crash signal of each thread. Only its end shows whether it was a crash: a JVM
/// takes thousands and goes on.
#[derive(Default)]
pub struct CrashSignals(HashMap<Pid, CrashSignal>);

struct CrashSignal {
    process: Pid,
    first: Signal,
    taken_at: Registers,
    /// The latest signal, which differs from the first if the handler raised another.
    last: i32,
    last_taken_at: Registers,
}

impl CrashSignals {
    pub fn on_signal(&mut self, thread: &Stopped, signal: Signal, run: &mut RunState<'_>) {
        if !CRASH_SIGNALS.contains(&signal.number) {
            return;
        }
        let now = *thread.registers();
        // A signal that the handler raises arrives inside it, or else just as it returns.
        let is_raised_again = |pending: &&mut CrashSignal| {
            (signal.sender == Some(thread.pid()) && is_same_place(&now, &pending.taken_at))
                || run.symbols.is_handling(thread, &pending.taken_at)
        };
        if let Some(pending) = self.0.get_mut(&thread.tid()).filter(is_raised_again) {
            (pending.last, pending.last_taken_at) = (signal.number, now);
            return;
        }
        let pending = CrashSignal {
            process: thread.pid(),
            first: signal,
            taken_at: now,
            last: signal.number,
            last_taken_at: now,
        };
        self.0.insert(thread.tid(), pending);
    }

    /// The stack above the signal is still as it was, so the backtrace can wait until now.
    pub fn on_exiting(&mut self, thread: &Stopped, status: Status, run: &mut RunState<'_>) {
        let Some(pending) = self.0.remove(&thread.tid()) else {
            return;
        };
        let fatal = status == Status::Signalled(pending.last)
            && is_same_place(thread.registers(), &pending.last_taken_at);
        if let Some(member) = run.tree.get_mut(thread.pid())
            && member.record.crash.is_none()
            && (fatal || run.symbols.is_handling(thread, &pending.taken_at))
        {
            member.record.crash = Some(crash_by(pending.first));
            if !member.emulated {
                member.crash_walk = run.symbols.walk(thread, &pending.taken_at);
            }
        }
    }

    pub fn on_ended(&mut self, pid: Pid, status: Status, run: &mut RunState<'_>) {
        let unseen = self.forget(pid);
        if let Status::Signalled(signal) = status
            && CRASH_SIGNALS.contains(&signal)
            && let Some(member) = run.tree.get_mut(pid)
        {
            let bare = Crash {
                signal,
                ..Crash::default()
            };
            member
                .record
                .crash
                .get_or_insert(unseen.map_or(bare, crash_by));
        }
    }

    /// Drops the signals of a process's threads, and returns one of them.
    pub fn forget(&mut self, pid: Pid) -> Option<Signal> {
        let forgotten = self.0.extract_if(|_, pending| pending.process == pid);
        forgotten.last().map(|(_, pending)| pending.first)
    }
}

fn crash_by(signal: Signal) -> Crash {
    Crash {
        signal: signal.number,
        address: signal.address.map(|address| address.0),
        backtrace: Vec::new(),
    }
}

fn is_same_place(a: &Registers, b: &Registers) -> bool {
    (a.instruction(), a.stack()) == (b.instruction(), b.stack())
}

/// Notes who in the run sent a signal that a process is about to take.
pub fn note_sender(thread: &Stopped, signal: Signal, run: &mut RunState<'_>) {
    let Some(from) = signal.sender else {
        return;
    };
    let ignored = Fields::read(thread.tid(), "status").ok();
    let ignored = ignored.and_then(|status| status.in_base("SigIgn", 16));
    if ignored.is_none_or(|ignored| ignored & bit(signal.number) == 0) {
        note(from, thread.pid(), signal.number, run);
    }
}

/// Notes the victims of a call that sends `SIGKILL`.
pub fn note_kill(call: &Call<'_>, run: &mut RunState<'_>) {
    let from = call.thread.pid();
    let by_descriptor = |fd| {
        let info = Fields::read(call.thread.tid(), format_args!("fdinfo/{fd}")).ok()?;
        info.number("Pid").map(|pid| pid as i32)
    };
    let kill = sys::Kill::of(call).filter(|kill| *kill.signal == libc::SIGKILL);
    let target = kill.and_then(|kill| match call.number {
        Sysno::pidfd_send_signal => by_descriptor(*kill.target),
        _ => Some(*kill.target),
    });
    let Some(target) = target else {
        return;
    };
    let is_victim = |pid: &Pid| match target {
        1.. => run.tracer.process_of(Pid(target)) == Some(*pid),
        0 => pid.group() == from.group(),
        group => pid.group() == Some(Pid(group.wrapping_neg())),
    };
    let living = run.tree.living().map(|member| member.pid);
    for victim in living.filter(is_victim).collect::<Vec<_>>() {
        note(from, victim, libc::SIGKILL, run);
    }
}

fn note(from: Pid, to: Pid, signal: i32, run: &mut RunState<'_>) {
    let sender = match run.tree.last_known(from).map(|sender| sender.role()) {
        None => return,
        Some(_) if from == to => None,
        Some(Role::Launcher) => Some(Sender::Launcher),
        Some(_) => Some(Sender::Peer),
    };
    if let Some(member) = run.tree.get_mut(to) {
        member.note_signal(signal, sender);
    }
}

/// Whether a signal waits for this thread that will end its process.
pub fn is_doomed(tid: Pid) -> bool {
    use libc::{SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};

    let status = Fields::read(tid, "status").unwrap_or_default();
    let mask = |field| status.in_base(field, 16).unwrap_or(0);
    let harmless = [
        SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH,
    ];
    let harmless: u64 = harmless.into_iter().map(bit).sum();
    let spared = harmless | mask("SigBlk") | mask("SigIgn") | mask("SigCgt");
    (mask("SigPnd") | mask("ShdPnd")) & !spared != 0
}

fn bit(signal: i32) -> u64 {
    1 << (signal - 1)
}
