//! Turns the core's errors into the exceptions of `navmine.errors` and the built-in ones.

use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyTypeError, PyValueError};
use pyo3::{PyErr, import_exception};

use crate::error::Error;

import_exception!(navmine.errors, DataError);
import_exception!(navmine.errors, LimitError);
import_exception!(navmine.errors, SnapshotError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Argument(message) => PyValueError::new_err(message),
            Error::Type(message) => PyTypeError::new_err(message),
            Error::Data(message) => DataError::new_err(message),
            Error::Snapshot(message) => SnapshotError::new_err(message),
            Error::Limit(message) => LimitError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::Io { path, source } => match source.raw_os_error() {
                // Given a number, `OSError` picks its subclass, such as `FileNotFoundError`.
                Some(number) => {
                    let reason = source.to_string().replace(&format!(" (os error {number})"), "");
                    // Windows has numbers of its own, which go last; elsewhere that one is ignored.
                    PyOSError::new_err((number, reason, path, number))
                }
                None => PyOSError::new_err(format!("{path}: {source}")),
            },
        }
    }
}
