//! The user's folder, and what is in it.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use shakedown_evidence::Evidence;
use shakedown_supervisor::Overlay;
use tempfile::TempDir;

use crate::case::Case;

/// A folder of the user's, which scripts know as `$U`.
pub struct UsersFolder {
    pub path: PathBuf,
    /// These hold the user's folder and the overlay's shared memory.
    _folders: [TempDir; 2],
}

/// Describes each entry so fully that any change to it would show.
pub type Snapshot = BTreeMap<PathBuf, String>;

impl UsersFolder {
    /// Gives the case an empty overlay, and a folder that its user has filled with `script`.
    pub fn new(case: &mut Case, script: &str) -> Self {
        let folders = [tempfile::tempdir(), tempfile::tempdir_in("/dev/shm")].map(Result::unwrap);
        for folder in &folders {
            fs::set_permissions(folder, Permissions::from_mode(0o777)).unwrap();
        }
        let path = folders[0].path().canonicalize().unwrap().join("user");
        let own = case.job.dir.parent().unwrap();
        case.job.overlay = Some(Overlay {
            own: own.into(),
            upper: own.join(folders[0].path().file_name().unwrap()),
            memory: folders[1].path().join("store"),
            writable: Vec::new(),
            borrowed: None,
        });
        case.job.env.insert("U".into(), path.clone().into());
        case.bare(&format!("mkdir {0}; cd {0}; {script}", path.display()));
        Self {
            path,
            _folders: folders,
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::new();
        note(&self.path, &mut snapshot);
        snapshot
    }

    /// Runs a script, which must leave the folder as it was.
    #[track_caller]
    pub fn survives(&self, case: &mut Case, script: &str) -> Evidence {
        let before = self.snapshot();
        let evidence = case.script(script).run();
        assert_eq!(self.snapshot(), before, "{script}");
        evidence
    }

    /// Runs a script that must succeed and leave the folder as it was. Returns its output, with
    /// `$U` for the folder.
    #[track_caller]
    pub fn output_of(&self, case: &mut Case, script: &str) -> String {
        let evidence = self.survives(case, &format!("set -e; {script}"));
        assert_eq!(evidence.gaps, []);
        assert_eq!(evidence.end, Default::default(), "{:#?}", evidence.lines);
        case.stdout().replace(self.path.to_str().unwrap(), "$U")
    }
}

fn note(path: &Path, snapshot: &mut Snapshot) {
    let it = path.symlink_metadata().unwrap();
    let times = [it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()];
    // What passes through a pipe moves its times.
    let times = (!it.file_type().is_fifo()).then_some(times);
    let data = it.is_file().then(|| fs::read(path).unwrap());
    let text = format!("{:?}", (it.ino(), it.mode(), it.nlink(), times, data));
    snapshot.insert(path.into(), text);
    if it.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            note(&entry.unwrap().path(), snapshot);
        }
    }
}
