//! Lists a run's files, so that those after its command can be compared with those before.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::workspace::Workspace;

/// The files that are there before the command begins.
#[derive(Default)]
pub struct InitialFiles {
    /// The run's own files, by name.
    pub files: HashMap<String, Stamp>,
    /// The user's files that the setup has removed.
    hidden: HashSet<PathBuf>,
}

/// Enough of a file's metadata to tell that it has changed.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    modified: (i64, i64),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
        }
    }
}

impl InitialFiles {
    pub fn of(workspace: &Workspace) -> Self {
        let folders = workspace.folders();
        let files = walk(workspace)
            .filter_map(|(path, _, file)| Some((folders.name_of(&path)?, Stamp::of(&file))));
        Self {
            files: files.collect(),
            hidden: workspace.overlay.hidden().into_iter().collect(),
        }
    }

    /// The user's file at `path`, if the command found one there.
    pub fn original(&self, path: &Path) -> Option<Metadata> {
        let is_hidden = path.ancestors().any(|it| self.hidden.contains(it));
        let file = path.symlink_metadata().ok();
        file.filter(|file| !is_hidden && !file.is_dir())
    }

    /// What the file at `place`, which the run knows as `path`, was before the command.
    pub fn stamp(&self, name: &str, (path, place, now): &Found) -> Option<Stamp> {
        let copied = || {
            let original = self.original(path).filter(|_| path != place)?;
            // A copy has another inode, however little it has been changed.
            Some(Stamp {
                inode: now.ino(),
                ..Stamp::of(&original)
            })
        };
        self.files.get(name).copied().or_else(copied)
    }
}

/// A file's path as the run knows it, where it really is, and what it is.
pub type Found = (PathBuf, PathBuf, Metadata);

/// The files and links in a run's folders and among its private copies, in a steady order.
pub fn walk(workspace: &Workspace) -> impl Iterator<Item = Found> {
    let own = workspace.folders().named.map(|(_, folder)| folder);
    let own = own
        .into_iter()
        .filter(|it| it.starts_with(workspace.root()));
    let folders = own.chain(workspace.overlay.mirrors());
    folders.flat_map(files_in).map(|(place, file)| {
        let path = workspace.overlay.known_as(&place);
        (path.unwrap_or_else(|| place.clone()), place, file)
    })
}

pub fn files_in(folder: PathBuf) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let entries = WalkDir::new(folder)
        .follow_root_links(false)
        .sort_by_file_name();
    let files = entries
        .into_iter()
        .flatten()
        .filter(|it| it.file_type().is_file() || it.path_is_symlink());
    files.filter_map(|it| Some((it.path().into(), it.metadata().ok()?)))
}
