//! An Arrow column of lists, one session to a row.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayAccessor, ArrayRef, downcast_integer_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::pages::{PageId, Pages};
use crate::sessions::{Sessions, check_size};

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
        let rows = column.slice(start, rows_per_task.min(column.len() - start));
        let (part, outcome) = read_lists(&rows);
        let row = first_row + start + part.len();
        let outcome = outcome.map_err(|error| error.prefixed(format_args!("session {row}")));
        (part, outcome)
    };
    for (part, outcome) in starts.par_iter().map(read).collect::<Vec<_>>() {
        sessions.append(part)?;
        outcome?;
    }
    Ok(())
}

fn read_lists(column: &ArrayRef) -> (Sessions, Result<()>) {
    fn widen<O: ArrowNativeType>(offsets: &[O]) -> Vec<usize> {
        offsets.iter().map(|offset| offset.as_usize()).collect()
    }
    let (offsets, values) = if let Some(lists) = column.as_list_opt::<i32>() {
        (widen(lists.offsets()), lists.values())
    } else if let Some(lists) = column.as_list_opt::<i64>() {
        (widen(lists.offsets()), lists.values())
    } else if let Some(lists) = column.as_fixed_size_list_opt() {
        let size = lists.value_length() as usize;
        ((0..=lists.len()).map(|row| row * size).collect(), lists.values())
    } else {
        let reason = format!("a session is a list of pages, not {}", column.data_type());
        return (Sessions::default(), Err(Error::Type(reason)));
    };
    let first_null = |array: &dyn Array| {
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0)?;
        nulls.iter().position(|is_valid| !is_valid)
    };
    let rows = first_null(column).unwrap_or(column.len());
    let values = values.slice(offsets[0], offsets[rows] - offsets[0]);
    let valid = first_null(&values).unwrap_or(values.len());

    let mut sessions = Sessions::default();
    let (pages, clicks) = sessions.open();
    let interned =
        check_size(valid, rows).and_then(|()| intern_all(&values.slice(0, valid), pages, clicks));
    let last = offsets[0] + clicks.len();
    let whole = offsets[1..=rows].iter().take_while(|&&end| end <= last);
    sessions.end_sessions_at(whole.map(|end| (end - offsets[0]) as u32));
    let outcome = interned.and(if valid < values.len() {
        Err(Error::Type("a page is a str or an int, not null".into()))
    } else if rows < column.len() {
        Err(Error::Type("a session is a list of pages, not null".into()))
    } else {
        Ok(())
    });
    (sessions, outcome)
}

/// Adds the ids of `values`, none of which is null, to `clicks`, up to the first that is no page.
fn intern_all(values: &dyn Array, pages: &mut Pages, clicks: &mut Vec<PageId>) -> Result<()> {
    fn each(
        count: usize,
        clicks: &mut Vec<PageId>,
        mut intern: impl FnMut(usize) -> Result<PageId>,
    ) -> Result<()> {
        clicks.reserve(count);
        (0..count).try_for_each(|at| intern(at).map(|id| clicks.push(id)))
    }
    fn text<'a>(
        names: impl ArrayAccessor<Item = &'a str>,
        pages: &mut Pages,
        clicks: &mut Vec<PageId>,
    ) -> Result<()> {
        each(names.len(), clicks, |at| pages.intern_text(names.value(at)))
    }
    if values.is_empty() {
        return Ok(());
    }
    downcast_integer_array!(
        values => each(values.len(), clicks, |at| {
            let number = values.value(at);
            let too_large = || Error::Argument(format!("page {number} needs over 64 signed bits"));
            pages.intern_int(number.to_i64().ok_or_else(too_large)?)
        }),
        DataType::Utf8 => text(values.as_string::<i32>(), pages, clicks),
        DataType::LargeUtf8 => text(values.as_string::<i64>(), pages, clicks),
        DataType::Utf8View => text(values.as_string_view(), pages, clicks),
        DataType::Dictionary(..) => {
            let dictionary = values.as_any_dictionary();
            let (keys, entries) = (dictionary.normalized_keys(), dictionary.values());
            // Only the entries that occur become pages.
            let (mut known, mut ids) = (vec![None; entries.len()], Vec::new());
            each(keys.len(), clicks, |at| {
                let key = keys[at];
                if known[key].is_none() {
                    intern_all(&entries.slice(key, 1), pages, &mut ids)?;
                    known[key] = ids.pop();
                }
                Ok(known[key].expect("set just above"))
            })
        }
        other => Err(Error::Type(format!("a page is a str or an int, not {other}")))
    )
}
