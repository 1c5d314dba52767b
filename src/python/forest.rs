//! `_core.Forest`, the state behind `navmine.TKPForest`.

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator};

use super::allocator::frugally;
use super::answer::{PyAnswer, to_number};
use super::pages::{to_object, to_row};
use super::query::to_query;
use super::settings::Options;
use super::update::{self, Inbox};
use super::work;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::tkp::{Forest, Moment, Status};

type Object<'py> = Bound<'py, PyAny>;
/// The rows, whether they are exact, the support that may have been missed, and the figures.
type Top<'py> = (PyAnswer, bool, Option<Object<'py>>, Figures<'py>);

#[pyclass(frozen, name = "Forest", module = "navmine._core")]
pub struct PyForest {
    pub forest: Mutex<Forest>,
    /// Empty while an update is using it.
    pub inbox: Mutex<Option<Box<Inbox>>>,
}

impl From<Forest> for PyForest {
    fn from(forest: Forest) -> Self {
        Self { forest: forest.into(), inbox: Mutex::default() }
    }
}

#[derive(IntoPyObject)]
struct Figures<'py> {
    total: Object<'py>,
    late: u64,
    span: Option<(Moment, Moment)>,
    nodes: usize,
    memory_used: usize,
}

impl<'py> Figures<'py> {
    fn new(
        py: Python<'py>,
        Status { scale, total, late, span, nodes, memory_used }: Status,
    ) -> Self {
        Self { total: to_number(py, total, scale), late, span, nodes, memory_used }
    }
}

#[pymethods]
impl PyForest {
    #[new]
    fn new(settings: Options) -> PyResult<Self> {
        Ok(Forest::new(settings.into())?.into())
    }

    fn settings(&self, py: Python<'_>) -> PyResult<Options> {
        Ok(work::lock(py, &self.forest)?.settings().into())
    }

    fn update(&self, session: &Object, time: Option<&Object>) -> PyResult<()> {
        update::one(self, session, time)
    }

    /// Returns how many sessions went in, and the error that stopped the rest.
    fn update_many(
        &self,
        source: &Object,
        times: Option<Bound<PyIterator>>,
    ) -> (usize, Option<PyErr>) {
        let mut added = 0;
        let outcome = update::many(self, source, times, &mut added);
        (added, outcome.err())
    }

    fn maintain(&self, py: Python<'_>) -> PyResult<()> {
        self.change(py, Forest::maintain)
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        // With a copy, no thread ever holds two locks.
        let other = other.with(py, |other, _| Ok(other.clone()))?;
        self.change(py, |forest, cancel| forest.merge(other, cancel))
    }

    fn top<'py>(&self, query: &Object<'py>) -> PyResult<Top<'py>> {
        let (py, query) = (query.py(), to_query(query)?);
        let (ranking, status) = self.with(py, |forest, cancel| forest.top(&query, cancel))?;
        let missed = ranking.missed.map(|missed| to_number(py, missed, status.scale));
        Ok((ranking.answer.into(), ranking.is_exact, missed, Figures::new(py, status)))
    }

    fn bounds<'py>(&self, pages: &Object<'py>) -> PyResult<(Object<'py>, Object<'py>)> {
        let (py, path) = (pages.py(), to_row(pages)?);
        if path.is_empty() {
            return Err(Error::Argument("a path has at least one page".into()).into());
        }
        let (bounds, status) = self.with(py, |forest, cancel| forest.bounds(&path, cancel))?;
        Ok((to_number(py, bounds.lower, status.scale), to_number(py, bounds.upper, status.scale)))
    }

    fn figures<'py>(&self, py: Python<'py>) -> PyResult<Figures<'py>> {
        Ok(Figures::new(py, self.with(py, |forest, cancel| forest.status(cancel))?))
    }

    fn kr_list<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<(Object<'py>, u64)>>> {
        let references = work::lock(py, &self.forest)?.kr_list();
        Ok(references
            .map(|list| list.iter().map(|(page, esup)| (to_object(py, page), *esup)).collect()))
    }

    fn to_snapshot<'py>(
        &self,
        py: Python<'py>,
        attachment: &[u8],
    ) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.with(py, |forest, _| forest.to_snapshot(attachment))?))
    }

    #[staticmethod]
    fn from_snapshot<'py>(py: Python<'py>, data: &[u8]) -> PyResult<(Self, Bound<'py, PyBytes>)> {
        let (forest, attachment) = work::run(py, |_| Forest::from_snapshot(data))?;
        Ok((forest.into(), PyBytes::new(py, attachment)))
    }
}

impl PyForest {
    /// For a job that may fold.
    pub fn change<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&mut Forest, &Cancel) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.with(py, |forest, cancel| frugally(|| job(forest, cancel)))
    }

    /// The job takes the lock with it, so a signal handler that uses this forest only has to wait.
    pub fn with<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&mut Forest, &Cancel) -> Result<T> + Send,
    ) -> PyResult<T> {
        let mut forest = work::lock(py, &self.forest)?;
        work::run(py, move |cancel| job(&mut forest, cancel))
    }
}
