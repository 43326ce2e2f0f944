//! The folder that holds what a run has changed.
//!
//! Its `files` has the copies and the new files, each at its absolute path. A file in `gone`, at
//! such a path, hides the original and all below it. Making a copy changes nothing that the run
//! can see, so it may be done before a call that then fails. Several agents may do it at once.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};

use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{UtimensatFlags, utimensat};
use nix::sys::statvfs::statvfs;
use nix::sys::time::TimeSpec;

use super::permissions::owns;

#[derive(Clone, Copy)]
pub struct Store<'a>(pub &'a Path);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Kept,
    /// The call is about to empty the file.
    Dropped,
}

impl Store<'_> {
    pub fn is_used(self) -> bool {
        self.0.join("files").exists()
    }

    /// Where the copy of `path` is or would be.
    pub fn place_of(self, path: &Path) -> PathBuf {
        self.mirror("files", path)
    }

    /// The path whose copy is at `place`.
    pub fn path_of(self, place: &Path) -> Option<PathBuf> {
        let below = place.strip_prefix(self.0).ok()?.strip_prefix("files");
        Some(Path::new("/").join(below.ok()?))
    }

    pub fn hides(self, path: &Path) -> bool {
        match self.mirror("gone", path).symlink_metadata() {
            Ok(marker) => marker.is_file(),
            Err(error) => error.kind() == ErrorKind::NotADirectory,
        }
    }

    pub fn hidden(self) -> Vec<PathBuf> {
        let (mut hidden, mut folders) = (Vec::new(), vec![PathBuf::from("/")]);
        while let Some(folder) = folders.pop() {
            for marker in fs::read_dir(self.mirror("gone", &folder))
                .into_iter()
                .flatten()
                .flatten()
            {
                let is_folder = marker.file_type().is_ok_and(|kind| kind.is_dir());
                if is_folder { &mut folders } else { &mut hidden }
                    .push(folder.join(marker.file_name()));
            }
        }
        hidden
    }

    /// From now on only the copy, if there is one, is at `path`.
    pub fn hide(self, path: &Path) -> io::Result<()> {
        if self.hides(path) || path.symlink_metadata().is_err() {
            return Ok(());
        }
        self.make_room_for(path)?;
        let marker = self.mirror("gone", path);
        fs::create_dir_all(parent(&marker))?;
        if marker.is_dir() {
            fs::remove_dir_all(&marker)?;
        }
        File::create(marker).map(drop)
    }

    /// Gives the folders above `path` their copies, and returns its place.
    pub fn make_room_for(self, path: &Path) -> io::Result<PathBuf> {
        match path.parent() {
            Some(folder) => _ = self.copy_folder(folder)?,
            None => private_folder(self.0)?,
        }
        Ok(self.place_of(path))
    }

    /// Copies the folder without its entries, and returns its place.
    pub fn copy_folder(self, path: &Path) -> io::Result<PathBuf> {
        // Each step is checked, since a link among them would lead back to the originals.
        let place = self.make_room_for(path)?;
        match place.symlink_metadata() {
            Ok(copy) if copy.is_dir() => return Ok(place),
            Ok(_) => return Err(ErrorKind::NotADirectory.into()),
            Err(_) => {}
        }
        let original = path.symlink_metadata()?;
        quietly(parent(&place), || {
            fs::create_dir(&place)?;
            copy_attributes(path, &original, &place)
        })?;
        Ok(place)
    }

    /// Copies a file or a link, unless that has been done, and returns its place.
    pub fn copy_file(self, path: &Path, contents: Contents) -> io::Result<PathBuf> {
        let place = self.make_room_for(path)?;
        if place.symlink_metadata().is_ok() {
            return Ok(place);
        }
        let original = path.symlink_metadata()?;
        // Another agent must never find half a copy.
        let drafts = tempfile::tempdir_in(self.0)?;
        let draft = drafts.path().join("draft");
        if original.is_symlink() {
            symlink(fs::read_link(path)?, &draft)?;
        } else if !original.is_file() {
            return Err(io::Error::other("it is no ordinary file"));
        } else if contents == Contents::Dropped {
            File::create(&draft)?;
        } else {
            let disk = statvfs(self.0)?;
            if disk.blocks() > 0 && disk.blocks_available() * disk.fragment_size() < original.len()
            {
                let what = format!("{} has no room for it", self.0.display());
                return Err(io::Error::other(what));
            }
            fs::copy(path, &draft)?;
        }
        copy_attributes(path, &original, &draft)?;
        quietly(parent(&place), || fs::hard_link(&draft, &place))?;
        Ok(place)
    }

    /// Copies `path` with all that is below it, and hides the original. The kernel can then
    /// move it like any file of the run's own.
    pub fn take_over(self, path: &Path) -> io::Result<PathBuf> {
        self.copy_tree(path)?;
        self.hide(path)?;
        Ok(self.place_of(path))
    }

    fn copy_tree(self, path: &Path) -> io::Result<()> {
        let original = match path.symlink_metadata() {
            Ok(original) if !self.hides(path) => original,
            _ => return Ok(()),
        };
        if !original.is_dir() {
            return self.copy_file(path, Contents::Kept).map(drop);
        }
        self.copy_folder(path)?;
        fs::read_dir(path)?.try_for_each(|entry| self.copy_tree(&entry?.path()))
    }

    /// Notes in a folder's times that it has lost an entry.
    pub fn touch(self, folder: &Path) -> io::Result<()> {
        let times = [TimeSpec::UTIME_OMIT, TimeSpec::UTIME_NOW];
        set_times(&self.copy_folder(folder)?, times)
    }

    /// A short path for `place`, since a socket's address holds few bytes.
    pub fn shortcut_to(self, place: &Path) -> io::Result<PathBuf> {
        let mut hash = DefaultHasher::new();
        parent(place).hash(&mut hash);
        let link = self.0.join(format!("{:012x}", hash.finish() >> 16));
        private_folder(self.0)?;
        unless_done(symlink(parent(place), &link))?;
        Ok(link.join(place.file_name().unwrap_or_default()))
    }

    fn mirror(self, part: &str, path: &Path) -> PathBuf {
        let mut mirror = self.0.join(part);
        mirror.extend(path.iter().skip(1));
        mirror
    }
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Makes a folder that only this user can enter. One that somebody else has made is refused.
pub fn private_folder(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(folder) if folder.is_dir() && folder.uid() == nix::unistd::geteuid().as_raw() => Ok(()),
        Ok(_) => Err(io::Error::other(format!("{} is taken", path.display()))),
        Err(_) => {
            unless_done(DirBuilder::new().mode(0o700).create(path))?;
            private_folder(path)
        }
    }
}

