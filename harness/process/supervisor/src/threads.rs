//! A tracer takes every child of its thread for one of the tree, so it gets a thread of its own.

use std::{panic, thread};

use nix::sys::signal::{SigSet, Signal};

use crate::Error;

/// Traces on a new thread, while this one takes the signals and does `meanwhile`.
pub fn apart<T: Send, U>(
    trace: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce() -> U,
) -> Result<(T, U), Error> {
    let trace = || {
        let mut blocked = SigSet::all();
        // Each ptrace stop sends `SIGCHLD`. If this thread blocked it, it would wake another.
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
