//! Ctrl-C, or another signal to stop, ends the runs, removes their folders, and only then ends the
//! harness.

use std::ffi::c_int;
use std::process::ExitCode;
use std::sync::atomic::{AtomicI32, Ordering};

use nix::sys::signal::{SigHandler, Signal, raise, signal};
use shakedown_evidence::End;

static RECEIVED: AtomicI32 = AtomicI32::new(Signal::SIGINT as i32);

extern "C" fn interrupt(received: c_int) {
    RECEIVED.store(received, Ordering::Relaxed);
    shakedown_supervisor::interrupt();
}

pub fn stop_runs_on_signals() {
    for kind in [Signal::SIGINT, Signal::SIGTERM] {
        // SAFETY: the handler stores an atomic and calls an async-signal-safe function.
        let _ = unsafe { signal(kind, SigHandler::Handler(interrupt)) };
    }
    // `nohup` ignores SIGHUP. Schedulers and limits send the last four.
    for kind in [
        Signal::SIGHUP,
        Signal::SIGQUIT,
        Signal::SIGUSR1,
        Signal::SIGUSR2,
        Signal::SIGXCPU,
        Signal::SIGALRM,
    ] {
        handle_unless_ignored(kind, interrupt);
    }
}

/// Makes a write past `ulimit -f` an error, and not a death. Unlike an ignored signal, a handled one
/// is not handed down to the programs.
pub fn survive_the_file_size_limit() {
    extern "C" fn carry_on(_: c_int) {}
    handle_unless_ignored(Signal::SIGXFSZ, carry_on);
}

/// `handler` must be async-signal-safe.
fn handle_unless_ignored(kind: Signal, handler: extern "C" fn(c_int)) {
    // SAFETY: both handlers in this file are async-signal-safe, and the second call only restores.
    unsafe {
        if matches!(
            signal(kind, SigHandler::Handler(handler)),
            Ok(SigHandler::SigIgn)
        ) {
            let _ = signal(kind, SigHandler::SigIgn);
        }
    }
}

pub fn end_as_interrupted() -> ExitCode {
    end_by(RECEIVED.load(Ordering::Relaxed)).into()
}

/// Ends as a traced command did, so that the caller acts as it would have.
pub fn end_as(end: End) -> u8 {
    match end {
        End::Exited(code) => code as u8,
        End::Signalled(signal) => end_by(signal),
    }
}

/// Ends this process by a signal, so that its caller sees that. If it survives, returns the
/// status that a shell would give.
fn end_by(number: i32) -> u8 {
    if let Ok(kind) = Signal::try_from(number) {
        // A core of the harness would only mislead.
        let _ = nix::sys::prctl::set_dumpable(false);
        // SAFETY: the default action needs no handler.
        let _ = unsafe { signal(kind, SigHandler::SigDfl) };
        let _ = raise(kind);
    }
    128 + number as u8
}
