//! Lets a later start remove the temporary folders of a harness that was killed.
//!
//! A harness holds a lock on each of its folders, and lists it in a register beside it. The kernel
//! drops the lock when the harness dies, so a folder that is listed and not locked is abandoned.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use nix::libc;
use nix::unistd::geteuid;

use crate::removal::{remove, remove_shared_memory};

/// Another harness may remove the empty register just as this one is about to use it.
const ATTEMPTS: usize = 8;

/// A folder that outlives its claim is the user's to keep.
pub struct Claim {
    entry: PathBuf,
    _lock: File,
}

impl Claim {
    /// Claims a new folder. The first claim in a place also clears it of abandoned ones.
    ///
    /// Where there are no locks there is no claim, and so nothing is ever taken for abandoned.
    pub fn on(folder: &Path) -> Option<Self> {
        static CLEARED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
        let parent = folder.parent()?;
        let register = register_in(parent).ok()?;
        let mut cleared = CLEARED.lock().unwrap_or_else(PoisonError::into_inner);
        if cleared.insert(parent.into()) && is_own(&register) {
            for entry in fs::read_dir(&register).into_iter().flatten().flatten() {
                let _ = remove_if_abandoned(&parent.join(entry.file_name()), &entry.path());
            }
        }
        drop(cleared);

        let (lock, inode) = lock(folder).ok()?;
        let entry = register.join(folder.file_name()?);
        let is_listed = (0..ATTEMPTS).any(|_| {
            let _ = DirBuilder::new().mode(0o700).create(&register);
            // A short link is made in one step, and takes no block of the disk.
            is_own(&register) && symlink(&inode, &entry).is_ok()
        });
        is_listed.then(|| Self { entry, _lock: lock })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.entry);
        // This succeeds only for the last claim.
        let _ = self.entry.parent().map(fs::remove_dir);
    }
}

/// Each boot of each node has its own register, since a shared file system may hide others' locks.
fn register_in(parent: &Path) -> io::Result<PathBuf> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id")?;
    Ok(parent.join(format!(".shakedown-{}-{}", geteuid(), boot.trim())))
}

/// Whether nobody else can have put an entry in the register.
fn is_own(register: &Path) -> bool {
    register.symlink_metadata().is_ok_and(|found| {
        found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o022 == 0
    })
}

/// Locks a folder and gives its inode, which tells the folder from a later one of the same name.
fn lock(folder: &Path) -> io::Result<(File, PathBuf)> {
    let flags = libc::O_DIRECTORY | libc::O_NOFOLLOW;
    let file = File::options()
        .read(true)
        .custom_flags(flags)
        .open(folder)?;
    file.try_lock()?;
    let inode = file.metadata()?.ino().to_string();
    Ok((file, inode.into()))
}

fn remove_if_abandoned(folder: &Path, entry: &Path) -> io::Result<()> {
    match lock(folder) {
        // The entry is read under the lock, because a harness that keeps a folder unlists it first.
        Ok((_lock, inode)) if entry.read_link()? == inode => {
            remove_shared_memory(folder);
            remove(folder);
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    fs::remove_file(entry)
}
