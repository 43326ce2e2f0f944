//! Counts the free bytes of the disk, and the bytes that each file takes.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;

use shakedown_tracer::procfs;

use super::extents::Extents;
use crate::tree::Tree;

/// A device and an inode.
type FileId = (u64, u64);

fn id_of(file: &Metadata) -> FileId {
    (file.dev(), file.ino())
}

pub struct Ledger {
    free: u64,
    files: HashMap<FileId, Extents>,
    /// Files with no name left, whose room returns when they are closed.
    deleted: HashSet<FileId>,
}

impl Ledger {
    pub fn new(free: u64) -> Self {
        Self {
            free,
            files: HashMap::new(),
            deleted: HashSet::new(),
        }
    }

    pub fn free(&self) -> u64 {
        self.free
    }

    /// Where an append goes, also after others that are still under way.
    pub fn end_of(&mut self, file: &Metadata) -> u64 {
        self.extents(file).end().max(file.len())
    }

    pub fn affordable(&mut self, file: &Metadata, range: Range<u64>) -> u64 {
        self.extents(file);
        self.files[&id_of(file)].affordable(range, self.free)
    }

    pub fn store(&mut self, file: &Metadata, range: Range<u64>) {
        let new = self.extents(file).add(range);
        self.free = self.free.saturating_sub(new);
    }

    /// `file` must be the metadata from before the truncation.
    pub fn truncate(&mut self, file: &Metadata, size: u64) {
        let freed = self.extents(file).truncate(size);
        self.free = self.free.saturating_add(freed);
    }

    /// `file` must be the metadata from before the deletion.
    pub fn delete(&mut self, file: &Metadata) {
        self.extents(file);
        self.deleted.insert(id_of(file));
    }

    /// Takes back the room of deleted files that no process has open.
    pub fn reclaim(&mut self, tree: &Tree) {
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
            .map_or(0, |mut extents| extents.truncate(0));
        self.free = self.free.saturating_add(freed);
    }

    /// A file that is met for the first time is taken to have no holes, unless it is all hole.
    fn extents(&mut self, file: &Metadata) -> &mut Extents {
        let id = id_of(file);
        if file.nlink() == 0 {
            self.deleted.insert(id);
        } else if self.deleted.remove(&id) {
            // A new file has been given a deleted one's number.
            self.release(id);
        }
        self.files.entry(id).or_insert_with(|| {
            let mut extents = Extents::default();
            extents.add(0..if file.blocks() == 0 { 0 } else { file.len() });
            extents
        })
    }
}
