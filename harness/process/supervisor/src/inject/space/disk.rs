//! The file system that is short of room, and how much of a write it takes.

use std::fs::Metadata;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::ledger::{FileId, Ledger};
use super::mappings::Mappings;
use crate::calls::{Call, Location, canonical};
use crate::fault_handle::FaultHandle;
use crate::inject::PAGE;

pub struct Disk {
    pub(super) path: PathBuf,
    pub(super) errno: i32,
    /// The size of a tmpfs, which counts in pages and gives one to a read of a mapped hole too.
    pub(super) tmpfs: Option<u64>,
    pub(super) ledger: Ledger,
    pub(super) mappings: Mappings,
}

/// What becomes of a write.
pub enum Admitted {
    Whole,
    Part(u64),
    Nothing,
}

impl Disk {
    pub fn new(path: &Path, free: u64, errno: i32) -> Self {
        Self {
            path: canonical(path),
            errno,
            tmpfs: None,
            ledger: Ledger::new(free, 1),
            mappings: Mappings::default(),
        }
    }

    pub fn shared_memory(size: u64) -> Self {
        let size = size.next_multiple_of(PAGE);
        Self {
            tmpfs: Some(size),
            ledger: Ledger::new(size, PAGE),
            ..Self::new(Path::new("/dev/shm"), size, libc::ENOSPC)
        }
    }

    /// The file's metadata, if it is an ordinary file on this disk.
    pub(super) fn file<'a>(&self, file: &'a Location) -> Option<&'a Metadata> {
        (file.is_within(&self.path) && file.is_file()).then(|| file.metadata())?
    }

    /// Whether a mapping with this protection can fill a hole.
    pub(super) fn takes_room(&self, access: i32) -> bool {
        access & libc::PROT_WRITE != 0 || self.tmpfs.is_some() && access != libc::PROT_NONE
    }

    /// Whether a process could fill a hole in this part of a file without meeting a fence.
    pub(super) fn has_open_holes(&mut self, file: FileId, offsets: Range<u64>) -> bool {
        let open = self.mappings.open_parts(file);
        let mut parts = open.map(|it| it.start.max(offsets.start)..it.end.min(offsets.end));
        parts.any(|part| self.ledger.holes(file, part) > 0)
    }

    /// Returns the free bytes, with those of deleted files that are no longer in use.
    pub(super) fn free(&mut self, fault: &FaultHandle<'_, '_>) -> u64 {
        self.ledger.reclaim(&fault.run.tree, self.mappings.files());
        self.ledger.free()
    }

    /// Charges a write. `shorten` says how much the call can store of the bytes that would fit.
    pub(super) fn admit(
        &mut self,
        (call, target): (&Call<'_>, &Location),
        range: Range<u64>,
        shorten: impl Fn(u64) -> u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Admitted {
        let Some(file) = self.file(target).map(|file| self.ledger.meet(file)) else {
            return Admitted::Whole;
        };
        self.charge(call, (file, &target.path), range, shorten, fault)
    }

    pub(super) fn charge(
        &mut self,
        call: &Call<'_>,
        (file, path): (FileId, &Path),
        range: Range<u64>,
        shorten: impl Fn(u64) -> u64,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Admitted {
        let (pid, length) = (call.thread.pid(), range.end - range.start);
        if !fault.is_open(pid) {
            self.ledger.note(file, range);
            return Admitted::Whole;
        }
        if self.ledger.affordable(file, range.clone()) < length {
            self.free(fault);
        }
        let fits = self.ledger.affordable(file, range.clone());
        if fits < length {
            let (name, object) = (call.number.name(), path.display());
            let part = shorten(fits);
            // A short write does not count towards `times`, or the error itself might never come.
            let is_short = part > 0 && fault.is_due(pid);
            if is_short && fault.hits(call.thread, name, &object) {
                self.ledger.store(file, range.start..range.start + part);
                return Admitted::Part(part);
            } else if !is_short && fault.strikes(call.thread, name, &object) {
                return Admitted::Nothing;
            }
        }
        self.ledger.store(file, range);
        Admitted::Whole
    }
}
