//! Reads a `navmine.query.Query`, whose options Python has already checked.

use pyo3::prelude::*;

use super::pages::to_page;
use crate::query::{Kind, Query, Shape};

#[derive(FromPyObject)]
struct Options<'py> {
    kind: String,
    min_length: usize,
    max_length: Option<usize>,
    start: Option<Bound<'py, PyAny>>,
    end: Option<Bound<'py, PyAny>>,
    through: Option<Bound<'py, PyAny>>,
    ties: bool,
    max_patterns: usize,
    k: Option<usize>,
    min_support: Option<u64>,
    max_gap: Option<usize>,
}

pub fn to_query(query: &Bound<'_, PyAny>) -> PyResult<Query> {
    let options: Options = query.extract()?;
    let anchor = |page: Option<Bound<PyAny>>| {
        page.map(|page| to_page(&page).map(|page| page.into_owned())).transpose()
    };
    Ok(Query {
        kind: match options.kind.as_str() {
            "closed" => Kind::Closed,
            "maximal" => Kind::Maximal,
            _ => Kind::All,
        },
        shape: Shape {
            min_length: options.min_length,
            max_length: options.max_length.unwrap_or(usize::MAX),
            start: anchor(options.start)?,
            end: anchor(options.end)?,
            through: anchor(options.through)?,
        },
        min_support: options.min_support.unwrap_or(1).try_into().unwrap_or(u32::MAX),
        k: options.k,
        ties: options.ties,
        max_gap: options.max_gap,
        max_patterns: options.max_patterns,
    })
}
