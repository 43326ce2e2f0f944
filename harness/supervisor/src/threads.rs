//! Which thread traces. A tracer takes every child of its thread for one of the tree.

use std::{panic, process, thread};

use nix::errno::Errno;
use nix::sys::prctl::get_child_subreaper;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::wait::{Id, WaitPidFlag as Flag, waitid};

use crate::Error;

/// Whether this thread has no child, and can be given no orphan.
pub fn can_trace_here() -> bool {
    let just_look = Flag::WEXITED | Flag::WNOHANG | Flag::WNOWAIT;
    let own_children = Flag::__WALL | Flag::__WNOTHREAD;
    waitid(Id::All, just_look | own_children) == Err(Errno::ECHILD)
        && process::id() != 1
        && get_child_subreaper() == Ok(false)
}

/// Traces on a new thread, while this one takes the signals and does `meanwhile`.
pub fn apart<T: Send, U>(
    trace: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce() -> U,
) -> Result<(T, U), Error> {
    let trace = || {
        let mut blocked = SigSet::all();
        // Each stop sends this. Unblocked it is dropped at once; blocked it wakes another thread.
        blocked.remove(Signal::SIGCHLD);
        let _ = blocked.thread_set_mask();
        trace()
    };
    thread::scope(|scope| {
        let tracer = thread::Builder::new()
            .name("tracer".into())
            .spawn_scoped(scope, trace)?;
        let other = meanwhile();
        let traced = tracer
            .join()
            .unwrap_or_else(|cause| panic::resume_unwind(cause));
        Ok((traced, other))
    })
}
