//! Removes whatever a program left, however deep, and whatever its permissions.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

/// Deeper folders are first moved to the top, so that no path, stack or number of open folders
/// outgrows its limit.
const DEEPEST: usize = 8;

/// Links are not followed. Nothing can be done about what resists, so that is no error.
pub fn remove(root: &Path) {
    if !root.symlink_metadata().is_ok_and(|root| root.is_dir()) {
        let _ = fs::remove_file(root);
        return;
    }
    let mut removal = Removal {
        root,
        moves: 0,
        moved: Vec::new(),
    };
    removal.empty(root, 0);
    while let Some(folder) = removal.moved.pop() {
        removal.remove(&folder, 1);
    }
    let _ = fs::remove_dir(root);
}

struct Removal<'a> {
    root: &'a Path,
    moves: usize,
    moved: Vec<PathBuf>,
}

impl Removal<'_> {
    fn remove(&mut self, folder: &Path, depth: usize) {
        if fs::remove_dir(folder).is_ok() {
            return;
        } else if depth <= DEEPEST {
            self.empty(folder, depth);
            let _ = fs::remove_dir(folder);
            return;
        }
        self.moves += 1;
        let top = self.root.join(format!(".deep{}", self.moves));
        unlock(folder);
        if fs::rename(folder, &top).is_ok() {
            self.moved.push(top);
        }
    }

    fn empty(&mut self, folder: &Path, depth: usize) {
        unlock(folder);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.remove(&entry.path(), depth + 1);
            } else {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn unlock(folder: &Path) {
    let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
}

/// Where the run with this root keeps what it writes to `/dev/shm`.
pub fn shared_memory_of(root: &Path) -> PathBuf {
    let name = root.file_name().unwrap_or_default();
    Path::new("/dev/shm").join(name).with_added_extension("shm")
}

pub fn remove_shared_memory(root: &Path) {
    let folder = shared_memory_of(root);
    // Anybody may take a name there.
    if (folder.symlink_metadata()).is_ok_and(|it| it.uid() == geteuid().as_raw()) {
        remove(&folder);
    }
}
