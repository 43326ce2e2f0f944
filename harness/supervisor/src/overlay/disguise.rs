//! Answers that would give the store away.

use std::fs::{self, Metadata};
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::{io, mem};

use shakedown_tracer::{Exit, Sysno, procfs};

use super::permissions::owns;
use super::{Layer, Overlay};
use crate::calls::Call;

/// Answers `getcwd`, or `readlink` of a link in `/proc`, where the kernel would name a copy.
pub fn tell_path(call: &Call<'_>, overlay: &Overlay) -> Option<Result<usize, i32>> {
    let (link, buffer) = match call.number {
        Sysno::getcwd => (procfs::path(call.thread.tid(), "cwd"), 0),
        Sysno::readlink => (call.target()?.path.clone(), 1),
        Sysno::readlinkat => (call.target()?.path.clone(), 2),
        _ => return None,
    };
    let place = link.starts_with("/proc").then(|| fs::read_link(&link))?;
    let path = overlay.known_as(&place.ok()?)?;
    let (mut text, room) = (path.as_os_str().as_bytes().to_vec(), call.int(buffer + 1));
    if call.number == Sysno::getcwd {
        text.push(0);
        if link.metadata().ok()?.nlink() == 0 {
            return None;
        } else if text.len() as u64 > call.args[1] {
            return Some(Err(libc::ERANGE));
        }
    } else {
        text.truncate(usize::try_from(room).ok().filter(|&room| room > 0)?);
    }
    let written = call.thread.write(call.pointer(buffer), &text);
    Some(written.map(|()| text.len()).map_err(|_| libc::EFAULT))
}

/// What a call of the `stat` family is to say about a merged folder, in place of the original's.
pub struct Attributes {
    copy: Metadata,
    mode: u32,
}

impl Attributes {
    pub fn asked_by(call: &Call<'_>, overlay: &Overlay) -> Option<Self> {
        buffer_arg(call.number)?;
        let folder = call.target().filter(|it| it.layer == Layer::Merged)?;
        let place = overlay.store_for(&folder.path)?.place_of(&folder.path);
        let (original, copy) = (folder.metadata()?, place.symlink_metadata().ok()?);
        let mode = if owns(original) { &copy } else { original }.mode();
        Some(Self { copy, mode })
    }

    pub fn tell(&self, exit: &Exit) -> io::Result<()> {
        let (Ok(_), Some(arg)) = (exit.result(), buffer_arg(exit.call().number)) else {
            return Ok(());
        };
        let (mode, time) = match exit.call().number {
            Sysno::statx => (
                offset_of!(libc::statx, stx_mode),
                offset_of!(libc::statx, stx_mtime),
            ),
            _ => (
                offset_of!(libc::stat, st_mode),
                offset_of!(libc::stat, st_mtime),
            ),
        };
        let field = |offset: usize| exit.call().pointer(arg) + offset as u64;
        // These narrow fields fit both layouts, since the low bytes come first.
        exit.write(field(mode), &(self.mode as u16).to_ne_bytes())?;
        exit.write(field(time), &self.copy.mtime().to_ne_bytes())?;
        let nanoseconds = (self.copy.mtime_nsec() as u32).to_ne_bytes();
        exit.write(field(time + mem::size_of::<i64>()), &nanoseconds)
    }
}

fn buffer_arg(call: Sysno) -> Option<usize> {
    match call {
        Sysno::stat | Sysno::lstat => Some(1),
        Sysno::newfstatat => Some(2),
        Sysno::statx => Some(4),
        _ => None,
    }
}
