//! `_core.Answer`, the rows behind `navmine.Patterns`.

use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyCapsule, PyFloat, PyInt, PyTuple, PyType};

use super::pages::PageObjects;
use super::{arrow, output, work};
use crate::answer::{Answer, Scale};
use crate::arrow::export::answer_batches;
use crate::output::{AnswerLines, Format};
use crate::query::Query;
use crate::sessions::Sessions;
use crate::wap;

#[pyclass(frozen, name = "Answer", module = "navmine._core")]
pub struct PyAnswer {
    answer: Arc<Answer>,
    /// Where confidences come from if the search did not find them: sessions, and the gap limit.
    source: Option<(Arc<Sessions>, Option<usize>)>,
    recounted: OnceLock<Arc<Answer>>,
}

impl From<Answer> for PyAnswer {
    fn from(answer: Answer) -> Self {
        Self { answer: Arc::new(answer), source: None, recounted: OnceLock::new() }
    }
}

impl PyAnswer {
    pub fn of_patterns(answer: Answer, sessions: &Arc<Sessions>, query: &Query) -> Self {
        let is_partial = query.shape.hides_prefixes();
        Self { source: is_partial.then(|| (Arc::clone(sessions), query.max_gap)), ..answer.into() }
    }

    fn with_confidences(&self, py: Python<'_>) -> PyResult<&Arc<Answer>> {
        let Some((sessions, max_gap)) = &self.source else { return Ok(&self.answer) };
        if let Some(answer) = self.recounted.get() {
            return Ok(answer);
        }
        let recount = |cancel: &_| wap::recount_prefixes(&self.answer, sessions, *max_gap, cancel);
        let answer = work::run(py, recount)?;
        Ok(self.recounted.get_or_init(|| Arc::new(answer)))
    }
}

/// A support as Python shows it: an `int` unless it is a weight.
pub fn to_number(py: Python<'_>, value: f64, scale: Scale) -> Bound<'_, PyAny> {
    match scale {
        Scale::Weight => PyFloat::new(py, value).into_any(),
        Scale::Count | Scale::UnboundedCount => PyInt::new(py, value as i64).into_any(),
    }
}

#[pymethods]
impl PyAnswer {
    fn __len__(&self) -> usize {
        self.answer.len()
    }

    #[getter]
    fn total<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        to_number(py, self.answer.total, self.answer.scale)
    }

    #[getter]
    fn more_tied(&self) -> bool {
        self.answer.more_tied
    }

    fn rows<'py>(
        &self,
        start: usize,
        stop: usize,
        row_type: &Bound<'py, PyType>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (py, answer) = (row_type.py(), &*self.answer);
        // A named tuple's own constructor is Python code, and several times as slow.
        let new_tuple = py.get_type::<PyTuple>().getattr("__new__")?;
        let (mut objects, mut pages) = (PageObjects::new(py, answer.pages()), Vec::new());
        let number = |value| to_number(py, value, answer.scale);
        let make = |row| {
            answer.pages_of(row, &mut pages);
            let fields = (
                objects.tuple(&pages)?,
                number(answer.support(row)),
                answer.error(row).map(number),
            );
            new_tuple.call1((row_type, fields))
        };
        (start..stop.min(answer.len())).map(make).collect()
    }

    fn tuples<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let (mut objects, mut pages) = (PageObjects::new(py, self.answer.pages()), Vec::new());
        let make = |row| {
            py.check_signals()?;
            self.answer.pages_of(row, &mut pages);
            objects.tuple(&pages)
        };
        (0..self.answer.len()).map(make).collect()
    }

    /// The number columns as doubles, with NaN for a missing value.
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Vec<(&str, Bound<'py, PyByteArray>)>> {
        let answer = self.with_confidences(py)?;
        let column = |(name, value): (_, Column)| {
            let doubles = PyByteArray::new_with(py, answer.len() * 8, |bytes| {
                for (row, double) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
                    *double = value(answer, row).unwrap_or(f64::NAN).to_ne_bytes();
                }
                Ok(())
            });
            Ok((name, doubles?))
        };
        COLUMNS.into_iter().map(column).collect()
    }

    fn select(&self, indices: Vec<usize>) -> Self {
        Self { source: self.source.clone(), ..self.answer.select(indices.into_iter()).into() }
    }

    fn write(&self, file: &Bound<'_, PyAny>, to: &str) -> PyResult<()> {
        let format = output::format(to)?;
        let needs_confidences = format == Format::Csv;
        let answer =
            if needs_confidences { self.with_confidences(file.py())? } else { &self.answer };
        output::write(&AnswerLines::new(answer, format), file)
    }

    fn arrow_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        arrow::export(py, answer_batches(Arc::clone(self.with_confidences(py)?)))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        output::pickle(self.with_confidences(py)?)
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(output::unpickle::<Answer>(data)?.into())
    }
}

type Column = fn(&Answer, usize) -> Option<f64>;

const COLUMNS: [(&str, Column); 4] = [
    ("support", |answer, row| Some(answer.support(row))),
    ("error", Answer::error),
    ("share", |answer, row| Some(answer.share(row))),
    ("confidence", Answer::confidence),
];
