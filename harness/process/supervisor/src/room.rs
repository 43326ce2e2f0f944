//! Notices when the disk under a run is really full. The program has then met a fault that nobody
//! asked for, and whatever it did is no evidence.

use std::path::Path;
use std::{fs, io};

use nix::sys::statvfs::statvfs;
use nix::unistd::geteuid;
use shakedown_tracer::{Sysno, Trap};

use crate::Error;
use crate::error::is_full;

/// The disk is checked at these calls, since a program may free it by removing what it could not
/// finish.
pub const TRAPS: [Trap; 2] = [Trap::always(Sysno::unlink), Trap::always(Sysno::unlinkat)];

/// File systems begin to refuse writes a little before their last block.
const MARGIN: u64 = 1 << 20;

/// Fails if the file system of this folder is out of blocks or of inodes.
pub fn check(folder: &Path) -> Result<(), Error> {
    // The folder may be made only when it is needed.
    let Some(disk) = folder.ancestors().find_map(|folder| statvfs(folder).ok()) else {
        return Ok(());
    };
    let free = if geteuid().is_root() {
        disk.blocks_free()
    } else {
        disk.blocks_available()
    };
    // A file system with no limit reports a size of 0.
    let margin = (MARGIN / disk.fragment_size().max(1)).min(disk.blocks().div_ceil(64));
    if free < margin || (disk.files() > 0 && disk.files_free() == 0) {
        return Err(Error::writing(folder)(io::Error::from_raw_os_error(
            libc::ENOSPC,
        )));
    }
    Ok(())
}

/// Fails if the disk is full at the end of a run. Only a write shows a quota, so one is tried if
/// the run `failed`.
pub fn check_room(folder: &Path, failed: bool) -> Result<(), Error> {
    check(folder)?;
    let probe = || fs::create_dir_all(folder).and_then(|()| fs::write(folder.join("room"), "."));
    match failed.then(probe) {
        Some(Err(error)) if is_full(&error) => Err(Error::writing(folder)(error)),
        _ => Ok(()),
    }
}
