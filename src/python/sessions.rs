//! `_core.Sessions`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyTuple};

use super::input::Input;
use super::pages::{PageObjects, find_all, to_object, to_page, to_row};
use super::{arrow, output, work};
use crate::arrow::export::session_batches;
use crate::output::SessionLines;
use crate::pages::PageId;
use crate::sessions::{Sessions, Time};
use crate::wap;

#[pyclass(frozen, name = "Sessions", module = "navmine._core")]
pub struct PySessions(pub Arc<Sessions>);

impl From<Sessions> for PySessions {
    fn from(sessions: Sessions) -> Self {
        Self(Arc::new(sessions))
    }
}

#[pymethods]
impl PySessions {
    #[new]
    fn new(data: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut input = Input::open(data)?;
        let mut sessions = Sessions::default();
        let mut has_more = input.read_chunk(&mut sessions)?;
        if let Ok(list) = data.cast::<PyList>() {
            sessions.expect(list.len());
        }
        while has_more {
            has_more = input.read_chunk(&mut sessions)?;
        }
        Ok(sessions.into())
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn clicks(&self) -> usize {
        self.0.clicks().len()
    }

    #[getter]
    fn page_count(&self) -> usize {
        self.0.pages.len()
    }

    /// The times of each session's first and last click, or nothing if they are unknown.
    fn times(&self) -> (Vec<Time>, Vec<Time>) {
        let spans = (0..self.0.len()).filter_map(|row| self.0.span(row));
        spans.map(|span| (span.start, span.end)).unzip()
    }

    fn pages<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, PyAny>> {
        let pages = &self.0.pages;
        (0..pages.len() as PageId).map(|id| to_object(py, &pages.get(id))).collect()
    }

    fn has_page(&self, page: &Bound<'_, PyAny>) -> bool {
        to_page(page).is_ok_and(|page| self.0.pages.find(&page).is_some())
    }

    fn tuples<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
    ) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let mut objects = PageObjects::new(py, &self.0.pages);
        (start..stop.min(self.0.len())).map(|row| objects.tuple(self.0.get(row))).collect()
    }

    fn select(&self, py: Python<'_>, indices: Vec<usize>) -> PyResult<Self> {
        Ok(work::run(py, |_| self.0.select(indices))?.into())
    }

    fn containing(&self, pages: &Bound<'_, PyAny>, max_gap: Option<usize>) -> PyResult<Self> {
        let Some(row) = find_all(&to_row(pages)?, &self.0.pages) else {
            return Ok(Sessions::default().into());
        };
        let chosen = work::run(pages.py(), |cancel| {
            self.0.select(wap::supporters(&self.0, &row, max_gap, cancel)?)
        })?;
        Ok(chosen.into())
    }

    fn write(&self, file: &Bound<'_, PyAny>, to: &str) -> PyResult<()> {
        output::write(&SessionLines::new(&self.0, output::format(to)?), file)
    }

    fn arrow_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        arrow::export(py, session_batches(Arc::clone(&self.0)))
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        output::pickle(&*self.0)
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(output::unpickle::<Sessions>(data)?.into())
    }
}
