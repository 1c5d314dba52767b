//! `_core.top_paths` and `_core.forward_paths`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::answer::PyAnswer;
use super::pages::{PageObjects, intern_session};
use super::query::to_query;
use super::sessions::PySessions;
use super::work;
use crate::pages::Pages;
use crate::tkp::{self, Counting};

pub fn counting(unit: &str, keep_backtracks: bool) -> Counting {
    match unit {
        "forward_path" => Counting::ForwardPaths,
        _ if keep_backtracks => Counting::RawSessions,
        _ => Counting::Sessions,
    }
}

#[pyfunction]
pub fn top_paths(
    sessions: &PySessions,
    query: &Bound<'_, PyAny>,
    unit: &str,
    keep_backtracks: bool,
) -> PyResult<PyAnswer> {
    let (py, query, counting) = (query.py(), to_query(query)?, counting(unit, keep_backtracks));
    Ok(work::run(py, |cancel| tkp::top_paths(&sessions.0, &[], counting, &query, cancel))?.into())
}

#[pyfunction]
pub fn forward_paths<'py>(session: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyTuple>>> {
    let (mut pages, mut clicks) = (Pages::default(), Vec::new());
    intern_session(session, &mut pages, |id| clicks.push(id), |error| error)?;
    let mut objects = PageObjects::new(session.py(), &pages);
    let paths = tkp::forward_paths(&clicks, pages.len())?;
    let to_tuple = |path: &Vec<_>| {
        session.py().check_signals()?;
        objects.tuple(path)
    };
    paths.iter().map(to_tuple).collect()
}
