//! What every call passes through, and the thread's last error.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use shakedown_cuda::report::{contain, lacks};
use shakedown_cuda::{Result, Status};

thread_local! {
    static PER_THREAD: Cell<bool> = const { Cell::new(false) };
    pub static LAST_ERROR: Cell<Status> = const { Cell::new(Status::SUCCESS) };
}

pub fn enter(name: &str, per_thread: bool, call: impl FnOnce() -> Result) -> Status {
    PER_THREAD.set(per_thread);
    let status = contain(call);
    if status != Status::SUCCESS && status != Status::NOT_READY {
        LAST_ERROR.set(status);
        // Without a device, such work fails here, and the driver never hears of it.
        if ["cudaLaunch", "cudaMemcpy", "cudaMemset"]
            .iter()
            .any(|work| name.starts_with(work))
        {
            shakedown_wire::tally().failed.fetch_add(1, Relaxed);
        }
    }
    status
}

/// Whether, in this call, the null stream is the thread's own.
pub fn per_thread() -> bool {
    PER_THREAD.get()
}

pub fn missing(symbol: &str) -> Status {
    enter(symbol, false, || {
        Err(lacks(format!("the runtime call {symbol}")))
    })
}
