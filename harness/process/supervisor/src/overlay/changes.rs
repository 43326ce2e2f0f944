//! Where a call goes, and what must be copied first.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::{
    EEXIST, EINVAL, EISDIR, ENAMETOOLONG, ENOENT, ENOTDIR, ENOTEMPTY, O_CREAT, O_EXCL, O_TRUNC,
};
use shakedown_tracer::{Sysno, sys};

use super::store::{Contents, Store, parent};
use super::{Layer, Overlay};
use crate::calls::{Call, Ending, Location, Operation, State, Target};

/// Why a call is not made.
pub enum Halt {
    /// The real call would have failed.
    Fail(i32),
    /// The store shows its effect already.
    Done,
    /// The run cannot go on without really changing this file.
    Refuse { path: PathBuf, why: String },
}

impl From<i32> for Halt {
    fn from(errno: i32) -> Self {
        Self::Fail(errno)
    }
}

/// Where the kernel is to find a target. `None` leaves it as the program gave it.
pub type Place = Option<PathBuf>;

pub fn refuse<T>(path: &Path, why: &str) -> Result<T, Halt> {
    Err(Halt::Refuse {
        path: path.into(),
        why: why.into(),
    })
}

/// Whether the call may change a file by its name, or by a descriptor that was only for reading.
pub fn is_change(call: &Call<'_>) -> bool {
    use Operation::{Create, Link, Modify, Open, Remove, Rename, Truncate};
    let flags = call.open_flags();
    match call.operation() {
        Some(Open) => flags & libc::O_PATH == 0 && (writes(flags) || flags & O_CREAT != 0),
        Some(Truncate) => call.number == Sysno::truncate,
        Some(Create | Link | Modify | Remove | Rename) => true,
        _ => false,
    }
}

fn writes(open_flags: i32) -> bool {
    open_flags & (libc::O_ACCMODE | O_TRUNC) != 0
}

/// The place of a target that needs no copy.
pub fn reach(it: &Target) -> Result<Place, Halt> {
    match it.state {
        _ if !it.detours || it.path_arg.is_none() => Ok(None),
        State::Unreachable => Err(it.errno.into()),
        _ => Ok(Some(it.stored.clone())),
    }
}

impl Overlay {
    /// One place for each of the targets of a call that [is a change](is_change).
    pub(super) fn route(&self, call: &Call<'_>) -> Result<Vec<Place>, Halt> {
        let targets = call.targets();
        if call.operation() == Some(Operation::Link) && matches!(targets[0].state, State::Absent) {
            return Err(ENOENT.into());
        }
        // The kernel is not asked, since a way that fails now may be open a moment later.
        if let Some(it) = targets.iter().find(|it| it.errno != 0) {
            if it.errno == ENAMETOOLONG && it.stored.as_os_str().len() >= libc::PATH_MAX as usize {
                return refuse(&it.path, "its path is too long to follow");
            }
            return Err(it.errno.into());
        }
        if targets.iter().all(|it| it.layer == Layer::Direct) {
            return targets.iter().map(reach).collect();
        }
        if let Some(it) = targets.iter().find(|it| it.layer == Layer::Removed) {
            let open = Location::of_descriptor(&it.stored, Some(self));
            let path = open.as_ref().map_or(&it.path, |open| &open.path);
            return refuse(
                path,
                "the run has removed or renamed it, and still has it open",
            );
        }
        let place = match (call.operation(), targets) {
            (Some(Operation::Rename), [from, to]) => return self.rename(call, from, to),
            (Some(Operation::Link), [from, to]) => return self.link(from, to),
            (Some(Operation::Open), [it]) => self.open(call, it),
            (Some(Operation::Create), [it]) => self.create(call, it),
            (Some(Operation::Remove), [it]) => self.remove(call, it),
            (Some(Operation::Truncate), [it])
                if sys::Truncate::of(call).is_some_and(|it| *it.length == 0) =>
            {
                self.write(it, Contents::Dropped)
            }
            (Some(Operation::Truncate), [it]) => self.write(it, Contents::Kept),
            (Some(Operation::Modify), [it]) => self.modify(call, it),
            _ => refuse(&targets[0].path, "the call is of an unknown kind"),
        };
        Ok(vec![place?])
    }

    fn open(&self, call: &Call<'_>, it: &Target) -> Result<Place, Halt> {
        let flags = call.open_flags();
        let has = |wanted| flags & wanted == wanted;
        match it.metadata() {
            _ if has(O_CREAT) && it.ending != Ending::Name => Err(EISDIR.into()),
            None if has(O_CREAT) => self.add(it),
            None => Err(ENOENT.into()),
            Some(_) if has(O_CREAT | O_EXCL) => Err(EEXIST.into()),
            Some(folder) if has(libc::O_TMPFILE) && folder.is_dir() => {
                self.may_write(it)?;
                self.in_store(it, |store| store.copy_folder(&it.path))
            }
            Some(file) if has(libc::O_DIRECTORY) && !file.is_dir() => Err(ENOTDIR.into()),
            Some(_) if is_callers_stream(it) => Ok(None),
            // A lock file is opened with `O_CREAT` but only for reading, so one that the user may
            // not write needs no copy.
            Some(_) if !writes(flags) && self.may_write(it).is_err() => reach(it),
            Some(_) if has(O_TRUNC) => self.write(it, Contents::Dropped),
            Some(_) => self.write(it, Contents::Kept),
        }
    }

