//! What every call passes through, and the thread's last error.

use std::cell::Cell;
use std::panic;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::purpose::carries_work;
use shakedown_cuda::report::{cannot_run, lacks_call};
use shakedown_cuda::{Result, Status};

use crate::session;

thread_local! {
    static PER_THREAD: Cell<bool> = const { Cell::new(false) };
    pub static LAST_ERROR: Cell<Status> = const { Cell::new(Status::SUCCESS) };
}

/// A panic is reported and ends the process. To catch it would also catch the unwinding of a
/// cancelled thread, which glibc answers with an abort.
pub fn enter(name: &str, per_thread: bool, call: impl FnOnce() -> Result) -> Status {
    static REPORTS_PANICS: Once = Once::new();
    REPORTS_PANICS.call_once(|| {
        panic::set_hook(Box::new(|panic| {
            cannot_run(format!("a bug in the virtual GPU's runtime: {panic}"));
        }));
    });
    PER_THREAD.set(per_thread);
    let status = Status::of(start_for(name).and_then(|()| call()));
    if status != Status::SUCCESS && status != Status::NOT_READY {
        LAST_ERROR.set(status);
        // Without a device, such work fails here, and the driver never hears of it.
        if carries_work(name) {
            shakedown_wire::tally().failed.fetch_add(1, Relaxed);
        }
    }
    status
}

/// A runtime that cannot start says so before it looks at any argument. The versions and the
/// calls of nvcc's generated code need no driver.
fn start_for(name: &str) -> Result {
    match name {
        "cudaRuntimeGetVersion" | "cudaDriverGetVersion" => Ok(()),
        _ if name.starts_with("__") => Ok(()),
        _ => session::start(),
    }
}

/// Whether, in this call, the null stream is the thread's own.
pub fn per_thread() -> bool {
    PER_THREAD.get()
}

pub fn missing(symbol: &str) -> Status {
    enter(symbol, false, || Err(lacks_call("runtime", symbol)))
}
