//! Ends a blocking `waitpid` at a deadline or an interrupt.
//!
//! The usual way, a signal, needs a handler, and the host's handlers are not ours to set. So
//! the alarm is a child process that exits when the time has come.

use std::ffi::c_int;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst, fence};
use std::time::{Duration, Instant};

use syscalls::Sysno;

use crate::Pid;
use crate::cloned_child::{ClonedChild, Task, die_with, raw};
use crate::wait::wait;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// An event that stays readable once [`interrupt`] has been called.
static INTERRUPTION: OnceLock<OwnedFd> = OnceLock::new();

/// Makes every tracer of this process, now and later, fail with
/// [`Error::Interrupted`](crate::Error::Interrupted). It may be called from a signal handler.
pub fn interrupt() {
    INTERRUPTED.store(true, SeqCst);
    fence(SeqCst);
    if let Some(event) = INTERRUPTION.get() {
        let one = 1_u64;
        let request = [event.as_raw_fd() as usize, &raw const one as usize, 8];
        // SAFETY: the pointer is to 8 live bytes.
        let _ = unsafe { raw(Sysno::write, request) };
    }
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

pub struct Alarm {
    sleeper: ClonedChild<Sleeper>,
    asleep: Option<Pid>,
    deadline: Option<Instant>,
}

struct Sleeper {
    parent: u32,
    timer: OwnedFd,
    interruption: RawFd,
}

impl Task for Sleeper {
    fn run(&self) -> c_int {
        let watch = |fd| libc::pollfd {
            fd,
            events: libc::POLLIN,
            revents: 0,
        };
        let mut watched = [watch(self.timer.as_raw_fd()), watch(self.interruption)];
        if die_with(self.parent) {
            // SAFETY: the pointer is to two live entries.
            let _ = unsafe { raw(Sysno::ppoll, [watched.as_mut_ptr() as usize, 2]) };
        }
        0
    }
}

impl Alarm {
    pub fn new() -> io::Result<Self> {
        // SAFETY: each call returns a new descriptor or -1.
        let (timer, interruption) = unsafe {
            let timer = own(libc::timerfd_create(
                libc::CLOCK_MONOTONIC,
                libc::TFD_CLOEXEC,
            ))?;
            (timer, own(libc::eventfd(0, libc::EFD_CLOEXEC))?)
        };
        let interruption = INTERRUPTION.get_or_init(|| interruption).as_raw_fd();
        fence(SeqCst);
        let sleeper = Sleeper {
            parent: std::process::id(),
            timer,
            interruption,
        };
        Ok(Self {
            sleeper: ClonedChild::new(sleeper),
            asleep: None,
            deadline: None,
        })
    }

    pub fn arm(&mut self, deadline: Option<Instant>) -> io::Result<()> {
        if deadline != self.deadline {
            self.deadline = deadline;
            self.set_timer()?;
        }
        if self.asleep.is_none() {
            // The sleeper has no exit signal, so the host's own `wait` never sees it.
            // SAFETY: the last sleeper has been reaped, and `disarm` reaps this one.
            self.asleep = Some(unsafe { self.sleeper.start(libc::CLONE_FILES) }?);
        }
        Ok(())
    }

    fn set_timer(&self) -> io::Result<()> {
        // Zero stops the timer, so a deadline that has passed is a nanosecond away.
        let left = self.deadline.map_or(Duration::ZERO, |deadline| {
            let left = deadline.saturating_duration_since(Instant::now());
            left.max(Duration::from_nanos(1))
        });
        let time = |span: Duration| libc::timespec {
            tv_sec: span.as_secs() as i64,
            tv_nsec: span.subsec_nanos().into(),
        };
        let setting = libc::itimerspec {
            it_interval: time(Duration::ZERO),
            it_value: time(left),
        };
        let timer = self.sleeper.task().timer.as_raw_fd();
        // SAFETY: the setting is live, and the old one is not asked for.
        match unsafe { libc::timerfd_settime(timer, 0, &setting, std::ptr::null_mut()) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    /// Whether `reaped` was the alarm going off.
    pub fn rang(&mut self, reaped: Pid) -> bool {
        self.asleep.take_if(|sleeper| *sleeper == reaped).is_some()
    }

    pub fn disarm(&mut self) {
        if let Some(sleeper) = self.asleep.take() {
            sleeper.signal(libc::SIGKILL);
            wait(Some(sleeper), 0);
        }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        self.disarm();
    }
}

/// # Safety
/// `fd` must be -1 or a descriptor that nothing else owns.
unsafe fn own(fd: RawFd) -> io::Result<OwnedFd> {
    match fd {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: by the caller's promise.
        _ => Ok(unsafe { OwnedFd::from_raw_fd(fd) }),
    }
}
