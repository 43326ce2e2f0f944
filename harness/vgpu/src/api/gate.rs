//! What every call passes through.

use shakedown_cuda::{Result, Status, contain};

use crate::{report, stream};

pub fn enter(_name: &str, per_thread: bool, call: impl FnOnce() -> Result) -> Status {
    stream::default_to_per_thread(per_thread);
    contain(call)
}

pub fn missing(symbol: &str) -> Status {
    contain(|| Err(report::lacks(format!("the driver call {symbol}"))))
}
