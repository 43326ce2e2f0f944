//! The one error type, and how a failed call becomes one.

use std::fmt::{self, Debug, Display};
use std::io::{self, Write};
use std::process::ExitCode;

use crate::guarded;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure in words. It is plain text, so one rank can send it to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What failed, on what, and why.
    pub message: String,
    /// What to do about it.
    pub help: String,
}

impl Error {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
        }
    }

    /// Replaces the general remedy with one that the caller knows to be better.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self::new(self.message, help)
    }

    /// Prints the error, and returns the status to exit with.
    pub fn report(&self) -> ExitCode {
        to_stderr(&format!("{self}\n"));
        ExitCode::FAILURE
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}\n  help: {}", self.message, self.help)
    }
}

impl std::error::Error for Error {}

/// Why a call failed.
pub trait Cause: Debug {
    /// The reason in words, with its usual remedy.
    fn explain(&self) -> Error;
}

/// Turns a call's result into "cannot ACTION: REASON".
pub trait Cannot<T> {
    /// Unguarded, this is `unwrap`.
    fn cannot(self, action: impl Display) -> Result<T>;
}

impl<T, C: Cause> Cannot<T> for Result<T, C> {
    #[track_caller]
    fn cannot(self, action: impl Display) -> Result<T> {
        if !guarded() {
            return Ok(self.unwrap());
        }
        self.map_err(|cause| {
            let Error { message, help } = cause.explain();
            Error::new(format!("cannot {action}: {message}"), help)
        })
    }
}

/// Tells of a problem that the program has worked around.
pub fn warn(message: impl Display) {
    to_stderr(&format!("warning: {message}\n"));
}

/// One write, so that ranks do not interleave. If it fails there is nowhere left to say so,
/// and `eprint!` would panic.
pub(crate) fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
