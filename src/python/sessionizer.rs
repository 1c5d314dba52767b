//! `_core.Sessionizer`.

use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyList, PyString};

use super::arrow::ArrayStream;
use super::read::{PyRules, account_dict};
use super::sessions::PySessions;
use super::{output, work};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::read::cells::{Cells, are_integers, put_float, put_integer};
use crate::read::frames::sift;
use crate::read::plan::Plan;
use crate::read::rules::Rules;
use crate::read::sessionizer::Sessionizer;
use crate::read::sifter::Memo;
use crate::sessions::{Sessions, Time};

/// Fewer clicks than this take less time than giving up the GIL may.
const FEW_CLICKS: usize = 256;
/// This many take long enough to be worth the copy of the state that lets Ctrl-C stop them.
const MANY_CLICKS: usize = 1 << 21;

#[pyclass(frozen, name = "Sessionizer", module = "navmine._core")]
pub struct PySessionizer {
    rules: Arc<Rules>,
    sessionizer: Mutex<Sessionizer>,
    /// Sessions that have ended. They stay here if Ctrl-C takes the place of a call's result.
    unclaimed: Mutex<Sessions>,
}

#[pymethods]
impl PySessionizer {
    #[new]
    fn new(rules: &PyRules, lateness: Time, memory: usize) -> Self {
        let sessionizer = Sessionizer::new(&rules.0.options, lateness, memory).into();
        Self { rules: rules.0.clone(), sessionizer, unclaimed: Mutex::default() }
    }

    /// Each argument is a list or an Arrow column. Returns `None` if no session has ended.
    fn push(
        &self,
        visitors: &Bound<'_, PyAny>,
        times: &Bound<'_, PyAny>,
        pages: &Bound<'_, PyAny>,
    ) -> PyResult<Option<PySessions>> {
        let [visitors_column, times, pages] =
            [Column::of(visitors)?, Column::of(times)?, Column::of(pages)?];
        if pages.has_others || pages.has_numbers && pages.has_text {
            return Err(PyTypeError::new_err("pages must be all str or all int"));
        }
        let plan = Plan::of_bare_clicks(&self.rules.options, pages.has_numbers);
        let columns = [(0, visitors_column.cells), (1, times.cells), (2, pages.cells)];
        let lengths = columns.each_ref().map(|(_, cells)| cells.len());
        if lengths != [lengths[0]; 3] {
            let message =
                format!("visitors, times and pages must be equally long, not {lengths:?}");
            return Err(PyValueError::new_err(message));
        }
        let clicks = |cancel: &Cancel| {
            let place = |row| format!("click {row}");
            let clicks = sift(&columns, &plan, &self.rules, &mut Memo::default(), &place, cancel)?;
            match clicks.account.mostly_unreadable() {
                Some(first) => Err(Error::Argument(first.why.clone()).prefixed(&first.place)),
                None => Ok(clicks),
            }
        };
        let py = visitors.py();
        if lengths[0] < FEW_CLICKS {
            let clicks = clicks(&Cancel::default())?;
            self.set_aside(work::lock(py, &self.sessionizer)?.push(clicks)?)?;
        } else if lengths[0] < MANY_CLICKS {
            let clicks = py.detach(|| clicks(&Cancel::default()))?;
            py.check_signals()?;
            py.detach(|| self.set_aside(self.sessionizer.lock().push(clicks)?))?;
        } else {
            let mut sessionizer = work::lock(py, &self.sessionizer)?;
            work::run(py, move |cancel| {
                self.set_aside(sessionizer.push_cancellable(clicks(cancel)?, cancel)?)
            })?;
        }
        self.claim(py)
    }

    fn flush(&self, py: Python<'_>) -> PyResult<Option<PySessions>> {
        py.detach(|| self.set_aside(self.sessionizer.lock().flush()?))?;
        self.claim(py)
    }

    fn account<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let account = work::lock(py, &self.sessionizer)?.account.clone();
        account_dict(py, &account)
    }

    #[getter]
    fn open(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(work::lock(py, &self.sessionizer)?.open_sessions())
    }

    #[getter]
    fn evicted(&self, py: Python<'_>) -> PyResult<u64> {
        Ok(work::lock(py, &self.sessionizer)?.evicted)
    }

    fn state(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut state = output::pickle(&*work::lock(py, &self.sessionizer)?)?;
        let unclaimed = &*self.unclaimed.lock();
        if !unclaimed.is_empty() {
            state.extend(output::pickle(unclaimed)?);
        }
        Ok(state)
    }

    fn restore(&self, py: Python<'_>, state: &[u8]) -> PyResult<()> {
        let (sessionizer, rest) = output::unpickle_first(state)?;
        *work::lock(py, &self.sessionizer)? = sessionizer;
        if !rest.is_empty() {
            *self.unclaimed.lock() = output::unpickle(rest)?;
        }
        Ok(())
    }
}

impl PySessionizer {
    fn set_aside(&self, ended: Sessions) -> Result<()> {
        self.unclaimed.lock().append(ended)
    }

    /// A signal that is still pending would be raised before the caller had stored the result.
    fn claim(&self, py: Python<'_>) -> PyResult<Option<PySessions>> {
        py.check_signals()?;
        let mut unclaimed = self.unclaimed.lock();
        Ok((!unclaimed.is_empty()).then(|| std::mem::take(&mut *unclaimed).into()))
    }
}

/// Values as cells, and the kinds that were among them.
#[derive(Default)]
struct Column {
    cells: Cells,
    has_text: bool,
    has_numbers: bool,
    has_others: bool,
}

impl Column {
    fn of(values: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut column = Self::default();
        if let Ok(list) = values.cast::<PyList>() {
            list.iter().try_for_each(|value| column.push(&value))?;
        } else {
            let chunks = ArrayStream::open(values)?;
            column.has_numbers = are_integers(chunks.data_type());
            for chunk in chunks {
                column.cells.extend(&chunk?)?;
                values.py().check_signals()?;
            }
        }
        Ok(column)
    }

    fn push(&mut self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        if let Ok(text) = value.cast::<PyString>() {
            self.has_text = true;
            self.push_text(text.to_str()?.as_bytes());
        } else if let Ok(number) = value.cast::<PyFloat>() {
            self.has_numbers |= !number.value().is_nan();
            self.cells.push(|text| put_float(number.value(), text));
        } else if value.is_none() {
            self.push_text(b"");
        } else if let Some(number) =
            value.extract::<i64>().ok().filter(|_| !value.is_instance_of::<PyBool>())
        {
            self.has_numbers = true;
            self.cells.push(|text| put_integer(number, text));
        } else {
            // A `datetime`, a UUID or a tuple is known by how it prints.
            self.has_others = true;
            match value.cast::<PyBytes>() {
                Ok(bytes) => self.push_text(bytes.as_bytes()),
                Err(_) => self.push_text(value.str()?.to_str()?.as_bytes()),
            }
        }
        Ok(())
    }

    fn push_text(&mut self, cell: &[u8]) {
        self.cells.push(|text| text.extend_from_slice(cell));
    }
}
