//! The injector that charges each write to the ledger, and refuses what does not fit.

use std::collections::HashMap;
use std::fs::Metadata;
use std::mem::offset_of;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use shakedown_tracer::{Exit, Pid, Trap, sys};

use super::ledger::Ledger;
use super::store::Store;
use crate::calls::{Call, Operation, Target, canonical, opens_with, traps_for};
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, Injector};
use crate::overlay::Layer;

pub struct LimitSpace {
    disk: PathBuf,
    errno: i32,
    ledger: Ledger,
    /// For each thread, what its call in progress does if it succeeds.
    pending: HashMap<Pid, Change>,
}

enum Change {
    Truncate(Metadata, u64),
    Delete(Metadata),
    TellFreeSpace,
}

impl LimitSpace {
    pub fn new(path: &Path, free: u64, errno: i32) -> Self {
        Self {
            disk: canonical(path),
            errno,
            ledger: Ledger::new(free),
            pending: HashMap::new(),
        }
    }

    fn file<'a>(&self, target: Option<&'a Target>) -> Option<&'a Metadata> {
        target
            .filter(|it| it.is_within(&self.disk) && it.is_file())?
            .metadata()
    }

    fn on_store(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let (file, store) = (self.file(call.target())?, Store::of(call)?);
        let start = store.offset.unwrap_or_else(|| self.ledger.end_of(file));
        let range = start..start.saturating_add(store.length);
        if self.ledger.affordable(file, range.clone()) < store.length {
            self.ledger.reclaim(&fault.run.tree);
        }
        let fits = self.ledger.affordable(file, range.clone());
        let (name, object) = (call.number.name(), call.target()?.path.display());
        if fits < store.length {
            match store
                .shortened(fits)
                .filter(|_| fault.is_due(call.thread.pid()))
            {
                // A short write does not count towards `times`, or the error itself might never
                // come.
                Some(edits) if fault.hits(call.thread, name, &object) => {
                    self.ledger.store(file, start..start + fits);
                    return Some(Action::Edit(edits));
                }
                None if fault.strikes(call.thread, name, &object) => {
                    return Some(Action::Fail(self.errno));
                }
                _ => {}
            }
        }
        self.ledger.store(file, range);
        None
    }

    fn change(&self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Change> {
        let is_original = || (call.targets().last()).is_some_and(|it| it.layer == Layer::Original);
        match call.operation()? {
            // A file of the user's frees no room, or an earlier run's results would make room for
            // this one's.
            Operation::Open | Operation::Truncate | Operation::Remove | Operation::Rename
                if is_original() =>
            {
                None
            }
            Operation::Open if call.open_flags() & libc::O_TRUNC != 0 => {
                Some(Change::Truncate(self.file(call.target())?.clone(), 0))
            }
            Operation::Truncate => Some(Change::Truncate(
                self.file(call.target())?.clone(),
                *sys::Truncate::of(call)?.length,
            )),
            Operation::Remove | Operation::Rename if !exchanges(call) => {
                let file = self.file(call.targets().last())?;
                (file.nlink() == 1).then(|| Change::Delete(file.clone()))
            }
            // A quota does not show in the file system's figures.
            Operation::InspectFileSystem if self.errno != libc::EDQUOT => {
                let target = call.target().filter(|it| it.is_within(&self.disk))?;
                target.metadata()?;
                let told =
                    fault.answers(call.thread.pid(), call.number.name(), target.path.display());
                told.then_some(Change::TellFreeSpace)
            }
            _ => None,
        }
    }

    fn tell_free_space(&self, exit: &Exit) -> Option<()> {
        let buffer = *sys::StatFileSystem::of(exit.call())?.buffer;
        let field = |offset: usize| buffer + offset as u64;
        let [block] = exit
            .read_words(field(offset_of!(libc::statfs64, f_bsize)))
            .ok()?;
        for offset in [
            offset_of!(libc::statfs64, f_bfree),
            offset_of!(libc::statfs64, f_bavail),
        ] {
            let [real] = exit.read_words(field(offset)).ok()?;
            let free = real.min(self.ledger.free() / block.max(1));
            exit.write(field(offset), &free.to_ne_bytes()).ok()?;
        }
        Some(())
    }
}

impl Injector for LimitSpace {
    fn traps(&self) -> Vec<Trap> {
        use Operation::{InspectFileSystem, Remove, Rename, Truncate, Write};
        let mut traps =
            traps_for(|it| matches!(it, Write | Truncate | Remove | Rename | InspectFileSystem));
        traps.extend(opens_with(libc::O_TRUNC));
        traps
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if !fault.is_open(call.thread.pid()) {
            return None;
        }
        if call.operation()? == Operation::Write {
            return self.on_store(call, fault);
        }
        let change = self.change(call, fault)?;
        self.pending.insert(call.thread.tid(), change);
        Some(Action::Watch)
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {
        match self
            .pending
            .remove(&exit.tid())
            .filter(|_| exit.result().is_ok())
        {
            Some(Change::Truncate(file, size)) => self.ledger.truncate(&file, size),
            Some(Change::Delete(file)) => self.ledger.delete(&file),
            Some(Change::TellFreeSpace) => {
                self.ledger.reclaim(&fault.run.tree);
                // The kernel has just written there, so this fails only if the thread has died.
                self.tell_free_space(exit);
            }
            None => {}
        }
    }
}

fn exchanges(call: &Call<'_>) -> bool {
    sys::Rename::of(call).is_some_and(|it| *it.flags & libc::RENAME_EXCHANGE as i32 != 0)
}
