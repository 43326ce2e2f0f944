//! A run's own folders. Their names are neutral, so that no path in a message names a cause.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};

pub struct Workspace {
    root: PathBuf,
    keep: bool,
}

/// Where a run's folders are, or were.
pub struct Folders {
    pub root: PathBuf,
    /// Each as a scenario names it, and its path.
    pub named: [(&'static str, PathBuf); 3],
}

impl Workspace {
    pub fn new(site: &Path) -> Result<Self> {
        let create = || {
            let parent = site.canonicalize()?;
            let root = tempfile::Builder::new()
                .prefix("run")
                .rand_bytes(8)
                .tempdir_in(parent)?
                .keep();
            let workspace = Self { root, keep: false };
            [
                workspace.run_dir(),
                workspace.home(),
                workspace.tmp(),
                workspace.private(),
            ]
            .iter()
            .try_for_each(fs::create_dir)?;
            std::io::Result::Ok(workspace)
        };
        create().cannot(format!("make a run's folders in {}", site.display()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn run_dir(&self) -> PathBuf {
        self.root.join("work")
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn tmp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// For the harness's and the launcher's own files.
    pub fn private(&self) -> PathBuf {
        self.root.join("var")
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

    /// Leaves the folders in place.
    pub fn keep(&mut self) -> PathBuf {
        self.keep = true;
        self.run_dir()
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if !self.keep {
            super::removal::remove(&self.root);
        }
    }
}
