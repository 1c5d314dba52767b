//! Pages, and sequences of them, between Python and Rust.

use std::borrow::Cow;

use hashbrown::HashMap;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFrozenSet, PyInt, PyIterator, PyList, PySet, PyString,
    PyTuple,
};

use crate::error::{Error, Result};
use crate::pages::{Page, PageId, Pages};

#[inline]
pub fn to_page<'a>(object: &'a Bound<'_, PyAny>) -> Result<Page<'a>> {
    if let Ok(name) = object.cast_exact::<PyString>() {
        if let Ok(name) = name.to_str() {
            return Ok(Page::Text(Cow::Borrowed(name)));
        }
    } else if object.is_exact_instance_of::<PyInt>()
        && let Ok(number) = object.extract()
    {
        return Ok(Page::Int(number));
    }
    to_unusual_page(object)
}

/// Takes subclasses and NumPy's scalars, and says what is wrong with the rest.
#[cold]
fn to_unusual_page<'a>(object: &'a Bound<'_, PyAny>) -> Result<Page<'a>> {
    if let Ok(name) = object.cast::<PyString>() {
        let invalid = |_| Error::Argument(format!("page {object:?} is not valid Unicode"));
        return name.to_str().map(|name| Page::Text(name.into())).map_err(invalid);
    }
    match object.extract() {
        Ok(number) if !object.is_instance_of::<PyBool>() => Ok(Page::Int(number)),
        Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
            Err(Error::Argument(format!("page {object} needs over 64 signed bits")))
        }
        _ => Err(Error::Type(format!("a page is a str or an int, not {}", describe(object)))),
    }
}

fn describe(object: &Bound<'_, PyAny>) -> String {
    match object.get_type().name() {
        Ok(name) if !object.is_none() => name.to_string(),
        _ => "None".into(),
    }
}

/// Calls `visit` with each page of a session. `place` gives navmine's own errors their place.
#[inline]
pub fn for_each_page(
    session: &Bound<'_, PyAny>,
    place: impl Fn(Error) -> Error,
    mut visit: impl FnMut(Page) -> Result<()>,
) -> PyResult<()> {
    let mut take = |item: &Bound<PyAny>| to_page(item).and_then(&mut visit).map_err(&place);
    if let Ok(list) = session.cast_exact::<PyList>() {
        list.iter().try_for_each(|item| take(&item))?;
    } else if let Ok(tuple) = session.cast_exact::<PyTuple>() {
        tuple.iter_borrowed().try_for_each(|item| take(&item))?;
    } else {
        for item in iterate_session(session).map_err(&place)? {
            take(&item?)?;
        }
    }
    Ok(())
}

fn iterate_session<'py>(session: &Bound<'py, PyAny>) -> Result<Bound<'py, PyIterator>> {
    let is_text = session.is_instance_of::<PyString>()
        || session.is_instance_of::<PyBytes>()
        || session.is_instance_of::<PyByteArray>();
    let has_no_order = session.is_instance_of::<PySet>()
        || session.is_instance_of::<PyFrozenSet>()
        || session.is_instance_of::<PyDict>();
    let hint = if is_text {
        "; write [[\"/a\", \"/b\"]] for one session of two pages, or read([...]) for files"
    } else {
        ""
    };
    let pages = if is_text || has_no_order { None } else { session.try_iter().ok() };
    pages.ok_or_else(|| {
        Error::Type(format!("a session is a sequence of pages, not {}{hint}", describe(session)))
    })
}

/// Adds the pages of one session to `clicks`.
#[inline]
pub fn intern_session(
    session: &Bound<'_, PyAny>,
    pages: &mut Pages,
    clicks: &mut Vec<PageId>,
) -> PyResult<()> {
    for_each_page(session, |error| error, |page| pages.intern(&page).map(|id| clicks.push(id)))
}

/// The ids of a row that the user spelled out, or `None` if one of its pages is unknown.
pub fn find_all(row: &[Page], pages: &Pages) -> Option<Vec<PageId>> {
    row.iter().map(|page| pages.find(page)).collect()
}

/// The pages of a row that the user spelled out.
pub fn to_row(row: &Bound<'_, PyAny>) -> PyResult<Vec<Page<'static>>> {
    let mut pages = Vec::new();
    for_each_page(
        row,
        |error| error,
        |page| {
            pages.push(page.into_owned());
            Ok(())
        },
    )?;
    Ok(pages)
}

pub fn to_object<'py>(py: Python<'py>, page: &Page) -> Bound<'py, PyAny> {
    match page {
        Page::Text(name) => PyString::new(py, name).into_any(),
        Page::Int(number) => PyInt::new(py, *number).into_any(),
    }
}

/// Makes tuples that share one Python object for each page.
pub struct PageObjects<'a, 'py> {
    py: Python<'py>,
    pages: &'a Pages,
    made: HashMap<PageId, Bound<'py, PyAny>>,
}

impl<'a, 'py> PageObjects<'a, 'py> {
    pub fn new(py: Python<'py>, pages: &'a Pages) -> Self {
        Self { py, pages, made: HashMap::new() }
    }

    pub fn tuple(&mut self, ids: &[PageId]) -> PyResult<Bound<'py, PyTuple>> {
        let Self { py, pages, made } = self;
        let object = |&id| made.entry(id).or_insert_with(|| to_object(*py, &pages.get(id))).clone();
        PyTuple::new(*py, ids.iter().map(object))
    }
}
