//! File operations with a deadline.
//!
//! A call into a stuck mount never returns and cannot be interrupted, so it is made on a thread
//! that can be left behind.

use std::cell::Cell;
use std::fmt::Display;
use std::io;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use mini_common::{Cannot, Error, Result, guarded};

const STACK_BYTES: usize = 256 << 10;

pub struct Disk {
    seconds: u32,
    stuck: Cell<bool>,
}

impl Disk {
    pub fn new(seconds: u32) -> Self {
        Self {
            seconds,
            stuck: Cell::new(false),
        }
    }

    /// Does `work`. A failure reads "cannot ACTION: …".
    pub fn run<T: Send + 'static>(
        &self,
        action: impl Display,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        if !guarded() {
            return work().cannot(action);
        }
        if !self.stuck.get() {
            let (sender, receiver) = mpsc::channel();
            let worker = thread::Builder::new().stack_size(STACK_BYTES);
            let started = worker.spawn(move || sender.send(work()).is_ok());
            started.cannot(format_args!("start a thread to {action}"))?;
            if let Ok(result) = receiver.recv_timeout(Duration::from_secs(self.seconds.into())) {
                return result.cannot(action);
            }
        }
        self.stuck.set(true);
        Err(Error::new(
            format!(
                "cannot {action}: timed out after {} s; the file system is too slow or stuck",
                self.seconds
            ),
            "write to faster storage, or raise --io-timeout; report a mount that does not answer",
        ))
    }
}
