//! A mount without file locks, such as NFS with no lock daemon.
//!
//! Models `ENOLCK` from `flock` and from `fcntl`'s locks, when one is taken or tested.
//!
//! Does not model Lustre's `ENOSYS`, which a failing system call can give, or a failing unlock.

use std::path::{Path, PathBuf};

use shakedown_tracer::{Trap, sys};

use super::{Action, Injector};
use crate::calls::{Call, Operation, canonical, traps_for};
use crate::fault_handle::FaultHandle;

pub struct NoLocks(PathBuf);

impl NoLocks {
    pub fn new(path: &Path) -> Self {
        Self(canonical(path))
    }
}

impl Injector for NoLocks {
    fn traps(&self) -> Vec<Trap> {
        traps_for(|operation| operation == Operation::Lock)
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if call.operation()? != Operation::Lock || unlocks(call) {
            return None;
        }
        let file = call.target().filter(|file| file.is_within(&self.0))?;
        let struck = fault.strikes(call.thread, call.number.name(), file.path.display());
        struck.then_some(Action::Fail(libc::ENOLCK))
    }
}

fn unlocks(call: &Call<'_>) -> bool {
    if let Some(flock) = sys::Flock::of(call) {
        return *flock.operation & libc::LOCK_UN != 0;
    }
    // `struct flock` begins with the lock's type, a short.
    let lock = sys::Fcntl::of(call).and_then(|it| call.thread.read_words(*it.argument).ok());
    lock.is_some_and(|[start]| i32::from(start as i16) == libc::F_UNLCK)
}
