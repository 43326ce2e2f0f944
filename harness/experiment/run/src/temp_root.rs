//! The temporary folder in which runs get their own folders.
//!
//! They hold copied and compiled programs, and JIT caches with shared libraries. On a `noexec`
//! mount those would fail for a reason that the program's real folders do not have.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::{AccessFlags, access};

/// `$TMPDIR`, or if that is `noexec`, the first other temporary folder that is not.
pub fn local() -> &'static Path {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let usual = env::temp_dir();
        if !forbids_execution(&usual) {
            return usual;
        }
        // The folders that take memory come last.
        let session = env::var_os("XDG_RUNTIME_DIR").unwrap_or_default();
        ["/tmp".into(), "/var/tmp".into(), session, "/dev/shm".into()]
            .into_iter()
            .map(PathBuf::from)
            .find(|dir| access(dir, AccessFlags::W_OK).is_ok() && !forbids_execution(dir))
            .unwrap_or(usual)
    });
    &ROOT
}

/// Says so, if runs in this folder cannot start programs of their own.
pub fn obstacle(root: &Path) -> Option<String> {
    forbids_execution(root).then(|| {
        format!(
            "{} is mounted noexec, so nothing in a run's folders can be executed",
            root.display()
        )
    })
}

pub const REMEDY: &str = "set TMPDIR to a folder that allows execution";

fn forbids_execution(dir: &Path) -> bool {
    statvfs(dir).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_NOEXEC))
}
