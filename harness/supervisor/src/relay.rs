//! Makes the harness transparent to signals, while a command has the caller's terminal.
//!
//! The terminal signals the whole process group, so the command gets Ctrl-C by itself and the
//! harness need only outlive it. A signal that was sent to the harness alone is passed on.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::{mem, ptr};

use libc::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use shakedown_tracer::Pid;

const ENDING: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU];
const SUSPENDING: [c_int; 3] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];

static COMMAND: AtomicI32 = AtomicI32::new(0);
static ASKED_TO_SUSPEND: AtomicBool = AtomicBool::new(false);

/// Puts the host's handlers back when dropped.
pub struct Relay {
    replaced: Vec<(c_int, libc::sigaction)>,
}

impl Relay {
    /// `None` if another run has the signals.
    pub fn to(command: Pid) -> Option<Self> {
        COMMAND
            .compare_exchange(0, command.0, SeqCst, SeqCst)
            .ok()?;
        let mut replaced = Vec::new();
        for signal in ENDING.into_iter().chain(SUSPENDING) {
            // SAFETY: zeros are a valid `sigaction`, and the handler is async-signal-safe.
            unsafe {
                let (mut new, mut old): (libc::sigaction, libc::sigaction) = mem::zeroed();
                new.sa_sigaction = pass_on as *const () as usize;
                new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigaction(signal, &new, &mut old);
                replaced.push((signal, old));
            }
        }
        Some(Self { replaced })
    }

    /// The command has been suspended. If the harness was asked to be too, it now is, so that
    /// the user's shell gets the terminal back.
    pub fn follow_suspension(&self) {
        if ASKED_TO_SUSPEND.swap(false, SeqCst) {
            // SAFETY: no pointer is involved. The second call is reached once we are continued.
            unsafe {
                libc::raise(libc::SIGSTOP);
                libc::kill(COMMAND.load(SeqCst), SIGCONT);
            }
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        for (signal, old) in &self.replaced {
            // SAFETY: this is the action that was there before.
            unsafe { libc::sigaction(*signal, old, ptr::null_mut()) };
        }
        COMMAND.store(0, SeqCst);
    }
}

extern "C" fn pass_on(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    if SUSPENDING.contains(&signal) {
        ASKED_TO_SUSPEND.store(true, SeqCst);
    }
    let command = COMMAND.load(SeqCst);
    // SAFETY: the kernel passes a valid `info`, and these calls are async-signal-safe.
    unsafe {
        let for_us_alone = match (*info).si_code {
            // A hang-up goes to the session's leader only.
            libc::SI_KERNEL => signal == SIGHUP && libc::getsid(0) == libc::getpid(),
            _ => (*info).si_pid() != command,
        };
        if for_us_alone && command != 0 {
            let errno = *libc::__errno_location();
            libc::kill(command, signal);
            *libc::__errno_location() = errno;
        }
    }
}
