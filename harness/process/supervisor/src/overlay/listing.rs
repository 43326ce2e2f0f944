//! The entries of a merged folder.
//!
//! The kernel lists the original, and keeps the position. Entries that the run has removed or
//! replaced are left out, and those of the copy follow at the end.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{CStr, OsStr, OsString};
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use shakedown_tracer::procfs::Fields;
use shakedown_tracer::{Exit, Pid, Sysno, sys};

use super::store::Store;
use super::view::names_in;
use crate::calls::Call;

/// Where an entry has its length, in both formats.
const LENGTH: usize = 16;

/// For each process and descriptor, the folder and the entries of its copy that are still to come.
#[derive(Default)]
pub struct Listings(HashMap<(Pid, i32), (PathBuf, BTreeSet<OsString>)>);

impl Listings {
    pub fn on_call(&mut self, call: &Call<'_>, folder: &Path, store: Store<'_>) {
        if let Some(fd) = call.fd()
            && let Ok(state) = Fields::read(call.thread.tid(), format_args!("fdinfo/{fd}"))
            && state.number("pos") == Some(0)
        {
            let key = (call.thread.pid(), fd);
            let names = names_in(&store.place_of(folder)).unwrap_or_default();
            self.0.insert(key, (folder.into(), names));
        }
    }

    /// Returns false if the call is to be made again.
    pub fn on_return(
        &mut self,
        exit: &mut Exit,
        folder: &Path,
        store: Store<'_>,
    ) -> io::Result<bool> {
        let call = *exit.call();
        let (Some(list), Ok(length)) = (sys::List::of(&call), exit.result()) else {
            return Ok(true);
        };
        let key = (exit.pid(), *list.fd);
        let (listed, mut to_come) = self.0.remove(&key).unwrap_or_default();
        to_come.retain(|_| listed == folder);
        let mut shown = Vec::new();
        if length > 0 {
            let mut entries = vec![0; length as usize];
            exit.read(*list.buffer, &mut entries)?;
            for (name, entry) in split(&entries, call.number) {
                let is_dots = name == "." || name == "..";
                if is_dots || !(to_come.contains(name) || store.hides(&folder.join(name))) {
                    shown.extend(entry);
                }
            }
        }
        while let Some(name) = to_come.first().filter(|_| length == 0) {
            if let Ok(file) = store.place_of(&folder.join(name)).symlink_metadata() {
                let entry = encode(name, &file, call.number);
                if shown.len() + entry.len() > *list.capacity as u32 as usize {
                    break;
                }
                shown.extend(entry);
            }
            to_come.pop_first();
        }
        exit.write(*list.buffer, &shown)?;
        // An empty result would mean the end of the folder, so the call is made again.
        let is_whole = !shown.is_empty() || length == 0;
        match shown.len() {
            _ if !is_whole => exit.repeat(),
            0 if !to_come.is_empty() => exit.set_result(Err(libc::EINVAL)),
            length => exit.set_result(Ok(length as u64)),
        }
        if !to_come.is_empty() {
            self.0.insert(key, (listed, to_come));
        }
        Ok(is_whole)
    }

    pub fn forget(&mut self, pid: Pid) {
        self.0.retain(|key, _| key.0 != pid);
    }
}

/// The old call has the type at an entry's end, and the new one before the name.
fn name_offset(call: Sysno) -> usize {
    LENGTH + 2 + usize::from(call == Sysno::getdents64)
}

/// The entries that `call` has returned, each with its name.
pub fn split(mut entries: &[u8], call: Sysno) -> impl Iterator<Item = (&OsStr, &[u8])> {
    std::iter::from_fn(move || {
        let length = u16::from_ne_bytes(*entries.get(LENGTH..)?.first_chunk()?);
        let entry = entries.split_off(..usize::from(length))?;
        let name = CStr::from_bytes_until_nul(entry.get(name_offset(call)..)?).ok()?;
        Some((OsStr::from_bytes(name.to_bytes()), entry))
    })
}

fn encode(name: &OsStr, file: &Metadata, call: Sysno) -> Vec<u8> {
    let length = (LENGTH + 2 + name.len() + 2).next_multiple_of(8);
    let mut entry = vec![0; length];
    entry[..8].copy_from_slice(&file.ino().to_ne_bytes());
    entry[8..LENGTH].copy_from_slice(&i64::MAX.to_ne_bytes());
    entry[LENGTH..][..2].copy_from_slice(&(length as u16).to_ne_bytes());
    entry[name_offset(call)..][..name.len()].copy_from_slice(name.as_bytes());
    let kind = match call {
        Sysno::getdents64 => LENGTH + 2,
        _ => length - 1,
    };
    entry[kind] = (file.mode() >> 12) as u8;
    entry
}
