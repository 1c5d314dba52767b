//! `_core.Forest`, the state behind `navmine.TKPForest`.

use std::cell::Cell;

use parking_lot::Mutex;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyIterator};

use super::answer::{PyAnswer, to_number};
use super::input::Input;
use super::pages::{intern_session, to_object, to_row};
use super::query::to_query;
use super::sessions::PySessions;
use super::settings::Options;
use super::work;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::pages::{PageId, Pages};
use crate::sessions::Sessions;
use crate::tkp::{Added, Feed, Forest, Moment, Status};

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, name = "Forest", module = "navmine._core")]
pub struct PyForest(Mutex<Forest>);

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
        Ok(Self(Forest::new(settings.into())?.into()))
    }

    fn settings(&self, py: Python<'_>) -> PyResult<Options> {
        Ok(work::lock(py, &self.0)?.settings().into())
    }

    fn update(&self, session: &Object, time: Option<&Object>) -> PyResult<()> {
        /// Room for sessions of up to this many clicks is kept from call to call.
        const KEPT_CLICKS: usize = 1 << 10;
        thread_local!(static SCRATCH: Cell<Option<Box<(Pages, Vec<PageId>)>>> = Cell::default());

        let mut scratch = SCRATCH.take().unwrap_or_default();
        let (pages, clicks) = &mut *scratch;
        intern_session(session, pages, clicks)?;
        let (time, feed) = (time.map(to_moment).transpose()?, &mut Feed::new(pages));
        // Most sessions only go into the buffer, which is quicker than letting go of the GIL.
        if work::lock(session.py(), &self.0)?.add(clicks, time, feed, None)? == Added::NeedsFold {
            let _ = self.with(session.py(), |forest, cancel| {
                forest.add(clicks, time, feed, Some(cancel))
            })?;
        }
        if clicks.len() <= KEPT_CLICKS {
            pages.clear();
            clicks.clear();
            SCRATCH.set(Some(scratch));
        }
        Ok(())
    }

    /// Returns how many sessions went in, and the error that stopped the rest.
    fn update_many(
        &self,
        source: &Object,
        times: Option<Bound<PyIterator>>,
    ) -> (usize, Option<PyErr>) {
        let mut update = Update { forest: self, py: source.py(), times, added: 0 };
        let outcome = update.read(source);
        (update.added, outcome.err())
    }

    fn maintain(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, Forest::maintain)
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        // With a copy, no thread ever holds two locks.
        let other = other.with(py, |other, _| Ok(other.clone()))?;
        self.with(py, |forest, cancel| forest.merge(other, cancel))
    }

    fn top<'py>(
        &self,
        query: &Object<'py>,
    ) -> PyResult<(PyAnswer, bool, Option<Object<'py>>, Figures<'py>)> {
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
        let references = work::lock(py, &self.0)?.kr_list();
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
        Ok((Self(forest.into()), PyBytes::new(py, attachment)))
    }
}

impl PyForest {
    /// The job takes the lock with it, so a signal handler that uses this forest only has to wait.
    pub fn with<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&mut Forest, &Cancel) -> Result<T> + Send,
    ) -> PyResult<T> {
        let mut forest = work::lock(py, &self.0)?;
        work::run(py, move |cancel| job(&mut forest, cancel))
    }
}

/// One call of `update_many`.
struct Update<'a, 'py> {
    forest: &'a PyForest,
    py: Python<'py>,
    times: Option<Bound<'py, PyIterator>>,
    added: usize,
}

impl Update<'_, '_> {
    fn read(&mut self, source: &Object) -> PyResult<()> {
        if let Ok(sessions) = source.cast::<PySessions>() {
            self.add(&sessions.get().0)?;
        } else {
            let (mut input, mut has_more) = (Input::open(source)?, true);
            while has_more {
                let mut chunk = Sessions::default();
                let outcome = input.read_chunk(&mut chunk);
                self.add(&chunk)?;
                has_more = outcome?;
            }
        }
        match self.times.as_mut().and_then(Iterator::next) {
            Some(_) => {
                Err(Error::Argument("times= has more times than there are sessions".into()).into())
            }
            None => Ok(()),
        }
    }

    fn add(&mut self, sessions: &Sessions) -> PyResult<()> {
        let mut times = Vec::new();
        let timing = self.times.as_mut().map(|source| -> PyResult<()> {
            for _ in 0..sessions.len() {
                let too_few =
                    || Error::Argument("times= has fewer times than there are sessions".into());
                times.push(to_moment(&source.next().ok_or_else(too_few)??)?);
            }
            Ok(())
        });
        let count = if timing.is_some() { times.len() } else { sessions.len() };
        let added = &mut self.added;
        self.forest.with(self.py, |forest, cancel| {
            let mut feed = Feed::new(&sessions.pages);
            for index in 0..count {
                cancel.check()?;
                let own_time = || sessions.span(index).map(|span| span.end as f64 / 1e6);
                let time = times.get(index).copied().or_else(own_time);
                let _ = forest.add(sessions.get(index), time, &mut feed, Some(cancel))?;
                *added += 1;
            }
            Ok(())
        })?;
        timing.unwrap_or(Ok(()))
    }
}

fn to_moment(time: &Object) -> PyResult<Moment> {
    if (time.is_instance_of::<PyFloat>() || time.is_exact_instance_of::<PyInt>())
        && let Ok(seconds) = time.extract::<f64>()
        && seconds.is_finite()
    {
        return Ok(seconds);
    }
    let py = time.py();
    let units = py.import(intern!(py, "navmine.units"))?;
    units.call_method1(intern!(py, "epoch_seconds"), (time,))?.extract()
}
