//! Makes the harness transparent to signals, while a command has the caller's terminal.
//!
//! The terminal signals the whole process group, so the command gets Ctrl-C by itself and the
//! harness need only outlive it. A signal that a process sends to the harness is passed on.

use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, process, ptr};

use libc::{SIGCONT, SIGHUP, SIGINT, SIGPWR, SIGQUIT, SIGTERM, SIGURG, SIGUSR1, SIGUSR2};
use libc::{SIGWINCH, SIGXCPU};
use shakedown_tracer::{Pid, Signal};

const ENDING: [c_int; 8] = [
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGPWR,
];
const SUSPENDING: [c_int; 3] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];
const HARMLESS: [c_int; 3] = [SIGCONT, SIGURG, SIGWINCH];
/// The harness sets no timer, so a timer that it inherited was meant for the command.
const TIMERS: [c_int; 3] = [libc::SIGALRM, libc::SIGVTALRM, libc::SIGPROF];

/// How far apart the two copies of one signal may come.
const ECHO_TIME: Duration = Duration::from_millis(500);

static COMMAND: AtomicI32 = AtomicI32::new(0);
static SUSPENDED: AtomicBool = AtomicBool::new(false);
static ASKED_TO_SUSPEND: AtomicBool = AtomicBool::new(false);

/// This has a bit for each signal that is still to be passed on, because there was no command yet.
static WAITING: AtomicU64 = AtomicU64::new(0);

/// For each signal, who last sent it to the harness.
static SENDERS: [AtomicI32; 65] = [const { AtomicI32::new(-1) }; _];

/// How many runs use our handlers, and the host's that they replaced.
static REPLACED: Mutex<(usize, Vec<(c_int, libc::sigaction)>)> = Mutex::new((0, Vec::new()));

fn relayed() -> impl Iterator<Item = c_int> {
    let named = ENDING
        .into_iter()
        .chain(SUSPENDING)
        .chain(HARMLESS)
        .chain(TIMERS);
    named.chain(libc::SIGRTMIN()..=libc::SIGRTMAX())
}

/// Our signal handlers stay installed until this is dropped. The thread that waits for the run must
/// drop it: only then has it taken the Ctrl-C that ended the command.
pub struct Handlers {
    blocked_before: libc::sigset_t,
}

impl Handlers {
    pub fn install() -> Self {
        let (users, replaced) = &mut *REPLACED.lock().unwrap_or_else(PoisonError::into_inner);
        *users += 1;
        // SAFETY: zeros are a valid `sigaction` and an empty set, and the handler is
        // async-signal-safe.
        unsafe {
            let (mut ours, mut old): (libc::sigaction, libc::sigaction) = mem::zeroed();
            let (mut handled, mut blocked_before) = mem::zeroed();
            ours.sa_sigaction = pass_on as *const () as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            for signal in relayed() {
                libc::sigaddset(&mut handled, signal);
                if *users == 1 && libc::sigaction(signal, &ours, &mut old) == 0 {
                    // What `nohup` ignores, the command must inherit as ignored.
                    if old.sa_sigaction == libc::SIG_IGN {
                        libc::sigaction(signal, &old, ptr::null_mut());
                    }
                    replaced.push((signal, old));
                }
            }
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &handled, &mut blocked_before);
            Self { blocked_before }
        }
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        // SAFETY: this is the mask that was there before.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.blocked_before, ptr::null_mut()) };
        let (users, replaced) = &mut *REPLACED.lock().unwrap_or_else(PoisonError::into_inner);
        *users -= 1;
        if *users == 0 {
            for (signal, old) in replaced.drain(..) {
                // SAFETY: this is the action that was there before.
                unsafe { libc::sigaction(signal, &old, ptr::null_mut()) };
            }
            WAITING.store(0, SeqCst);
        }
    }
}

/// The [`Handlers`] send signals to this command until this is dropped.
pub struct Relay {
    command: Pid,
    /// For each signal, from whom and when the command last took it.
    taken: HashMap<c_int, (Pid, Instant)>,
}

impl Relay {
    /// Returns `None` if another run has the signals.
    pub fn to(command: Pid) -> Option<Self> {
        COMMAND
            .compare_exchange(0, command.0, SeqCst, SeqCst)
            .ok()?;
        pass_on_waiting();
        let taken = HashMap::new();
        Some(Self { command, taken })
    }

    /// Notes that a process is about to take a signal, and returns whether it should.
    pub fn admit(&mut self, process: Pid, signal: Signal) -> bool {
        if process != self.command {
            return true;
        }
        SUSPENDED.store(false, SeqCst);
        !self.is_echo(signal)
    }

    /// A signal to a whole group or job reaches the command both directly and through the harness.
    fn is_echo(&mut self, signal: Signal) -> bool {
        let Some(sender) = signal.sender else {
            return false;
        };
        let harness = Pid(process::id() as i32);
        let origin = Pid(SENDERS[signal.number as usize].load(SeqCst));
        let is_echo = self
            .taken
            .remove(&signal.number)
            .is_some_and(|(earlier, at)| {
                [(origin, harness), (harness, origin)].contains(&(earlier, sender))
                    && at.elapsed() < ECHO_TIME
            });
        if !is_echo {
            self.taken.insert(signal.number, (sender, Instant::now()));
        }
        is_echo
    }

    /// The command has been suspended. If the harness was asked to be too, it now is, so that
    /// the user's shell gets the terminal back. Otherwise it stays awake, for whoever stopped the
    /// command may continue it alone.
    pub fn follow_suspension(&self) {
        SUSPENDED.store(true, SeqCst);
        suspend_if_due();
    }
}

fn suspend_if_due() {
    if SUSPENDED.load(SeqCst) && ASKED_TO_SUSPEND.swap(false, SeqCst) {
        SUSPENDED.store(false, SeqCst);
        // SAFETY: no pointer is involved. The second call is reached once we are continued.
        unsafe {
            libc::raise(libc::SIGSTOP);
            if let command @ 1.. = COMMAND.load(SeqCst) {
                libc::kill(command, SIGCONT);
            }
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        COMMAND.store(0, SeqCst);
        SUSPENDED.store(false, SeqCst);
    }
}

extern "C" fn pass_on(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    if SUSPENDING.contains(&signal) || signal == SIGCONT {
        ASKED_TO_SUSPEND.store(signal != SIGCONT, SeqCst);
    }
    let command = COMMAND.load(SeqCst);
    // SAFETY: the kernel passes a valid `info`, and these calls are async-signal-safe.
    unsafe {
        let errno = *libc::__errno_location();
        let sender = (*info).si_pid();
        let for_us_alone = match (*info).si_code {
            // A hang-up goes to the session's leader only.
            libc::SI_KERNEL if signal == SIGHUP => libc::getsid(0) == libc::getpid(),
            libc::SI_KERNEL => TIMERS.contains(&signal),
            _ => sender != command,
        };
        if command == 0 || for_us_alone {
            SENDERS[signal as usize].store(sender, SeqCst);
            WAITING.fetch_or(1 << (signal - 1), SeqCst);
            pass_on_waiting();
        }
        suspend_if_due();
        *libc::__errno_location() = errno;
    }
}

fn pass_on_waiting() {
    if let command @ 1.. = COMMAND.load(SeqCst) {
        let waiting = WAITING.swap(0, SeqCst);
        for signal in (1..=64).filter(|signal| waiting & 1 << (signal - 1) != 0) {
            // SAFETY: no pointer is involved.
            unsafe { libc::kill(command, signal) };
        }
    }
}
