//! A run's own folders. Their names are neutral, so that no path in a message names a cause.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use shakedown_supervisor::Overlay;

use crate::claim::Claim;
use crate::error::{Context, Result};
use crate::removal::{remove, remove_shared_memory, shared_memory_of};

const ASIDE: &str = "faulted";

pub struct Workspace {
    root: PathBuf,
    /// How the run sees the files outside these folders.
    pub overlay: Overlay,
    keep: bool,
    _claim: Option<Claim>,
}

/// Where a run's folders are, or were.
pub struct Folders {
    pub root: PathBuf,
    /// Each folder's name in a scenario, and its path.
    pub named: [(&'static str, PathBuf); 3],
}

impl Folders {
    /// The path of the file that [`Self::name_of`] gives this name.
    pub fn path_of(&self, name: &str) -> PathBuf {
        let below = |(first, folder): &(&str, PathBuf)| {
            Some(folder.join(Path::new(name).strip_prefix(first).ok()?))
        };
        let found = self.named.iter().find_map(below);
        found.unwrap_or_else(|| self.named[0].1.join(name))
    }

    /// A file as a scenario would name it. `None` for one of the harness's own.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        let is_own = path.starts_with(&self.root);
        let within = |(name, folder): &(&str, PathBuf)| {
            // The user's folder may hold the run's own.
            let below = path.strip_prefix(folder).ok();
            Some(Path::new(name).join(below.filter(|_| folder.starts_with(&self.root) == is_own)?))
        };
        match self.named.iter().find_map(within) {
            Some(name) => Some(
                name.strip_prefix(".")
                    .unwrap_or(&name)
                    .to_string_lossy()
                    .into(),
            ),
            None => (!is_own).then(|| path.to_string_lossy().into()),
        }
    }
}

impl Workspace {
    /// `borrowed` is a folder of the user's to start in, in place of an empty one.
    pub fn new(temp_root: &Path, borrowed: Option<PathBuf>) -> Result<Self> {
        let create = || {
            let parent = temp_root.canonicalize()?;
            let root = tempfile::Builder::new()
                .prefix("run")
                .rand_bytes(8)
                .tempdir_in(parent)?
                .keep();
            let overlay = Overlay {
                own: root.clone(),
                upper: root.join("outside"),
                memory: shared_memory_of(&root),
                writable: Vec::new(),
                borrowed,
            };
            let workspace = Self {
                _claim: Claim::on(&root),
                root,
                overlay,
                keep: false,
            };
            workspace
                .own_folders()
                .iter()
                .try_for_each(fs::create_dir)?;
            fs::create_dir(workspace.private())?;
            std::io::Result::Ok(workspace)
        };
        create().cannot(format!("make a run's folders in {}", temp_root.display()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn run_dir(&self) -> PathBuf {
        (self.overlay.borrowed.clone()).unwrap_or_else(|| self.root.join("work"))
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn tmp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// The folder for the harness's and the launcher's own files.
    pub fn private(&self) -> PathBuf {
        self.root.join("var")
    }

    /// The folders that are made for the program.
    pub fn own_folders(&self) -> [PathBuf; 3] {
        [self.root.join("work"), self.home(), self.tmp()]
    }

    pub fn folders(&self) -> Folders {
        let named = [
            (".", self.run_dir()),
            ("~", self.home()),
            ("$TMPDIR", self.tmp()),
        ];
        Folders {
            root: self.root.clone(),
            named,
        }
    }

    /// Copies the folders as they are now, to be kept whatever a further run does in them.
    pub fn set_aside(&self) -> Result<()> {
        let aside = self.root.join(ASIDE);
        fs::create_dir(&aside).cannot(format!("make {}", aside.display()))?;
        let folders = self.own_folders().into_iter();
        let folders = folders.chain([self.overlay.upper.clone()]);
        copy_into(&aside, folders.filter(|it| it.exists())).cannot("keep what the faulted run left")
    }

    /// Leaves the folders in place. Returns the one with what the run wrote to its directory.
    pub fn keep(&mut self) -> PathBuf {
        self.keep = true;
        let written = self.overlay.place_of(&self.run_dir());
        let root = Some(self.root.join(ASIDE)).filter(|it| it.exists());
        let root = root.unwrap_or_else(|| self.root.clone());
        let written = written.strip_prefix(&self.root).map(|it| root.join(it));
        written.ok().filter(|it| it.exists()).unwrap_or(root)
    }
}

/// Copies whole folders into `place`, with their links, modes and times.
pub fn copy_into(place: &Path, folders: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<()> {
    let done = Command::new("cp")
        .arg("-at")
        .arg(place)
        .args(folders)
        .output()?;
    match done.status.success() {
        true => Ok(()),
        false => Err(io::Error::other(
            String::from_utf8_lossy(&done.stderr).trim(),
        )),
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        remove_shared_memory(&self.root);
        if !self.keep {
            remove(&self.root);
        }
    }
}
