//! An Arrow column of lists, one session to a row.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayAccessor, ArrayRef, downcast_integer_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::pages::{PageId, Pages};
use crate::sessions::Sessions;

/// Rows that are worth a thread of their own.
const ROWS_PER_TASK: usize = 1 << 12;

pub fn is_list(data_type: &DataType) -> bool {
    matches!(data_type, DataType::List(_) | DataType::LargeList(_) | DataType::FixedSizeList(..))
}

/// Adds the rows of `column` to `sessions`, up to the first that is no session.
/// Messages call its first row number `first_row`.
pub fn append_lists(sessions: &mut Sessions, column: &dyn Array, first_row: usize) -> Result<()> {
    let rows_per_task = column.len().div_ceil(rayon::current_num_threads()).max(ROWS_PER_TASK);
    let starts: Vec<usize> = (0..column.len()).step_by(rows_per_task).collect();
    let read = |&start: &usize| {
        let mut part = Sessions::default();
        let rows = column.slice(start, rows_per_task.min(column.len() - start));
        let outcome = read_lists(&mut part, &rows).map_err(|error| {
            error.prefixed(format_args!("session {}", first_row + start + part.len()))
        });
        (part, outcome)
    };
    for (part, outcome) in starts.par_iter().map(read).collect::<Vec<_>>() {
        sessions.append(part)?;
        outcome?;
    }
    Ok(())
}

fn read_lists(sessions: &mut Sessions, column: &ArrayRef) -> Result<()> {
    fn between<O: ArrowNativeType>(offsets: &[O]) -> impl Iterator<Item = Range<usize>> {
        offsets.windows(2).map(|ends| ends[0].as_usize()..ends[1].as_usize())
    }
    if let Some(lists) = column.as_list_opt::<i32>() {
        read_rows(sessions, column, between(lists.offsets()), lists.values())
    } else if let Some(lists) = column.as_list_opt::<i64>() {
        read_rows(sessions, column, between(lists.offsets()), lists.values())
    } else if let Some(lists) = column.as_fixed_size_list_opt() {
        let size = lists.value_length() as usize;
        let rows = (0..lists.len()).map(|row| row * size..(row + 1) * size);
        read_rows(sessions, column, rows, lists.values())
    } else {
        Err(Error::Type(format!("a session is a list of pages, not {}", column.data_type())))
    }
}

fn read_rows(
    sessions: &mut Sessions,
    column: &ArrayRef,
    rows: impl Iterator<Item = Range<usize>>,
    values: &ArrayRef,
) -> Result<()> {
    let mut intern = interner(values.as_ref());
    let (null_rows, null_values) = (column.nulls(), values.logical_nulls());
    let mut clicks = Vec::new();
    for (row, range) in rows.enumerate() {
        if null_rows.is_some_and(|nulls| nulls.is_null(row)) {
            return Err(Error::Type("a session is a list of pages, not null".into()));
        }
        if null_values.as_ref().is_some_and(|nulls| range.clone().any(|at| nulls.is_null(at))) {
            return Err(Error::Type("a page is a str or an int, not null".into()));
        }
        clicks.clear();
        intern(range, &mut sessions.pages, &mut clicks)?;
        sessions.push_clicks(&clicks);
        sessions.end_session(None)?;
    }
    Ok(())
}

/// Turns a range of an array's values into page ids.
type Interner<'a> = Box<dyn FnMut(Range<usize>, &mut Pages, &mut Vec<PageId>) -> Result<()> + 'a>;

fn interner(values: &dyn Array) -> Interner<'_> {
    fn each<'a>(mut intern: impl FnMut(usize, &mut Pages) -> Result<PageId> + 'a) -> Interner<'a> {
        Box::new(move |range, pages, clicks| {
            for at in range {
                clicks.push(intern(at, pages)?);
            }
            Ok(())
        })
    }
    fn text<'a>(names: impl ArrayAccessor<Item = &'a str> + 'a) -> Interner<'a> {
        each(move |at, pages| pages.intern_text(names.value(at)))
    }
    downcast_integer_array!(
        values => each(move |at, pages| {
            let number = values.value(at);
            let too_large = || Error::Argument(format!("page {number} needs over 64 signed bits"));
            pages.intern_int(number.to_i64().ok_or_else(too_large)?)
        }),
        DataType::Utf8 => text(values.as_string::<i32>()),
        DataType::LargeUtf8 => text(values.as_string::<i64>()),
        DataType::Utf8View => text(values.as_string_view()),
        DataType::Dictionary(..) => {
            let dictionary = values.as_any_dictionary();
            let mut intern_entry = interner(dictionary.values().as_ref());
            let mut known = vec![None; dictionary.values().len()];
            let keys = if known.is_empty() { Vec::new() } else { dictionary.normalized_keys() };
            let mut found = Vec::new();
            each(move |at, pages| {
                let key = keys[at];
                if known[key].is_none() {
                    intern_entry(key..key + 1, pages, &mut found)?;
                    known[key] = found.pop();
                }
                Ok(known[key].expect("set just above"))
            })
        }
        other => each(move |_, _| Err(Error::Type(format!("a page is a str or an int, not {other}"))))
    )
}
