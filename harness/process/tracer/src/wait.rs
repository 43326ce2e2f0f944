//! Process ids, and wait statuses decoded once.

use std::{fmt, io};

/// A process or a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(pub i32);

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Pid {
    /// The process group that the process is in.
    pub fn group(self) -> Option<Self> {
        // SAFETY: no pointer is involved.
        let group = unsafe { libc::getpgid(self.0) };
        (group > 0).then_some(Self(group))
    }

    /// The process must be a child or tracee that is not yet reaped, so that its id is still its
    /// own.
    pub(crate) fn signal(self, signal: i32) {
        // SAFETY: no pointer is involved.
        unsafe { libc::kill(self.0, signal) };
    }
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(i32),
    Signalled(i32),
}

impl Status {
    pub(crate) fn decode(status: i32) -> Self {
        if libc::WIFSIGNALED(status) {
            Self::Signalled(libc::WTERMSIG(status))
        } else {
            Self::Exited(libc::WEXITSTATUS(status))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Ended(Status),
    CallEntry,
    CallExit,
    Forked,
    Executed,
    Exiting,
    Signal(i32),
    /// Job control has stopped the thread.
    Suspended,
    /// The thread is new, was continued, or was interrupted by the tracer.
    Paused,
}

impl Change {
    fn decode(status: i32) -> Self {
        if !libc::WIFSTOPPED(status) {
            return Self::Ended(Status::decode(status));
        }
        match (status >> 16, libc::WSTOPSIG(status)) {
            (libc::PTRACE_EVENT_SECCOMP, _) => Self::CallEntry,
            (libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK | libc::PTRACE_EVENT_CLONE, _) => {
                Self::Forked
            }
            (libc::PTRACE_EVENT_EXEC, _) => Self::Executed,
            (libc::PTRACE_EVENT_EXIT, _) => Self::Exiting,
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Self::Paused,
            (libc::PTRACE_EVENT_STOP, _) => Self::Suspended,
            (_, signal) if signal == libc::SIGTRAP | 0x80 => Self::CallExit,
            (_, signal) => Self::Signal(signal),
        }
    }
}

/// Waits for a child or tracee of this thread alone. `None` if there is none, or with
/// `WNOHANG`, none that changed.
pub(crate) fn wait(which: Option<Pid>, flags: i32) -> Option<(Pid, Change)> {
    let which = which.map_or(-1, |pid| pid.0);
    let flags = flags | libc::__WALL | libc::__WNOTHREAD;
    let mut status = 0;
    loop {
        // SAFETY: `status` is live.
        match unsafe { libc::waitpid(which, &raw mut status, flags) } {
            pid @ 1.. => return Some((Pid(pid), Change::decode(status))),
            -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
            _ => return None,
        }
    }
}
