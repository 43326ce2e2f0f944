//! The changes that have two ends: renames and hard links.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::{EBUSY, EEXIST, EINVAL, ENOENT, ENOTDIR, ENOTEMPTY, EPERM};
use shakedown_tracer::{procfs, sys};

use super::changes::{Halt, Place, present, reach, refuse};
use super::store::parent;
use super::{Layer, Overlay};
use crate::calls::{Call, Ending, Target};
use crate::tree::Tree;

impl Overlay {
    pub(super) fn rename(
        &self,
        call: &Call<'_>,
        from: &Target,
        to: &Target,
    ) -> Result<Vec<Place>, Halt> {
        let has = |flag| sys::Rename::of(call).is_some_and(|it| *it.flags as u32 & flag != 0);
        let exchanges = has(libc::RENAME_EXCHANGE);
        if from.ending == Ending::Dots || to.ending == Ending::Dots {
            return Err(EBUSY.into());
        }
        let source = present(from)?;
        match to.metadata() {
            None if exchanges => return Err(ENOENT.into()),
            Some(_) if has(libc::RENAME_NOREPLACE) => return Err(EEXIST.into()),
            _ if to.ending == Ending::Slash && !source.is_dir() => return Err(ENOTDIR.into()),
            Some(old) if (old.dev(), old.ino()) == (source.dev(), source.ino()) => {
                return Err(Halt::Done);
            }
            _ if to.is_within(&from.path) => return Err(EINVAL.into()),
            _ if from.is_within(&to.path) => {
                return Err(if exchanges { EINVAL } else { ENOTEMPTY }.into());
            }
            _ => {}
        }
        self.may_change_entry(from)?;
        self.may_change_entry(to)?;
        let is_mismatch = to.metadata().is_some_and(|old| !old.is_dir() && !exchanges);
        if source.is_dir() && !is_mismatch && parent(&from.path) != parent(&to.path) {
            // The folder's `..` changes, so it must be writable.
            self.may_write(from)?;
        }
        if let Some(old) = to.metadata().filter(|_| !exchanges) {
            self.may_go(to, source.is_dir(), old.is_dir())?;
        }
        self.keep_to_one_disk(from, to)?;
        let take_over = |it: &Target| match it.layer {
            Layer::Direct => reach(it),
            _ if self.leads_to_direct(&it.path) => {
                refuse(&it.path, "it holds a folder that the run really writes")
            }
            _ => self.in_store(it, |store| store.take_over(&it.path)),
        };
        // A file that is replaced needs no copy: the new one covers it.
        let is_needed = to.metadata().is_some_and(|old| exchanges || old.is_dir());
        let second = if is_needed {
            take_over(to)
        } else {
            self.add(to)
        }?;
        Ok(vec![take_over(from)?, second])
    }

    pub(super) fn link(&self, from: &Target, to: &Target) -> Result<Vec<Place>, Halt> {
        let source = present(from)?;
        if to.metadata().is_some() {
            return Err(EEXIST.into());
        }
        let second = self.add(to)?;
        if source.is_dir() {
            return Err(EPERM.into());
        }
        self.keep_to_one_disk(from, to)?;
        // Even from the run's own folders, a second name would reach the original.
        Ok(vec![self.copy(from)?, second])
    }

    /// Between a writable path and its neighbour, the store's disk must not bring an `EXDEV`.
    fn keep_to_one_disk(&self, from: &Target, to: &Target) -> Result<(), Halt> {
        let disk = |path: &Path| {
            path.ancestors()
                .find_map(|it| Some(it.metadata().ok()?.dev()))
        };
        let used = |it: &Target| disk(self.store_for(&it.path).map_or(&it.path, |store| store.0));
        if disk(&from.path) != disk(&to.path) || used(from) == used(to) {
            return Ok(());
        }
        let kept = if from.layer == Layer::Direct {
            to
        } else {
            from
        };
        refuse(parent(&kept.path), "its copy is on another file system")
    }
}

/// Whether a process is in an original folder at or below this one, or has one open.
pub fn is_in_use(folder: &Target, tree: &Tree) -> bool {
    let is_folder = folder.metadata().is_some_and(|it| it.is_dir());
    let holds = |link: PathBuf| {
        fs::read_link(&link).is_ok_and(|it| it.starts_with(&folder.path)) && link.is_dir()
    };
    is_folder
        && matches!(folder.layer, Layer::Original | Layer::Merged)
        && tree.living().any(|member| {
            let open = fs::read_dir(procfs::path(member.pid, "fd"));
            let open = open.into_iter().flatten().flatten().map(|link| link.path());
            open.chain([procfs::path(member.pid, "cwd")]).any(holds)
        })
}
