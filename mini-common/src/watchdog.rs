//! Ends the process when the GPU stops answering.
//!
//! This is one of two failures that cannot be returned as a value (the other is a refused small
//! allocation): the waiting thread is stuck in the driver, and every destructor would be too.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use crate::allocator::exit_with;
use crate::{Cannot, Error, Result, guarded};

const TICKS_A_SECOND: u32 = 4;

/// Counts entries to and exits from driver calls, so it is odd during one.
#[derive(Debug, Default)]
pub(crate) struct Watchdog(Arc<AtomicU64>);

impl Watchdog {
    pub(crate) fn start(ordinal: usize, seconds: u32) -> Result<Self> {
        let watchdog = Self::default();
        if !guarded() {
            return Ok(watchdog);
        }
        let hung = hung(ordinal, seconds);
        let calls = Arc::downgrade(&watchdog.0);
        let watch = move || {
            // Ticks, not the clock: time that the job spends suspended must not count.
            let (mut last, mut ticks) = (0, 0);
            while let Some(now) = calls.upgrade().map(|calls| calls.load(Relaxed)) {
                ticks = if now == last && now % 2 == 1 {
                    ticks + 1
                } else {
                    0
                };
                last = now;
                if ticks / TICKS_A_SECOND >= seconds {
                    exit_with(format_args!("{hung}"));
                }
                thread::sleep(Duration::from_secs(1) / TICKS_A_SECOND);
            }
        };
        let thread = thread::Builder::new().stack_size(64 << 10);
        thread
            .spawn(watch)
            .cannot("start the GPU watchdog thread")?;
        Ok(watchdog)
    }

    pub(crate) fn during<T>(&self, call: impl FnOnce() -> T) -> T {
        self.0.fetch_add(1, Relaxed);
        let result = call();
        self.0.fetch_add(1, Relaxed);
        result
    }
}

fn hung(ordinal: usize, seconds: u32) -> Error {
    Error::new(
        format!("GPU {ordinal} is hung: its work timed out after {seconds} s with no answer"),
        "run on another node and report this one, or raise --gpu-timeout for a slow kernel",
    )
}

#[test]
fn the_error_gives_the_time_waited() {
    insta::assert_snapshot!(hung(0, 300));
}
