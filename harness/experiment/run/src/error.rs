//! Why the harness itself could not go on.

use std::io;

use shakedown_scenario::Diagnostic;
use shakedown_scenario::text::reason;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n"))]
    BadFiles(Vec<Diagnostic>),
    #[error("cannot {action}: {}", reason(.source))]
    Io { action: String, source: io::Error },
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Supervisor(shakedown_supervisor::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<shakedown_supervisor::Error> for Error {
    fn from(error: shakedown_supervisor::Error) -> Self {
        match error {
            shakedown_supervisor::Error::Interrupted => Self::Interrupted,
            other => Self::Supervisor(other),
        }
    }
}

pub trait Context<T> {
    /// Says what could not be done, to follow "cannot".
    fn cannot(self, action: impl Into<String>) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn cannot(self, action: impl Into<String>) -> Result<T> {
        self.map_err(|source| Error::Io {
            action: action.into(),
            source: source.into(),
        })
    }
}

impl Error {
    pub fn usage(message: impl std::fmt::Display, help: &str) -> Self {
        Self::Usage(format!("{message}\n  help: {help}"))
    }
}
