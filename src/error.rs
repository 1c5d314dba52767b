//! Everything that can go wrong, by what the user has to change.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument of the right type with a value that makes no sense.
    #[error("{0}")]
    Argument(String),
    /// An argument, a session or a page of the wrong type.
    #[error("{0}")]
    Type(String),
    /// Input that cannot be read.
    #[error("{0}")]
    Data(String),
    #[error("{0}")]
    Snapshot(String),
    #[error("{0}")]
    Limit(String),
    #[error("{path}: {source}")]
    Io { path: String, source: io::Error },
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// For `map_err`: ties a failure of the operating system to the file that it concerns.
    pub fn io(path: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_string(), source }
    }
}
