//! Brings sessions and their times from Python into a forest.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyIterator, PyList};

use super::allocator::frugally;
use super::forest::PyForest;
use super::input::Input;
use super::pages::intern_session;
use super::sessions::PySessions;
use super::work;
use crate::cancel::Cancel;
use crate::error::Error;
use crate::sessions::Sessions;
use crate::tkp::{Added, Feed, Glossary, Moment};

/// Sessions on their way in. It is kept between calls, so that a page is looked up only once.
#[derive(Default)]
pub struct Inbox {
    sessions: Sessions,
    glossary: Glossary,
}

impl Inbox {
    fn borrow(owner: &PyForest) -> Box<Self> {
        owner.inbox.lock().take().unwrap_or_default()
    }

    /// Empties it, and tells whether it takes no more than `room` bytes.
    #[inline]
    fn fits(&mut self, room: usize) -> bool {
        const BYTES_PER_PAGE: usize = 64;
        let pages = &self.sessions.pages;
        let size =
            pages.len() * BYTES_PER_PAGE + pages.name_bytes() + size_of_val(self.sessions.clicks());
        self.sessions.clear();
        size <= room
    }
}

pub fn one(owner: &PyForest, session: &Bound<PyAny>, time: Option<&Bound<PyAny>>) -> PyResult<()> {
    let (py, time) = (session.py(), time.map(to_moment).transpose()?);
    let mut inbox = Inbox::borrow(owner);
    let Inbox { sessions, glossary } = &mut *inbox;
    let (pages, clicks) = sessions.open();
    intern_session(session, pages, |id| clicks.push(id), |error| error)?;
    sessions.end_session(None)?;

    let (session, feed) = (sessions.get(0), &mut Feed::new(&sessions.pages, glossary));
    let mut forest = work::lock(py, &owner.forest)?;
    let room = forest.spare_memory();
    // Most sessions only go into the buffer, which is quicker than letting go of the GIL.
    if forest.add(session, time, feed, None)? == Added::NeedsFold {
        let _ = work::run(py, move |cancel| {
            frugally(|| forest.add(session, time, feed, Some(cancel)))
        })?;
    }
    if inbox.fits(room) {
        *owner.inbox.lock() = Some(inbox);
    }
    Ok(())
}

/// Counts in `added` the sessions that went in, also if it fails.
pub fn many(
    owner: &PyForest,
    source: &Bound<PyAny>,
    times: Option<Bound<PyIterator>>,
    added: &mut usize,
) -> PyResult<()> {
    let mut update = Update { owner, py: source.py(), times, added };
    match source.cast::<PySessions>() {
        Ok(sessions) => update.add(&sessions.get().0, &mut Glossary::default(), || {})?,
        Err(_) => update.add_in_chunks(source)?,
    }
    match update.times.as_mut().and_then(Iterator::next) {
        Some(_) => Err(Error::Argument("times= has more times than there are sessions".into()))?,
        None => Ok(()),
    }
}

struct Update<'a, 'py, 'times> {
    owner: &'a PyForest,
    py: Python<'py>,
    times: Option<Bound<'times, PyIterator>>,
    added: &'a mut usize,
}

impl Update<'_, '_, '_> {
    fn add_in_chunks(&mut self, source: &Bound<PyAny>) -> PyResult<()> {
        /// What the pages of earlier chunks may take while the call lasts.
        const LEAST_ROOM: usize = 1 << 19;

        let room = work::lock(self.py, &self.owner.forest)?.spare_memory().max(LEAST_ROOM);
        // Any other iterable may be slow to give its next chunk, which would hold up an error.
        let reads_ahead = source.is_exact_instance_of::<PyList>();
        let mut input = Input::open(source)?;
        let mut read = |inbox: &mut Inbox| {
            if !inbox.fits(room) {
                *inbox = Inbox::default();
            }
            input.read_chunk(&mut inbox.sessions)
        };
        let (mut inbox, mut next) = (Inbox::default(), Inbox::default());
        let mut has_more = read(&mut inbox);
        loop {
            let (wants_next, mut read_ahead) = (reads_ahead && matches!(has_more, Ok(true)), None);
            self.add(&inbox.sessions, &mut inbox.glossary, || {
                read_ahead = wants_next.then(|| read(&mut next));
            })?;
            if !has_more? {
                return Ok(());
            }
            if read_ahead.is_some() {
                std::mem::swap(&mut inbox, &mut next);
            }
            has_more = read_ahead.unwrap_or_else(|| read(&mut inbox));
        }
    }

    fn add(
        &mut self,
        sessions: &Sessions,
        glossary: &mut Glossary,
        meanwhile: impl FnOnce(),
    ) -> PyResult<()> {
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
        let (added, mut forest) = (&mut *self.added, work::lock(self.py, &self.owner.forest)?);
        let mut add_all = move |cancel: &Cancel| {
            let mut feed = Feed::new(&sessions.pages, glossary);
            for index in 0..count {
                cancel.check()?;
                let time = times.get(index).copied().or_else(|| sessions.end_in_seconds(index));
                let _ = forest.add(sessions.get(index), time, &mut feed, Some(cancel))?;
                *added += 1;
            }
            Ok(())
        };
        work::run_beside(self.py, move |cancel| frugally(|| add_all(cancel)), meanwhile)?;
        timing.unwrap_or(Ok(()))
    }
}

fn to_moment(time: &Bound<PyAny>) -> PyResult<Moment> {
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
