//! The injector that charges each write to the ledger, and refuses what does not fit.

use std::collections::HashMap;
use std::fs::Metadata;
use std::mem::offset_of;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;

use shakedown_tracer::{Exit, Pid, Stopped, Sysno, Trap, sys};

use super::aio::Aio;
use super::disk::{Admitted, Disk};
use super::fences::Fences;
use super::ledger::FileId;
use super::store::Store;
use crate::calls::{Call, Operation, State, Target, opens_with, traps_for};
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, Injector, Mend, PAGE, pages};
use crate::overlay::Layer;

const MAKING_FOLDERS: [Sysno; 2] = [Sysno::mkdir, Sysno::mkdirat];

pub struct LimitSpace {
    disk: Disk,
    fences: Fences,
    aio: Aio,
    /// For each thread, what its call in progress does if it succeeds.
    pending: HashMap<Pid, Change>,
}

enum Change {
    Discard {
        file: FileId,
        range: Range<u64>,
        /// The holes that the call leaves within the file's length.
        holes: Range<u64>,
    },
    Delete(Box<Metadata>),
    TellFreeSpace,
}

impl LimitSpace {
    pub fn new(disk: Disk) -> Self {
        Self {
            disk,
            fences: Fences::default(),
            aio: Aio::default(),
            pending: HashMap::new(),
        }
    }

    fn on_store(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let target = call.target()?;
        let (file, store) = (self.disk.file(target)?, Store::of(call)?);
        let start = (store.offset).unwrap_or_else(|| self.disk.ledger.end_of(file));
        let range = start..start.saturating_add(store.length);
        let shorten = |fits| store.part(fits);
        match self.disk.admit((call, target), range, shorten, fault) {
            Admitted::Whole => None,
            Admitted::Part(length) => Some(Action::Edit(store.shortened(length))),
            Admitted::Nothing => Some(Action::Fail(self.disk.errno)),
        }
    }

    /// A new folder needs a block, except on a tmpfs.
    fn on_folder(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let is_new = |it: &&Target| matches!(it.state, State::Absent);
        let folder = call.target().filter(is_new)?;
        let is_on_disk = folder.is_within(&self.disk.path) && self.disk.tmpfs.is_none();
        let (name, object) = (call.number.name(), folder.path.display());
        (is_on_disk && self.disk.free(fault) == 0 && fault.strikes(call.thread, name, object))
            .then_some(Action::Fail(self.disk.errno))
    }

    fn change(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Change> {
        let is_original = || (call.targets().last()).is_some_and(|it| it.layer == Layer::Original);
        let mut discard = |range: Range<u64>| {
            let file = self.disk.file(call.target()?)?;
            let holes = match range.end {
                u64::MAX => pages(file.len())..range.start,
                end => pages(range.start)..end / PAGE * PAGE,
            };
            let file = self.disk.ledger.meet(file);
            Some(Change::Discard { file, range, holes })
        };
        match call.operation()? {
            // A file of the user's frees no room, or an earlier run's results would make room for
            // this one's.
            Operation::Open | Operation::Truncate | Operation::Remove | Operation::Rename
                if is_original() =>
            {
                None
            }
            Operation::Open if call.open_flags() & libc::O_TRUNC != 0 => discard(0..u64::MAX),
            Operation::Truncate => discard(*sys::Truncate::of(call)?.length..u64::MAX),
            Operation::Write => {
                let punches = |it: &sys::Allocate| *it.mode & libc::FALLOC_FL_PUNCH_HOLE != 0;
                let hole = sys::Allocate::of(call).filter(punches)?;
                discard(*hole.offset..hole.offset.saturating_add(*hole.length))
            }
            Operation::Remove | Operation::Rename if !exchanges(call) => {
                let file = self.disk.file(call.targets().last()?)?;
                (file.nlink() == 1).then(|| Change::Delete(file.clone().into()))
            }
            // A quota does not show in the file system's figures.
            Operation::InspectFileSystem if self.disk.errno != libc::EDQUOT => {
                let target = call.target().filter(|it| it.is_within(&self.disk.path))?;
                target.metadata()?;
                let told =
                    fault.answers(call.thread.pid(), call.number.name(), target.path.display());
                told.then_some(Change::TellFreeSpace)
            }
            _ => None,
        }
    }

    fn tell_free_space(&self, exit: &Exit, free: u64) -> Option<()> {
        let buffer = *sys::StatFileSystem::of(exit.call())?.buffer;
        let field = |offset: usize| buffer + offset as u64;
        let [block] = exit
            .read_words(field(offset_of!(libc::statfs64, f_bsize)))
            .ok()?;
        let size = self.disk.tmpfs.unwrap_or(u64::MAX);
        for (offset, bytes) in [
            (offset_of!(libc::statfs64, f_blocks), size),
            (offset_of!(libc::statfs64, f_bfree), free),
            (offset_of!(libc::statfs64, f_bavail), free),
        ] {
            let [real] = exit.read_words(field(offset)).ok()?;
            let blocks = real.min(bytes / block.max(1));
            exit.write(field(offset), &blocks.to_ne_bytes()).ok()?;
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
        traps.extend(MAKING_FOLDERS.map(Trap::always));
        traps.extend(Fences::traps());
        traps.extend(Aio::traps());
        traps
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if call.number == Sysno::io_uring_setup && fault.is_real() && self.disk.tmpfs.is_none() {
            let what = "the program asked for io_uring, whose writes cannot be given a full disk: \
                        turn its use of io_uring off";
            fault.run.gap(what.into(), false);
        }
        // Files are followed before the fault begins too, so that their holes are known by then.
        let followed = (self.fences.on_call(call, &mut self.disk, fault))
            .or_else(|| self.aio.on_call(call, &mut self.disk, fault))
            .or_else(|| {
                (call.operation()? == Operation::Write).then(|| self.on_store(call, fault))?
            });
        if followed.is_some() || !fault.is_open(call.thread.pid()) {
            return followed;
        } else if MAKING_FOLDERS.contains(&call.number) {
            return self.on_folder(call, fault);
        }
        let change = self.change(call, fault)?;
        self.pending.insert(call.thread.tid(), change);
        Some(Action::Watch)
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {
        self.fences.on_return(exit, &mut self.disk);
        self.aio.on_return(exit, &self.disk);
        match self
            .pending
            .remove(&exit.tid())
            .filter(|_| exit.result().is_ok())
        {
            Some(Change::Discard { file, range, holes }) => {
                self.disk.ledger.discard(file, range);
                if fault.is_real() && self.disk.has_open_holes(file, holes) {
                    let what = "cannot follow stores to a mapped file whose pages have become \
                                holes again";
                    fault.run.gap(what.into(), false);
                }
            }
            Some(Change::Delete(file)) => self.disk.ledger.delete(&file),
            Some(Change::TellFreeSpace) => {
                let free = self.disk.free(fault);
                // The kernel has just written there, so this fails only if the thread has died.
                self.tell_free_space(exit, free);
            }
            None => {}
        }
    }

    fn on_bad_access(
        &mut self,
        thread: &Stopped,
        address: u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Mend> {
        (self.fences).on_bad_access(thread, address, &mut self.disk, fault)
    }

    fn on_fork(&mut self, parent: Pid, child: Pid) {
        self.disk.mappings.fork(parent, child);
    }

    fn forget(&mut self, pid: Pid) {
        self.disk.mappings.forget(pid);
    }
}

fn exchanges(call: &Call<'_>) -> bool {
    sys::Rename::of(call).is_some_and(|it| *it.flags & libc::RENAME_EXCHANGE as i32 != 0)
}