    fn write(&self, it: &Target, contents: Contents) -> Result<Place, Halt> {
        if !present(it)?.is_file() || it.layer != Layer::Original {
            return reach(it);
        }
        self.may_write(it)?;
        self.in_store(it, |store| store.copy_file(&it.path, contents))
    }

    fn create(&self, call: &Call<'_>, it: &Target) -> Result<Place, Halt> {
        let makes_folder = matches!(call.number, Sysno::mkdir | Sysno::mkdirat);
        match it.metadata() {
            Some(_) if call.number == Sysno::bind => Err(libc::EADDRINUSE.into()),
            Some(_) => Err(EEXIST.into()),
            None if makes_folder && self.leads_to_direct(&it.path) => reach(it),
            None => self.add(it),
        }
    }

    /// The place for a new entry.
    pub(super) fn add(&self, it: &Target) -> Result<Place, Halt> {
        if it.layer == Layer::Direct {
            return reach(it);
        }
        self.may_change_entry(it)?;
        self.in_store(it, |store| store.make_room_for(&it.path))
    }

    fn remove(&self, call: &Call<'_>, it: &Target) -> Result<Place, Halt> {
        let wants_folder = call.number == Sysno::rmdir
            || sys::Unlink::of(call).is_some_and(|it| *it.flags & libc::AT_REMOVEDIR != 0);
        let is_folder = present(it)?.is_dir();
        if it.ending == Ending::Dots {
            return Err(if wants_folder { EINVAL } else { EISDIR }.into());
        }
        self.may_change_entry(it)?;
        self.may_go(it, wants_folder, is_folder)?;
        let place = self.in_store(it, |store| {
            store.hide(&it.path)?;
            store.touch(parent(&it.path))?;
            Ok(store.place_of(&it.path))
        })?;
        match it.layer {
            Layer::Original => Err(Halt::Done),
            _ => Ok(place),
        }
    }

    /// Whether an entry can make way, for nothing or for another.
    pub(super) fn may_go(
        &self,
        it: &Target,
        wants_folder: bool,
        is_folder: bool,
    ) -> Result<(), Halt> {
        match (wants_folder, is_folder) {
            (true, false) => Err(ENOTDIR.into()),
            (false, true) => Err(EISDIR.into()),
            (false, false) => Ok(()),
            (true, true) => match self.list(&it.path) {
                Ok(names) if !names.is_empty() => Err(ENOTEMPTY.into()),
                // In the store the kernel can tell, whatever the folder's mode.
                Err(_) if it.layer != Layer::Copy && it.layer != Layer::Direct => {
                    refuse(&it.path, "it cannot be listed")
                }
                _ => Ok(()),
            },
        }
    }

    fn modify(&self, call: &Call<'_>, it: &Target) -> Result<Place, Halt> {
        let file = present(it)?;
        if it.layer == Layer::Copy || !(file.is_file() || file.is_dir() || file.is_symlink()) {
            return reach(it);
        }
        self.may_modify(call, it)?;
        self.copy(it)
    }

    /// The place of a copy with the same contents. A folder's entries stay where they are.
    pub(super) fn copy(&self, it: &Target) -> Result<Place, Halt> {
        let file = present(it)?;
        match it.layer {
            Layer::Direct | Layer::Copy => reach(it),
            // The call would be given a path, and would follow the link.
            _ if it.path_arg.is_none() && file.is_symlink() => {
                refuse(&it.path, "it is a link, and is given by its descriptor")
            }
            _ if file.is_dir() => self.in_store(it, |store| store.copy_folder(&it.path)),
            _ => self.in_store(it, |store| store.copy_file(&it.path, Contents::Kept)),
        }
    }

    pub(super) fn in_store(
        &self,
        it: &Target,
        prepare: impl FnOnce(Store<'_>) -> io::Result<PathBuf>,
    ) -> Result<Place, Halt> {
        match self.store_for(&it.path).map(prepare) {
            Some(Ok(place)) => Ok(Some(place)),
            Some(Err(error)) => refuse(&it.path, &error.to_string()),
            None => refuse(Path::new("/"), "its descriptor leads to no path"),
        }
    }
}

pub fn present(it: &Target) -> Result<&Metadata, i32> {
    match it.metadata() {
        None => Err(ENOENT),
        Some(file) if it.ending == Ending::Slash && !file.is_dir() => Err(ENOTDIR),
        Some(file) => Ok(file),
    }
}

/// Whether the file is reached through a descriptor that is open for writing, as by `/dev/stdout`.
/// Only the caller can have opened an original in that way.
fn is_callers_stream(it: &Target) -> bool {
    let is_open_for_writing = |link: &PathBuf| {
        let is_descriptor = link.starts_with("/proc") && parent(link).ends_with("fd");
        is_descriptor
            && link
                .symlink_metadata()
                .is_ok_and(|it| it.mode() & 0o200 != 0)
    };
    !it.detours && it.links.last().is_some_and(is_open_for_writing)
}
