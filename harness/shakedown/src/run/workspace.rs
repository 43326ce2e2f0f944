//! A run's own folders. Their names are neutral, so that no path in a message names a cause.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};

pub struct Workspace {
    root: PathBuf,
    keep: bool,
    _claim: Option<super::Claim>,
}

/// Where a run's folders are, or were.
pub struct Folders {
    pub root: PathBuf,
    /// Each as a scenario names it, and its path.
    pub named: [(&'static str, PathBuf); 3],
}

impl Folders {
    /// A file as a scenario would name it. `None` for one of the harness's own.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        let within = |(name, folder): &(&str, PathBuf)| {
            Some(Path::new(name).join(path.strip_prefix(folder).ok()?))
        };
        match self.named.iter().find_map(within) {
            Some(name) => Some(
                name.strip_prefix(".")
                    .unwrap_or(&name)
                    .to_string_lossy()
                    .into(),
            ),
            None => (!path.starts_with(&self.root)).then(|| path.to_string_lossy().into()),
        }
    }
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
            let workspace = Self {
                _claim: super::Claim::on(&root),
                root,
                keep: false,
            };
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
