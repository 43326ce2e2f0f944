//! Whether a change would be allowed on the real file. A copy is the user's own, on a writable
//! disk, so the kernel would allow too much. Each check gives the errno of its refusal.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::{ENOENT, EPERM, EROFS};
use nix::unistd::{AccessFlags, access, geteuid};
use shakedown_tracer::{Remote, Sysno, sys};

use super::store::parent;
use super::{Layer, Overlay};
use crate::calls::{Call, Location};

pub fn owns(file: &Metadata) -> bool {
    geteuid().is_root() || file.uid() == geteuid().as_raw()
}

impl Overlay {
    /// The file whose mode counts. Its owner may have changed that of a folder's copy.
    pub(super) fn holder_of_attributes(&self, it: &Location) -> PathBuf {
        let is_ours = it.layer == Layer::Merged
            && it.metadata().is_some_and(owns)
            && writes(&it.path) != Err(EROFS);
        match self.store_for(&it.path) {
            Some(store) if is_ours => store.place_of(&it.path),
            _ => it.stored.clone(),
        }
    }

    pub(super) fn may_write(&self, it: &Location) -> Result<(), i32> {
        writes(&self.holder_of_attributes(it))
    }

    /// Checks that `entry` may be added to its folder, replaced or removed.
    pub(super) fn may_change_entry(&self, entry: &Location) -> Result<(), i32> {
        let folder = self.find(parent(&entry.path));
        let holder = folder.metadata().ok_or(ENOENT)?;
        self.may_write(&folder)?;
        let is_sticky = holder.mode() & libc::S_ISVTX != 0 && !owns(holder);
        match entry.metadata() {
            Some(file) if is_sticky && !owns(file) => Err(EPERM),
            _ => Ok(()),
        }
    }

    /// Checks that the file's mode, owner, times or attributes may be changed.
    pub(super) fn may_modify(&self, call: &Call<'_>, it: &Location) -> Result<(), i32> {
        use Sysno::*;
        let needs_owner = match call.number {
            chmod | fchmod | fchmodat | fchmodat2 | chown | fchown | lchown | fchownat => true,
            // Whoever may write may set the times to now.
            _ => sys::SetTimes::of(call).is_some_and(|it| *it.times != Remote(0)),
        };
        let file = it.metadata().ok_or(ENOENT)?;
        match self.may_write(it) {
            Err(EROFS) if !file.is_symlink() => Err(EROFS),
            _ if owns(file) => Ok(()),
            _ if needs_owner => Err(EPERM),
            allowed => allowed,
        }
    }
}

fn writes(path: &Path) -> Result<(), i32> {
    access(path, AccessFlags::W_OK).map_err(|errno| errno as i32)
}
