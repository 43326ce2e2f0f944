//! Counts the free bytes of the disk, and the bytes that each file takes.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;

use shakedown_tracer::procfs;

use super::extents::Extents;
use crate::inject::PAGE;
use crate::tree::Tree;

/// A device and an inode.
pub type FileId = (u64, u64);

fn id_of(file: &Metadata) -> FileId {
    (file.dev(), file.ino())
}

pub struct Ledger {
    free: u64,
    /// Room is given out in multiples of this many bytes.
    block: u64,
    files: HashMap<FileId, Extents>,
    /// Files with no name left, whose room returns when they are closed.
    deleted: HashSet<FileId>,
}

impl Ledger {
    pub fn new(free: u64, block: u64) -> Self {
        Self {
            free,
            block,
            files: HashMap::new(),
            deleted: HashSet::new(),
        }
    }

    pub fn free(&self) -> u64 {
        self.free
    }

    /// Where an append goes, also after others that are still under way.
    pub fn end_of(&mut self, file: &Metadata) -> u64 {
        let id = self.meet(file);
        let last_block = self.extents(id).end().saturating_sub(self.block - 1);
        last_block.max(file.len())
    }

    pub fn affordable(&mut self, file: FileId, range: Range<u64>) -> u64 {
        let (blocks, free) = (self.blocks(&range), self.free);
        let end = blocks.start + self.extents(file).affordable(blocks.clone(), free);
        end.min(range.end).saturating_sub(range.start)
    }

    /// The bytes of those pages in `range` that hold no data at all.
    pub fn holes(&mut self, file: FileId, range: Range<u64>) -> u64 {
        let (mut holes, mut at) = (0, range.start);
        for part in self.extents(file).within(range.clone()) {
            holes += part.start.saturating_sub(at) / PAGE * PAGE;
            at = part.end.next_multiple_of(PAGE);
        }
        holes + range.end.saturating_sub(at)
    }

    pub fn store(&mut self, file: FileId, range: Range<u64>) {
        let new = self.note(file, range);
        self.free = self.free.saturating_sub(new);
    }

    /// Follows a write that the fault does not charge for, and returns how many bytes are new.
    pub fn note(&mut self, file: FileId, range: Range<u64>) -> u64 {
        let blocks = self.blocks(&range);
        self.extents(file).add(blocks)
    }

    /// Frees the whole blocks in `range`.
    pub fn discard(&mut self, file: FileId, range: Range<u64>) {
        let start = self.blocks(&(0..range.start)).end;
        let end = range.end / self.block * self.block;
        let freed = self.extents(file).remove(start..end);
        self.free = self.free.saturating_add(freed);
    }

    /// `file` must be the metadata from before the deletion.
    pub fn delete(&mut self, file: &Metadata) {
        let id = self.meet(file);
        self.deleted.insert(id);
    }

    /// Takes back the room of deleted files that no process has open, and that are not `mapped`.
    pub fn reclaim(&mut self, tree: &Tree, mapped: impl Iterator<Item = FileId>) {
        if self.deleted.is_empty() {
            return;
        }
        let folders = tree
            .living()
            .flat_map(|it| fs::read_dir(procfs::path(it.pid, "fd")));
        let open = folders
            .flatten()
            .flatten()
            .flat_map(|link| fs::metadata(link.path()));
        let open: HashSet<_> = open
            .filter(|it| it.nlink() == 0)
            .map(|it| id_of(&it))
            .chain(mapped)
            .collect();
        let closed: Vec<_> = self.deleted.extract_if(|id| !open.contains(id)).collect();
        for id in closed {
            self.release(id);
        }
    }

    fn release(&mut self, id: FileId) {
        let freed = self
            .files
            .remove(&id)
            .map_or(0, |mut extents| extents.remove(0..u64::MAX));
        self.free = self.free.saturating_add(freed);
    }

    /// A file that is met for the first time is taken to have no holes, unless it is all hole.
    pub fn meet(&mut self, file: &Metadata) -> FileId {
        let id = id_of(file);
        if file.nlink() == 0 {
            self.deleted.insert(id);
        } else if self.deleted.remove(&id) {
            // A new file has been given a deleted one's number.
            self.release(id);
        }
        if !self.files.contains_key(&id) {
            self.note(id, 0..if file.blocks() == 0 { 0 } else { file.len() });
        }
        id
    }

    fn extents(&mut self, file: FileId) -> &mut Extents {
        self.files.entry(file).or_default()
    }

    fn blocks(&self, range: &Range<u64>) -> Range<u64> {
        let end = range.end.checked_next_multiple_of(self.block);
        range.start / self.block * self.block..end.unwrap_or(u64::MAX)
    }
}
