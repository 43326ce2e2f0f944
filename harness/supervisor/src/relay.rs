//! Makes the harness transparent to signals, while a command has the caller's terminal.
//!
//! The terminal signals the whole process group, so the command gets Ctrl-C by itself and the
//! harness need only outlive it. A signal that was sent to the harness alone is passed on.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};
use std::{mem, ptr};

use libc::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use shakedown_tracer::Pid;

const ENDING: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU];
const SUSPENDING: [c_int; 3] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];

static COMMAND: AtomicI32 = AtomicI32::new(0);
static ASKED_TO_SUSPEND: AtomicBool = AtomicBool::new(false);

/// A signal that came before there was a command to give it to, or 0.
static EARLY: AtomicI32 = AtomicI32::new(0);

/// How many runs use our handlers, and the host's that they replaced.
static REPLACED: Mutex<(usize, Vec<(c_int, libc::sigaction)>)> = Mutex::new((0, Vec::new()));

/// Our handlers, until it is dropped. The thread that waits for the run must do that: only
/// then has it taken the Ctrl-C that ended the command.
pub struct Handlers(());

impl Handlers {
    pub fn install() -> Self {
        let (users, replaced) = &mut *REPLACED.lock().unwrap_or_else(PoisonError::into_inner);
        *users += 1;
        for signal in ENDING.into_iter().chain(SUSPENDING).filter(|_| *users == 1) {
            // SAFETY: zeros are a valid `sigaction`, and the handler is async-signal-safe.
            unsafe {
                let (mut new, mut old): (libc::sigaction, libc::sigaction) = mem::zeroed();
                new.sa_sigaction = pass_on as *const () as usize;
                new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigaction(signal, ptr::null(), &mut old);
                // What `nohup` ignores, the command must inherit as ignored.
                if old.sa_sigaction != libc::SIG_IGN {
                    libc::sigaction(signal, &new, ptr::null_mut());
                    replaced.push((signal, old));
                }
            }
        }
        Self(())
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        let (users, replaced) = &mut *REPLACED.lock().unwrap_or_else(PoisonError::into_inner);
        *users -= 1;
        if *users == 0 {
            for (signal, old) in replaced.drain(..) {
                // SAFETY: this is the action that was there before.
                unsafe { libc::sigaction(signal, &old, ptr::null_mut()) };
            }
            EARLY.store(0, SeqCst);
        }
    }
}

/// Where the [`Handlers`] send signals, until it is dropped.
pub struct Relay(());

impl Relay {
    /// `None` if another run has the signals.
    pub fn to(command: Pid) -> Option<Self> {
        COMMAND
            .compare_exchange(0, command.0, SeqCst, SeqCst)
            .ok()?;
        pass_on_early();
        Some(Self(()))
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
        let errno = *libc::__errno_location();
        if command == 0 {
            EARLY.store(signal, SeqCst);
            pass_on_early();
        } else if for_us_alone {
            libc::kill(command, signal);
        }
        *libc::__errno_location() = errno;
    }
}

fn pass_on_early() {
    if let command @ 1.. = COMMAND.load(SeqCst)
        && let signal @ 1.. = EARLY.swap(0, SeqCst)
    {
        // SAFETY: no pointer is involved.
        unsafe { libc::kill(command, signal) };
    }
}
