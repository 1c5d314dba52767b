//! `_core.frequent_patterns` and `_core.WAPTree`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::answer::PyAnswer;
use super::pages::{PageObjects, find_all, to_page, to_row};
use super::query::to_query;
use super::sessions::PySessions;
use super::work;
use crate::sessions::Sessions;
use crate::wap::{self, Rebuild, WapTree};

#[pyfunction]
pub fn frequent_patterns(sessions: &PySessions, query: &Bound<'_, PyAny>) -> PyResult<PyAnswer> {
    let (py, query) = (query.py(), to_query(query)?);
    let mine = |cancel: &_| wap::frequent_patterns(&sessions.0, &query, Rebuild::Fastest, cancel);
    Ok(PyAnswer::of_patterns(work::run(py, mine)?, &sessions.0, &query))
}

#[pyclass(frozen, name = "WAPTree", module = "navmine._core")]
pub struct PyWapTree {
    tree: WapTree,
    sessions: Arc<Sessions>,
}

#[pymethods]
impl PyWapTree {
    #[new]
    fn new(py: Python<'_>, sessions: &PySessions) -> PyResult<Self> {
        let tree = work::run(py, |cancel| WapTree::new(&sessions.0, cancel))?;
        Ok(Self { tree, sessions: Arc::clone(&sessions.0) })
    }

    fn mine(&self, query: &Bound<'_, PyAny>, rebuild: Option<&str>) -> PyResult<PyAnswer> {
        let (py, query) = (query.py(), to_query(query)?);
        let rebuild = match rebuild {
            Some("never") => Rebuild::Never,
            Some("always") => Rebuild::Always,
            Some("adaptive") => Rebuild::Adaptive,
            _ => Rebuild::Fastest,
        };
        let answer = work::run(py, |cancel| self.tree.mine(&query, rebuild, cancel))?;
        Ok(PyAnswer::of_patterns(answer, &self.sessions, &query))
    }

    fn support(&self, pages: &Bound<'_, PyAny>) -> PyResult<usize> {
        let Some(pattern) = find_all(&to_row(pages)?, self.tree.pages()) else { return Ok(0) };
        work::run(pages.py(), |cancel| self.tree.support(&pattern, cancel))
    }

    fn first_occurrences<'py>(
        &self,
        page: &Bound<'py, PyAny>,
    ) -> PyResult<Vec<(Bound<'py, PyTuple>, u32)>> {
        let Some(id) = self.tree.pages().find(&to_page(page)?) else { return Ok(Vec::new()) };
        let mut objects = PageObjects::new(page.py(), self.tree.pages());
        let occurrences = self.tree.first_occurrences(id).into_iter();
        occurrences.map(|(prefix, count)| Ok((objects.tuple(prefix)?, count))).collect()
    }

    fn project(&self, page: &Bound<'_, PyAny>) -> PyResult<PySessions> {
        let Some(id) = self.tree.pages().find(&to_page(page)?) else {
            return Ok(Sessions::default().into());
        };
        Ok(work::run(page.py(), |cancel| self.tree.project(id, cancel))?.into())
    }
}
