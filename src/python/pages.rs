//! Pages, and sequences of them, between Python and Rust.

use std::borrow::Cow;

use hashbrown::HashMap;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFrozenSet, PyInt, PyIterator, PyList, PySet, PyString,
    PyTuple,
};
use pyo3::{ffi, intern};

use crate::error::{Error, Result};
use crate::pages::{Page, PageId, Pages};
use crate::sessions::check_size;

/// Takes a plain `str` or `int`, which runs no Python code.
#[inline(always)]
fn to_plain_page<'a>(object: &'a Bound<'_, PyAny>) -> Option<Page<'a>> {
    if let Ok(name) = object.cast_exact::<PyString>() {
        return name.to_str().ok().map(|name| Page::Text(Cow::Borrowed(name)));
    }
    let mut overflow = 0;
    // SAFETY: the object is a live `int`, for which the call cannot fail but by overflow.
    let number = object
        .is_exact_instance_of::<PyInt>()
        .then(|| unsafe { ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &raw mut overflow) });
    number.filter(|_| overflow == 0).map(Page::Int)
}

/// Takes subclasses and NumPy's scalars too, and says what is wrong with the rest.
pub fn to_page<'a>(object: &'a Bound<'_, PyAny>) -> Result<Page<'a>> {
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

/// Interns the pages of a session, and gives `push` their ids. `place` tells navmine's own errors
/// where they are.
#[inline(always)]
pub fn intern_session(
    session: &Bound<'_, PyAny>,
    pages: &mut Pages,
    mut push: impl FnMut(PageId),
    place: impl Fn(Error) -> Error,
) -> PyResult<()> {
    type Getter = unsafe extern "C" fn(*mut ffi::PyObject, ffi::Py_ssize_t) -> *mut ffi::PyObject;
    let (length, get_item): (usize, Getter) = if let Ok(list) = session.cast_exact::<PyList>() {
        (list.len(), ffi::PyList_GetItem)
    } else if let Ok(tuple) = session.cast_exact::<PyTuple>() {
        (tuple.len(), ffi::PyTuple_GetItem)
    } else {
        return intern_rest(session, 0, pages, &mut push, &place);
    };
    // Borrowing the items saves three of the five calls into Python that each click would take.
    for index in 0..length {
        // SAFETY: the getter suits the type. The GIL is held and no Python code runs in this loop,
        // so the session keeps its length, and keeps the item alive.
        let item =
            unsafe { Borrowed::from_ptr(session.py(), get_item(session.as_ptr(), index as _)) };
        let id = match to_plain_page(&item) {
            Some(page) => pages.intern(&page).map_err(&place)?,
            None => return intern_rest(session, index, pages, &mut push, &place),
        };
        push(id);
    }
    Ok(())
}

/// The same for any iterable and any page, from page number `first` on.
#[inline(never)]
fn intern_rest(
    session: &Bound<'_, PyAny>,
    first: usize,
    pages: &mut Pages,
    push: &mut dyn FnMut(PageId),
    place: &dyn Fn(Error) -> Error,
) -> PyResult<()> {
    if let Some(list) = list_from_numpy(session)? {
        return intern_session(&list, pages, push, place);
    }
    for (index, item) in iterate_session(session).map_err(place)?.enumerate().skip(first) {
        // A session may be a generator that never ends.
        session.py().check_signals()?;
        check_size(index, 0)?;
        push(to_page(&item?).and_then(|page| pages.intern(&page)).map_err(place)?);
    }
    Ok(())
}

/// pandas holds a column of lists as NumPy arrays, which are slow to iterate but quick to convert.
fn list_from_numpy<'py>(session: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyList>>> {
    const LONGEST: usize = 1 << 20;
    let py = session.py();
    if session.get_type().name()? != "ndarray" || !session.len().is_ok_and(|len| len <= LONGEST) {
        return Ok(None);
    }
    // Other kinds hold no pages, though times would come out as integers.
    let kind = session.getattr(intern!(py, "dtype")).and_then(|it| it.getattr(intern!(py, "kind")));
    if !matches!(kind.and_then(|kind| kind.extract()), Ok('O' | 'U' | 'T' | 'i' | 'u')) {
        return Ok(None);
    }
    Ok(session.call_method0(intern!(py, "tolist"))?.cast_into_exact().ok())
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

/// The ids of a row that the user spelled out, or `None` if one of its pages is unknown.
pub fn find_all(row: &[Page], pages: &Pages) -> Option<Vec<PageId>> {
    row.iter().map(|page| pages.find(page)).collect()
}

/// The pages of a row that the user spelled out.
pub fn to_row(row: &Bound<'_, PyAny>) -> PyResult<Vec<Page<'static>>> {
    let (mut pages, mut ids) = (Pages::default(), Vec::new());
    intern_session(row, &mut pages, |id| ids.push(id), |error| error)?;
    Ok(ids.into_iter().map(|id| pages.get(id).into_owned()).collect())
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
