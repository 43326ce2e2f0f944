//! The harness's own failures. What it merely cannot do here is a [`Gap`](shakedown_evidence::Gap).

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// [`interrupt`](crate::interrupt) was called. No process of the run is left.
    #[error("interrupted")]
    Interrupted,
    /// The job makes no sense.
    #[error("{0}")]
    Invalid(String),
    #[error("cannot write {}: {error}", path.display())]
    Write { path: PathBuf, error: io::Error },
    #[error(
        "the disk that holds {} is full, so no run there can be judged: {error}\n  help: make room, \
         or set TMPDIR to a folder that has more",
        path.display()
    )]
    Full { path: PathBuf, error: io::Error },
    #[error("cannot run the command: {0}")]
    System(io::Error),
}

impl Error {
    /// Wraps a failure to write one of the harness's own files.
    pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| {
            let path = path.into();
            if is_full(&error) {
                Self::Full { path, error }
            } else {
                Self::Write { path, error }
            }
        }
    }
}

pub(crate) fn is_full(error: &io::Error) -> bool {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded)
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::System(error)
    }
}
