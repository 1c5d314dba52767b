//! `_core.first_steps` and `_core.page_counts`, behind `navmine.report`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::pages::{PageObjects, to_object};
use super::sessions::PySessions;
use super::work;
use crate::flow::{self, PageCounts, Route, busiest};
use crate::pages::PageId;

type Moves = Vec<Vec<u32>>;
type Counts<'py> = Vec<(Bound<'py, PyAny>, u32)>;
type Routes<'py> = Vec<(Bound<'py, PyTuple>, u32)>;
/// A page, the sessions that visit it, begin at it and end at it, and the routes to and from it.
type MainPage<'py> = (Bound<'py, PyAny>, u32, u32, u32, Routes<'py>, Routes<'py>);

#[pyfunction]
pub fn first_steps<'py>(
    py: Python<'py>,
    sessions: &PySessions,
    steps: usize,
    width: usize,
) -> PyResult<Vec<(Bound<'py, PyTuple>, Moves)>> {
    let columns = work::run(py, |cancel| flow::first_steps(&sessions.0, steps, width, cancel))?;
    let mut objects = PageObjects::new(py, &sessions.0.pages);
    columns.into_iter().map(|step| Ok((objects.tuple(&step.pages)?, step.moves))).collect()
}

/// The top `k` entry pages, exit pages and main pages, the last with `routes` each way.
#[pyfunction]
pub fn page_counts<'py>(
    py: Python<'py>,
    sessions: &PySessions,
    k: usize,
    routes: usize,
    keep_backtracks: bool,
) -> PyResult<(Counts<'py>, Counts<'py>, Vec<MainPage<'py>>)> {
    let (sessions, pages) = (&*sessions.0, &sessions.0.pages);
    let (counts, centres, around) = work::run(py, |cancel| {
        let counts = PageCounts::new(sessions, cancel)?;
        let centres: Vec<PageId> =
            busiest(&counts.visits, pages, k).into_iter().map(|(page, _)| page).collect();
        let around = flow::surroundings(sessions, &centres, routes, keep_backtracks, cancel)?;
        Ok((counts, centres, around))
    })?;

    let mut objects = PageObjects::new(py, pages);
    let top = |counts: &[u32]| {
        let rows = busiest(counts, pages, k).into_iter();
        rows.map(|(page, count)| (to_object(py, &pages.get(page)), count)).collect()
    };
    let (entries, exits) = (top(&counts.entries), top(&counts.exits));
    let mut ranked = |rows: &[(Route, u32)]| -> PyResult<Routes> {
        rows.iter().map(|(route, count)| Ok((objects.tuple(route.pages())?, *count))).collect()
    };
    let main_pages = centres.iter().zip(&around).map(|(&page, around)| {
        let [visits, entries, exits] =
            [&counts.visits, &counts.entries, &counts.exits].map(|counts| counts[page as usize]);
        let name = to_object(py, &pages.get(page));
        Ok((name, visits, entries, exits, ranked(&around.to)?, ranked(&around.from)?))
    });
    Ok((entries, exits, main_pages.collect::<PyResult<_>>()?))
}
