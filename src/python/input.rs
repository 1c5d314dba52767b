//! Sessions from Python iterables and Arrow columns, a chunk at a time.

use arrow_array::ArrayRef;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

use super::arrow::ArrayStream;
use super::pages::intern_session;
use super::{scattered, work};
use crate::arrow::lists::append_lists;
use crate::error::Error;
use crate::sessions::Sessions;

/// Clicks and sessions that are read between two looks for Ctrl-C.
const CHUNK: usize = 1 << 16;
/// Rows of an Arrow column that are read at once.
const ARROW_ROWS: usize = 1 << 20;

enum Source<'py> {
    Objects { objects: Bound<'py, PyIterator>, list: Option<Bound<'py, PyList>> },
    Column { stream: ArrayStream, rest: Option<ArrayRef> },
}

pub struct Input<'py> {
    py: Python<'py>,
    source: Source<'py>,
    sessions_read: usize,
}

impl<'py> Input<'py> {
    pub fn open(data: &Bound<'py, PyAny>) -> PyResult<Self> {
        let source = if data.hasattr("__arrow_c_stream__")? {
            Source::Column { stream: ArrayStream::open(data)?, rest: None }
        } else {
            Source::Objects { objects: data.try_iter()?, list: data.cast_exact().ok().cloned() }
        };
        Ok(Self { py: data.py(), source, sessions_read: 0 })
    }

    /// Adds the next sessions to `sessions`, and tells whether more may follow.
    /// After an error, the sessions before the bad one have been added.
    pub fn read_chunk(&mut self, sessions: &mut Sessions) -> PyResult<bool> {
        self.py.check_signals()?;
        let read = &mut self.sessions_read;
        match &mut self.source {
            Source::Objects { objects, list } => {
                read_objects(objects, list.as_ref(), sessions, read)
            }
            Source::Column { stream, rest } => {
                let Some(column) = rest.take().map(Ok).or_else(|| stream.next()).transpose()?
                else {
                    return Ok(false);
                };
                let rows = column.len().min(ARROW_ROWS);
                *rest = (rows < column.len()).then(|| column.slice(rows, column.len() - rows));
                let chunk = column.slice(0, rows);
                work::run(self.py, |_| append_lists(sessions, &chunk, *read))?;
                *read += rows;
                Ok(true)
            }
        }
    }
}

fn read_objects(
    objects: &mut Bound<'_, PyIterator>,
    list: Option<&Bound<'_, PyList>>,
    sessions: &mut Sessions,
    read: &mut usize,
) -> PyResult<bool> {
    let size = |sessions: &Sessions| sessions.len() + sessions.clicks().len();
    let full = size(sessions) + CHUNK;
    while size(sessions) < full {
        if let Some(list) = list.filter(|_| read.is_multiple_of(scattered::BATCH)) {
            scattered::fetch(list, *read);
        }
        let Some(session) = objects.next() else { return Ok(false) };
        let place = |error: Error| error.prefixed(format_args!("session {read}"));
        let (pages, clicks) = sessions.open();
        intern_session(&session?, pages, |id| clicks.push(id), place)?;
        sessions.end_session(None)?;
        *read += 1;
    }
    Ok(true)
}
