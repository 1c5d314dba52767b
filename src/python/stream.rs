//! `_core.Stream` and `_core.FileLock`, behind `navmine stream`.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict};

use super::forest::PyForest;
use super::read::{PyRules, account_dict};
use super::work;
use crate::error::Error;
use crate::read::account::Reason;
use crate::sessions::Time;
use crate::stream::{Counter, Mode, Progress, State, Stream};

#[pyclass(frozen, name = "Stream", module = "navmine._core")]
pub struct PyStream {
    stream: Mutex<Stream>,
    forest: Py<PyForest>,
}

/// `navmine.stream.engine.Setup`.
#[derive(FromPyObject)]
struct Setup {
    options: String,
    lateness: Time,
    session_memory: usize,
    has_own_forest: bool,
    remembers: bool,
    follows: bool,
    needs_times: bool,
}

#[pymethods]
impl PyStream {
    /// `saved` is the attachment of the forest's snapshot, and empty for a new stream.
    #[new]
    fn new(forest: Py<PyForest>, rules: &PyRules, setup: Setup, saved: &[u8]) -> PyResult<Self> {
        let Setup { options, lateness, session_memory, remembers, follows, needs_times, .. } =
            setup;
        let state = if saved.is_empty() {
            let counter =
                Counter::new(&rules.0.options, lateness, session_memory, setup.has_own_forest);
            State { options, intake: Default::default(), counter }
        } else {
            State { options, ..State::from_bytes(saved)? }
        };
        let stream = Stream::new(state, rules.0.clone(), Mode { remembers, follows, needs_times });
        Ok(Self { stream: stream.into(), forest })
    }

    #[staticmethod]
    fn options_in(saved: &[u8]) -> PyResult<&str> {
        Ok(State::options_in(saved)?)
    }

    fn add_pipe(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        Ok(work::lock(py, &self.stream)?.add_pipe(path)?)
    }

    fn begin(&self, py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<()> {
        let stream = &mut *work::lock(py, &self.stream)?;
        work::run(py, |cancel| stream.begin(&paths, cancel))
    }

    fn advance(&self, py: Python<'_>) -> PyResult<&'static str> {
        let stream = &mut *work::lock(py, &self.stream)?;
        Ok(match self.forest.get().change(py, |forest, cancel| stream.advance(forest, cancel))? {
            Progress::Busy => "busy",
            Progress::CaughtUp => "caught up",
            Progress::Disturbed => "disturbed",
        })
    }

    fn finish(&self, py: Python<'_>, ends_sessions: bool) -> PyResult<()> {
        let stream = &mut *work::lock(py, &self.stream)?;
        self.forest.get().change(py, |forest, cancel| stream.finish(ends_sessions, forest, cancel))
    }

    /// The state file: the forest's snapshot, with the stream attached.
    fn to_snapshot<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let state = &mut work::lock(py, &self.stream)?.state;
        let bytes =
            self.forest.get().with(py, |forest, _| forest.to_snapshot(&state.to_bytes()?))?;
        Ok(PyBytes::new(py, &bytes))
    }

    /// What there is to tell the user since the last call.
    fn take_notes(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        Ok(std::mem::take(&mut work::lock(py, &self.stream)?.state.intake.notes))
    }

    fn open_sessions(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(work::lock(py, &self.stream)?.state.counter.sessionizer.open_sessions())
    }

    /// The account over all runs, as `navmine.account.report_of` takes it, and more counts.
    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let State { intake, counter, .. } = &work::lock(py, &self.stream)?.state;
        let mut account = intake.account.clone();
        account.first_unreadable.clone_from(&intake.first_unreadable);
        for reason in [Reason::Late, Reason::Reload] {
            account.retract_many(reason, counter.sessionizer.account.count(reason));
        }
        let facts = account_dict(py, &account)?;
        facts.set_item("has_one_address", intake.addresses.is_one())?;
        facts.set_item("columns", intake.columns.clone().into_py_dict(py)?)?;
        facts.set_item("clicks", counter.sessionizer.account.rows)?;
        facts.set_item("sessions", counter.sessions)?;
        facts.set_item("oversized", counter.oversized)?;
        facts.set_item("evicted", counter.sessionizer.evicted)?;
        Ok(facts)
    }
}

/// The operating system lets go of it when the process ends, however that happens.
#[pyclass(frozen, name = "FileLock", module = "navmine._core")]
pub struct PyFileLock(File);

#[pymethods]
impl PyFileLock {
    /// `None` if another process has it.
    #[staticmethod]
    fn acquire(path: PathBuf) -> PyResult<Option<Self>> {
        let file = File::options().append(true).create(true).open(&path);
        let file = file.map_err(Error::io(path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io(path.display())(error).into()),
        }
    }

    fn release(&self) -> PyResult<()> {
        Ok(self.0.unlock()?)
    }
}
