//! A slow or stuck mount.
//!
//! Models a wait before each call on a file at or below the path, by path or by descriptor.
//! Other threads go on. As on a hard NFS mount, only a signal that ends the process cuts the
//! wait short.
//!
//! Does not model bandwidth, caches, or the page faults of a mapped file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use shakedown_tracer::Trap;

use super::{Action, Injector};
use crate::calls::{Call, canonical, traps_for};
use crate::fault_handle::FaultHandle;

pub struct Delay {
    mount: PathBuf,
    delay: Duration,
}

impl Delay {
    pub fn new(path: &Path, delay: Option<Duration>) -> Self {
        Self {
            mount: canonical(path),
            delay: delay.unwrap_or(Duration::MAX),
        }
    }
}

impl Injector for Delay {
    fn traps(&self) -> Vec<Trap> {
        traps_for(|_| true)
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let targets = fault.is_open(call.thread.pid()).then(|| call.targets())?;
        let target = targets
            .iter()
            .find(|target| target.depends_on(&self.mount))?;
        let struck = fault.strikes(call.thread, call.number.name(), target.path.display());
        struck.then_some(Action::Delay(self.delay))
    }
}
