//! Why PTX could not be loaded.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("line {line} of the PTX: {message}")]
    Syntax { line: u32, message: String },
    #[error("the PTX is past a limit: {0}")]
    Limit(String),
    /// Valid PTX, of a kind that is not executed.
    #[error("unsupported {0}")]
    Unsupported(String),
    #[error("`{0}` is defined more than once")]
    Duplicate(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
