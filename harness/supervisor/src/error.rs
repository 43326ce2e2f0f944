//! The harness's own failures. What it merely cannot do here is a [`Gap`](crate::evidence::Gap).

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
    #[error("cannot run the command: {0}")]
    System(io::Error),
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Write {
            path: path.into(),
            error,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::System(error)
    }
}
