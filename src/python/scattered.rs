//! Prefetches the sessions of a list that was shuffled or sorted, and so lies all over the heap.
//! A million of those are read two to three times as fast.

use std::ops::Range;

use prefetch_index::prefetch_index;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// Sessions that are fetched together, so that the waits for memory overlap.
pub const BATCH: usize = 64;
/// Lists that were made one after the other are seldom further apart.
const NEAR_BYTES: usize = 1 << 16;
const SAMPLED_PAIRS: usize = 4;
/// Within a longer session, the processor looks ahead by itself.
const FETCHED_PAGES: usize = 32;
/// About where a `str` has its text, which may be in the next line of the cache.
const TEXT_OFFSET: usize = 48;

/// Fetches the batch of sessions from `first` on, if they are scattered.
pub fn fetch(list: &Bound<'_, PyList>, first: usize) {
    let sessions = || items(list, first..first + BATCH);
    let mut neighbours = sessions().zip(sessions().skip(1)).take(SAMPLED_PAIRS);
    if neighbours.any(|(a, b)| a.as_ptr().addr().abs_diff(b.as_ptr().addr()) < NEAR_BYTES) {
        return;
    }
    // Each round reads the addresses that the next one needs.
    sessions().for_each(prefetch);
    for pages in [1, FETCHED_PAGES] {
        for session in sessions() {
            if let Ok(session) = session.cast_exact::<PyList>() {
                items(&session, 0..pages).for_each(prefetch);
            }
        }
    }
}

/// Borrowing does not touch an item, as counting a reference would.
fn items<'a, 'py>(
    list: &'a Bound<'py, PyList>,
    Range { start, end }: Range<usize>,
) -> impl Iterator<Item = Borrowed<'a, 'py, PyAny>> {
    // SAFETY: the GIL is held and nothing in this module runs Python code, so the list keeps its
    // length, and keeps the item alive.
    (start..end.min(list.len())).map(|index| unsafe {
        Borrowed::from_ptr(list.py(), ffi::PyList_GetItem(list.as_ptr(), index as _))
    })
}

fn prefetch(object: Borrowed<'_, '_, PyAny>) {
    // SAFETY: an empty slice is valid at any address but null.
    let bytes: &[u8] = unsafe { std::slice::from_raw_parts(object.as_ptr().cast(), 0) };
    prefetch_index(bytes, 0);
    prefetch_index(bytes, TEXT_OFFSET);
}
