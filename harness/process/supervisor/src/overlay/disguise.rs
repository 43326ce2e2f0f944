//! Corrects the answers that would show a program the store.

use std::fs::{self, Metadata};
use std::mem::offset_of;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{io, mem};

use shakedown_tracer::{Exit, Sysno, procfs, sys};

use super::permissions::owns;
use super::{Layer, Overlay};
use crate::calls::Call;

/// Answers `getcwd`, or `readlink` of a link in `/proc`, where the kernel would name a copy.
pub fn tell_path(call: &Call<'_>, overlay: &Overlay) -> Option<Result<usize, i32>> {
    let known_name = |link: &Path| {
        let place = link.starts_with("/proc").then(|| fs::read_link(link))?;
        Some(overlay.known_as(&place.ok()?)?.into_os_string().into_vec())
    };
    let (buffer, text) = if let Some(get) = sys::GetFolder::of(call) {
        let link = procfs::path(call.thread.tid(), "cwd");
        let text = [known_name(&link)?, vec![0]].concat();
        if link.metadata().ok()?.nlink() == 0 {
            return None;
        } else if text.len() as u64 > *get.capacity {
            return Some(Err(libc::ERANGE));
        }
        (get.buffer, text)
    } else {
        let read = sys::ReadLink::of(call).filter(|read| *read.capacity > 0)?;
        let mut text = known_name(&call.target()?.path)?;
        text.truncate(*read.capacity as usize);
        (read.buffer, text)
    };
    let written = call.thread.write(*buffer, &text);
    Some(written.map(|()| text.len()).map_err(|_| libc::EFAULT))
}

/// What a call of the `stat` family is to say about a merged folder, in place of the original's.
pub struct Attributes {
    copy: Metadata,
    mode: u32,
}

impl Attributes {
    pub fn asked_by(call: &Call<'_>, overlay: &Overlay) -> Option<Self> {
        sys::Stat::of(call)?;
        let folder = call.target().filter(|it| it.layer == Layer::Merged)?;
        let place = overlay.store_for(&folder.path)?.place_of(&folder.path);
        let (original, copy) = (folder.metadata()?, place.symlink_metadata().ok()?);
        let mode = if owns(original) { &copy } else { original }.mode();
        Some(Self { copy, mode })
    }

    pub fn tell(&self, exit: &Exit) -> io::Result<()> {
        let (Ok(_), Some(stat)) = (exit.result(), sys::Stat::of(exit.call())) else {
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
        let field = |offset: usize| *stat.buffer + offset as u64;
        // These narrow fields fit both layouts, since the low bytes come first.
        exit.write(field(mode), &(self.mode as u16).to_ne_bytes())?;
        exit.write(field(time), &self.copy.mtime().to_ne_bytes())?;
        let nanoseconds = (self.copy.mtime_nsec() as u32).to_ne_bytes();
        exit.write(field(time + mem::size_of::<i64>()), &nanoseconds)
    }
}
