//! Answers and sessions as Arrow record batches, made as they are asked for.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, Float64Array, Int64Array, LargeListArray, LargeStringArray, RecordBatch,
    RecordBatchIterator, RecordBatchReader, TimestampMicrosecondArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{ArrowError, Field};

use crate::answer::{Answer, Scale};
use crate::pages::{Page, PageId, PageKind, Pages};
use crate::sessions::{Sessions, Span, Time};

const BATCH_ROWS: usize = 1 << 16;

pub type Batches = Box<dyn RecordBatchReader + Send>;
type Columns = Vec<(&'static str, ArrayRef)>;

pub fn answer_batches(answer: Arc<Answer>) -> Result<Batches, ArrowError> {
    batches(answer.len(), move |rows| answer_columns(&answer, rows))
}

pub fn session_batches(sessions: Arc<Sessions>) -> Result<Batches, ArrowError> {
    batches(sessions.len(), move |rows| session_columns(&sessions, rows))
}

fn batches(
    count: usize,
    columns: impl Fn(Range<usize>) -> Columns + Send + 'static,
) -> Result<Batches, ArrowError> {
    let batch = move |rows| {
        let nullable = columns(rows).into_iter().map(|(name, column)| (name, column, true));
        RecordBatch::try_from_iter_with_nullable(nullable)
    };
    let schema = batch(0..0)?.schema();
    let starts = (0..count).step_by(BATCH_ROWS);
    let batches = starts.map(move |start| batch(start..count.min(start + BATCH_ROWS)));
    Ok(Box::new(RecordBatchIterator::new(batches, schema)))
}

fn answer_columns(answer: &Answer, rows: Range<usize>) -> Columns {
    let (mut clicks, mut pages) = (Vec::new(), Vec::new());
    let offsets = OffsetBuffer::from_lengths(rows.clone().map(|row| {
        answer.pages_of(row, &mut pages);
        clicks.extend_from_slice(&pages);
        pages.len()
    }));
    let floats = |value: &dyn Fn(usize) -> Option<f64>| -> ArrayRef {
        Arc::new(Float64Array::from_iter(rows.clone().map(value)))
    };
    let counts = |value: &dyn Fn(usize) -> Option<f64>| -> ArrayRef {
        if answer.scale == Scale::Weight {
            return floats(value);
        }
        Arc::new(Int64Array::from_iter(rows.clone().map(|row| Some(value(row)? as i64))))
    };
    vec![
        ("pages", page_lists(answer.pages(), &clicks, offsets)),
        ("support", counts(&|row| Some(answer.support(row)))),
        ("error", counts(&|row| answer.error(row))),
        ("share", floats(&|row| Some(answer.share(row)))),
        ("confidence", floats(&|row| answer.confidence(row))),
    ]
}

fn session_columns(sessions: &Sessions, rows: Range<usize>) -> Columns {
    let offsets = OffsetBuffer::from_lengths(rows.clone().map(|row| sessions.get(row).len()));
    let clicks = sessions.offsets()[rows.start] as usize..sessions.offsets()[rows.end] as usize;
    let times = |time: fn(Span) -> Time| -> ArrayRef {
        let times = rows.clone().map(|row| sessions.span(row).map(time));
        Arc::new(TimestampMicrosecondArray::from_iter(times).with_timezone("UTC"))
    };
    let mut columns =
        vec![("pages", page_lists(&sessions.pages, &sessions.clicks()[clicks], offsets))];
    if sessions.has_spans() {
        columns.extend([("start", times(|span| span.start)), ("end", times(|span| span.end))]);
    }
    columns
}

fn page_lists(pages: &Pages, clicks: &[PageId], offsets: OffsetBuffer<i64>) -> ArrayRef {
    let values: ArrayRef = if pages.kind() == Some(PageKind::Int) {
        let number = |&click| if let Page::Int(number) = pages.get(click) { number } else { 0 };
        Arc::new(Int64Array::from_iter_values(clicks.iter().map(number)))
    } else {
        let names = || clicks.iter().map(|&click| pages.key(click));
        let ends = OffsetBuffer::from_lengths(names().map(<[u8]>::len));
        let mut bytes = Vec::with_capacity(ends[clicks.len()] as usize);
        names().for_each(|name| bytes.extend_from_slice(name));
        Arc::new(LargeStringArray::new(ends, bytes.into(), None))
    };
    let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
    Arc::new(LargeListArray::new(field, offsets, values, None))
}
