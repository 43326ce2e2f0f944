//! The run's view, for the harness: to bring inputs in, and to find what the run left.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Overlay;
use super::store::parent;

impl Overlay {
    /// The folders that hold the copies and the new files, each at its absolute path.
    pub fn mirrors(&self) -> [PathBuf; 2] {
        self.stores().map(|store| store.place_of(Path::new("/")))
    }

    /// Where a path leads for the run, through its links. Its end need not exist.
    pub fn canonical(&self, path: &Path) -> PathBuf {
        self.find(path).path
    }

    /// Where the file that the run has at a path really is, if it has one.
    pub fn stored(&self, path: &Path) -> Option<PathBuf> {
        let found = self.find(path);
        found.metadata().is_some().then_some(found.stored)
    }

    /// Where the run's writes to a path go, or would. A folder there holds no original.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        let path = self.canonical(path);
        self.store_for(&path)
            .map_or(path.clone(), |store| store.place_of(&path))
    }

    /// Makes the folders above `path` for the run, and returns where to put a file of that name.
    pub fn make_way(&self, path: &Path) -> io::Result<PathBuf> {
        let folder = self.find(parent(path));
        if folder.metadata().is_none() {
            fs::create_dir(self.make_way(&folder.path)?)?;
        }
        let path = folder.path.join(path.file_name().unwrap_or_default());
        self.store_for(&path)
            .map_or(Ok(path.clone()), |store| store.make_room_for(&path))
    }

    /// The originals that the run has removed or renamed. A folder stands for all that it holds.
    pub fn hidden(&self) -> Vec<PathBuf> {
        self.stores()
            .iter()
            .flat_map(|store| store.hidden())
            .collect()
    }
}
