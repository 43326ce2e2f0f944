//! What a path holds for a run.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::store::Store;
use crate::calls::{Location, Walk};

const SHARED_MEMORY: &str = "/dev/shm";

/// These folders hold no files that a user keeps.
const SYSTEM: [&str; 3] = ["/dev", "/proc", "/sys"];

/// Where a run's changes go. Jobs with the same overlay see each other's. All paths are absolute
/// and free of links, and neither store need exist yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overlay {
    /// The run's own folders are at or below this one.
    pub own: PathBuf,
    /// The store, within `own`, for what the run changes elsewhere.
    pub upper: PathBuf,
    /// The store for what the run changes in `/dev/shm`. It lies there too, since a GPU driver pins
    /// no pages of a disk, and each node has segments of its own.
    pub memory: PathBuf,
    /// The run really changes what is at or below these paths.
    pub writable: Vec<PathBuf>,
    /// A folder of the user's that the run works in. A writable folder above it does not cover it.
    pub borrowed: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// The run may really change the file.
    Direct,
    /// The file is the user's, if it exists, and has no copy.
    Original,
    /// A folder of the user's that has a copy. It shows the entries of both, and the copy's mode
    /// and times. The original is what gets opened, so that it stays one folder to the program.
    Merged,
    /// Only what the store has at this path counts.
    Copy,
    /// An original that the run has removed and still has open.
    Removed,
}

/// What is at one path.
pub struct Lookup {
    pub layer: Layer,
    pub stored: PathBuf,
    pub file: io::Result<Metadata>,
}

impl Lookup {
    pub fn at(stored: PathBuf, layer: Layer) -> Self {
        Self {
            layer,
            file: stored.symlink_metadata(),
            stored,
        }
    }
}

impl Overlay {
    /// The names that the run has in a folder.
    pub(super) fn list(&self, folder: &Path) -> io::Result<BTreeSet<OsString>> {
        let folder = self.find(folder);
        let mut names = names_in(&folder.stored)?;
        if let (Layer::Merged, Some(store)) = (folder.layer, self.store_for(&folder.path)) {
            names.retain(|name| !store.hides(&folder.path.join(name)));
            names.extend(names_in(&store.place_of(&folder.path))?);
        }
        Ok(names)
    }

    /// The path by which the run knows something in one of the [mirrors](Self::mirrors).
    pub fn known_as(&self, place: &Path) -> Option<PathBuf> {
        self.stores().iter().find_map(|store| store.path_of(place))
    }

    /// No link may be on the way to `path`.
    pub(crate) fn look(&self, path: &Path) -> Lookup {
        let Some(store) = self.store_for(path) else {
            return Lookup::at(path.into(), Layer::Direct);
        };
        let copy = Lookup::at(store.place_of(path), Layer::Copy);
        let is_decided = match &copy.file {
            Ok(file) => !file.is_dir(),
            Err(error) => error.kind() == ErrorKind::PermissionDenied,
        };
        if is_decided || store.hides(path) {
            return copy;
        }
        let original = Lookup::at(path.into(), Layer::Original);
        match (&copy.file, &original.file) {
            (Ok(_), Ok(folder)) if folder.is_dir() => Lookup {
                layer: Layer::Merged,
                ..original
            },
            (Ok(_), _) => copy,
            (Err(_), _) => original,
        }
    }

    /// What has become of the real file at `path`, which a process has open.
    pub(crate) fn layer_of_original(&self, path: &Path) -> Layer {
        match self.store_for(path) {
            None => Layer::Direct,
            Some(store) if store.hides(path) => Layer::Removed,
            Some(store) => match store.place_of(path).symlink_metadata() {
                Ok(copy) if copy.is_dir() => Layer::Merged,
                // It has been replaced, and the link may lead back to an original.
                Ok(copy) if copy.is_symlink() => Layer::Removed,
                _ => Layer::Original,
            },
        }
    }

    /// The run's own folders may lie in the one that it has borrowed, and are no part of it: a
    /// fault there must spare them. Returns the depths of the folders that for this reason do not
    /// count as holding `path`.
    pub(crate) fn apart_from(&self, path: &Path) -> Range<usize> {
        let holds_own = |it: &&PathBuf| self.own.starts_with(it) && path.starts_with(&self.own);
        match self.borrowed.as_ref().filter(holds_own) {
            // The root holds everything.
            Some(borrowed) => borrowed.iter().count().max(2)..self.own.iter().count(),
            None => 0..0,
        }
    }

    /// Returns the store for `path`, or `None` if the run may really change it.
    pub(super) fn store_for(&self, path: &Path) -> Option<Store<'_>> {
        let borrowed = self.borrowed.as_ref().filter(|it| path.starts_with(it));
        let permits = |root: &&PathBuf| borrowed.is_none_or(|it| root.starts_with(it));
        let mut direct = [&self.own, &self.memory]
            .into_iter()
            .chain(self.writable.iter().filter(permits));
        if !path.is_absolute() || direct.any(|root| path.starts_with(root)) {
            None
        } else if path.starts_with(SHARED_MEMORY) {
            Some(Store(&self.memory))
        } else if SYSTEM.iter().any(|root| path.starts_with(root)) {
            None
        } else {
            Some(Store(&self.upper))
        }
    }

    /// Whether something that the run may really change is below `folder`.
    pub(super) fn leads_to_direct(&self, folder: &Path) -> bool {
        let mut direct = [&self.own, &self.memory].into_iter().chain(&self.writable);
        direct.any(|root| root.starts_with(folder))
    }

    /// Whether the run may really change everything, and so needs no overlay.
    pub fn is_idle(&self) -> bool {
        let mut guarded = self.borrowed.as_deref().into_iter().chain([Path::new("/")]);
        guarded.all(|path| self.store_for(path).is_none())
    }

    pub(super) fn stores(&self) -> [Store<'_>; 2] {
        [Store(&self.upper), Store(&self.memory)]
    }

    pub(super) fn find(&self, path: &Path) -> Location {
        let walk = Walk {
            follow: true,
            thread: None,
            overlay: Some(self),
        };
        walk.from("/".into(), path)
    }
}

pub(super) fn names_in(folder: &Path) -> io::Result<BTreeSet<OsString>> {
    let entries = fs::read_dir(folder)?;
    entries.map(|entry| Ok(entry?.file_name())).collect()
}