/// Adds an entry to a folder whatever its mode, and leaves its mode and times as they were.
fn quietly(folder: &Path, add: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let before = folder.symlink_metadata()?;
    let is_locked = before.mode() & 0o300 != 0o300;
    if is_locked {
        fs::set_permissions(folder, Permissions::from_mode(before.mode() | 0o300))?;
    }
    let added = unless_done(add());
    if is_locked {
        fs::set_permissions(folder, before.permissions())?;
    }
    added.and(set_times(folder, times_of(&before)))
}

/// Takes a file that exists already for a success, since another agent may have made it.
fn unless_done(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}

fn copy_attributes(path: &Path, original: &Metadata, copy: &Path) -> io::Result<()> {
    // Only root can give a file away, and not every file system takes every attribute.
    let _ = lchown(copy, Some(original.uid()), Some(original.gid()))
        .or_else(|_| lchown(copy, None, Some(original.gid())));
    for name in xattr::list(path).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get(path, &name) {
            let _ = xattr::set(copy, &name, &value);
        }
    }
    if !original.is_symlink() {
        // Whether somebody else's folder may be changed is asked of the original.
        let opened = if original.is_dir() && !owns(original) {
            0o700
        } else {
            0
        };
        fs::set_permissions(copy, Permissions::from_mode(original.mode() | opened))?;
    }
    set_times(copy, times_of(original))
}

fn times_of(file: &Metadata) -> [TimeSpec; 2] {
    [
        TimeSpec::new(file.atime(), file.atime_nsec()),
        TimeSpec::new(file.mtime(), file.mtime_nsec()),
    ]
}

fn set_times(path: &Path, [read, written]: [TimeSpec; 2]) -> io::Result<()> {
    let flags = UtimensatFlags::NoFollowSymlink;
    Ok(utimensat(AT_FDCWD, path, &read, &written, flags)?)
}
