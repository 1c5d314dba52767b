//! `_core.Rules` and `_core.Reader`.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, OnceLock};
use std::{panic, thread};

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict};

use super::allocator::frugally;
use super::arrow::ArrayStream;
use super::sessions::PySessions;
use super::work;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::read::account::Account;
use crate::read::frames::is_wanted;
use crate::read::reader::{Input, Reader};
use crate::read::rules::{Bots, Rules};

#[pyclass(frozen, name = "Rules", module = "navmine._core")]
pub struct PyRules(pub Arc<Rules>);

#[pymethods]
impl PyRules {
    /// `options` is JSON.
    #[new]
    fn new(options: &str, bot_list: PathBuf) -> PyResult<Self> {
        static BOTS: OnceLock<Arc<Bots>> = OnceLock::new();
        let bots = BOTS.get_or_init(|| Bots::with_list(bot_list).into());
        let options =
            serde_json::from_str(options).map_err(|error| Error::Argument(error.to_string()))?;
        Ok(Self(Rules::new(options, bots.clone())?.into()))
    }
}

#[pyclass(frozen, name = "Reader", module = "navmine._core")]
pub struct PyReader {
    rules: Arc<Rules>,
    reader: Mutex<Reader>,
    progress: AtomicU64,
}

#[pymethods]
impl PyReader {
    #[new]
    fn new(rules: &PyRules) -> Self {
        let rules = rules.0.clone();
        Self { reader: Reader::new(rules.clone()).into(), rules, progress: AtomicU64::new(0) }
    }

    /// The bytes taken from files and streams so far. Any thread may ask.
    #[getter]
    fn progress(&self) -> u64 {
        self.progress.load(Relaxed)
    }

    fn read_files(&self, py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<()> {
        let inputs = paths.into_iter().map(Input::File).collect();
        self.run(py, |reader, cancel| reader.read(inputs, &self.progress, cancel))
    }

    /// The calling thread takes the chunks, so that Ctrl-C ends a wait for a silent pipe.
    fn read_stream(&self, name: String, chunks: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, (sender, receiver)) = (chunks.py(), mpsc::sync_channel(2));
        let bytes = Box::new(Received { receiver, chunk: Cursor::default() });
        let stop = Cancel::default();
        let read = |reader: &mut Reader, _: &Cancel| {
            reader.read(vec![Input::Stream { name, bytes }], &self.progress, &stop)
        };
        thread::scope(|scope| {
            let reading = scope.spawn(|| Python::attach(|py| self.run(py, read)));
            let feed = || {
                for chunk in chunks.try_iter()? {
                    let chunk = chunk?.cast_into::<PyBytes>()?.as_bytes().to_vec();
                    if py.detach(|| sender.send(chunk)).is_err() {
                        break;
                    }
                    py.check_signals()?;
                }
                Ok(())
            };
            let fed: PyResult<()> = feed().inspect_err(|_| stop.request());
            drop(sender);
            fed.and(
                py.detach(|| reading.join()).unwrap_or_else(|cause| panic::resume_unwind(cause)),
            )
        })
    }

    fn read_frame(&self, name: &str, frame: &Bound<'_, PyAny>) -> PyResult<()> {
        let chunks = ArrayStream::open(frame)?;
        self.run(frame.py(), |reader, cancel| reader.read_frame(name, chunks, cancel))
    }

    fn wants_column(&self, name: &str) -> bool {
        is_wanted(name, &self.rules.options)
    }

    fn finish<'py>(&self, py: Python<'py>) -> PyResult<(PySessions, Bound<'py, PyDict>)> {
        let fresh = Reader::new(self.rules.clone());
        let (sessions, summary) =
            self.run(py, |reader, cancel| std::mem::replace(reader, fresh).finish(cancel))?;
        let facts = account_dict(py, &summary.account)?;
        facts.set_item("from_clicks", summary.from_clicks)?;
        facts.set_item("visitors", summary.visitors)?;
        facts.set_item("has_one_address", summary.has_one_address)?;
        facts.set_item("columns", summary.columns.into_py_dict(py)?)?;
        let spans = || (0..sessions.len()).filter_map(|session| sessions.span(session));
        facts.set_item(
            "period",
            spans().map(|span| span.start).min().zip(spans().map(|span| span.end).max()),
        )?;
        Ok((sessions.into(), facts))
    }
}

impl PyReader {
    pub fn of_part(rules: &PyRules) -> Self {
        Self { reader: Reader::of_part(rules.0.clone()).into(), ..Self::new(rules) }
    }

    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&mut Reader, &Cancel) -> Result<T> + Send,
    ) -> PyResult<T> {
        let reader = &mut *work::lock(py, &self.reader)?;
        work::run(py, |cancel| frugally(|| job(reader, cancel)))
    }
}

/// What `navmine.account.report_of` takes.
pub fn account_dict<'py>(py: Python<'py>, account: &Account) -> PyResult<Bound<'py, PyDict>> {
    let facts = PyDict::new(py);
    facts.set_item("rows", account.rows)?;
    facts.set_item("kept", account.kept)?;
    facts.set_item("dropped", account.dropped().into_py_dict(py)?)?;
    let first = account.first_unreadable.as_ref();
    facts.set_item("first_unreadable", first.map(|row| format!("{}: {}", row.place, row.why)))?;
    Ok(facts)
}

struct Received {
    receiver: Receiver<Vec<u8>>,
    chunk: Cursor<Vec<u8>>,
}

impl Read for Received {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let Ok(chunk) = self.receiver.recv() else { break };
            self.chunk = Cursor::new(chunk);
        }
        self.chunk.read(buffer)
    }
}
