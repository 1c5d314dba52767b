//! Everything that can go wrong, by what the user has to change.

use std::fmt::Display;
use std::io;

use arrow_schema::ArrowError;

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

    /// Says where in the input the fault lies.
    pub fn prefixed(self, place: impl Display) -> Self {
        match self {
            Self::Argument(message) => Self::Argument(format!("{place}: {message}")),
            Self::Type(message) => Self::Type(format!("{place}: {message}")),
            Self::Data(message) => Self::Data(format!("{place}: {message}")),
            Self::Snapshot(message) => Self::Snapshot(format!("{place}: {message}")),
            Self::Limit(message) => Self::Limit(format!("{place}: {message}")),
            Self::Io { .. } | Self::Interrupted => self,
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::Data(error.to_string())
    }
}
