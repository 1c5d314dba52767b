//! `_core.Plan`, which `navmine.spark` drives. Shards and findings cross as bytes.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, BinaryArray, Int64Array, RecordBatch, RecordBatchIterator};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyCapsule;

use super::answer::PyAnswer;
use super::arrow::{self, ArrayStream};
use super::output::{pickle, unpickle};
use super::query::to_query;
use super::sessions::PySessions;
use super::tkp::counting;
use super::work;
use crate::distributed::{Count, Finding, Plan, Question, Shard};
use crate::error::{Error, Result};
use crate::pages::PageKind;
use crate::tkp::Walk;

/// A unit and whether steps back are kept, or `None` for patterns.
type Unit = Option<(String, bool)>;

#[pyclass(name = "Plan", module = "navmine._core")]
pub struct PyPlan {
    question: Question,
    plan: Plan,
}

fn question(query: &Bound<'_, PyAny>, unit: Unit) -> PyResult<Question> {
    Ok(Question { query: to_query(query)?, counting: unit.map(|(unit, raw)| counting(&unit, raw)) })
}

fn findings(lists: &[PyBackedBytes]) -> PyResult<Vec<Finding>> {
    let lists: PyResult<Vec<Vec<Finding>>> = lists.iter().map(|list| unpickle(list)).collect();
    Ok(lists?.into_iter().flatten().collect())
}

#[pymethods]
impl PyPlan {
    #[new]
    fn new(
        query: &Bound<'_, PyAny>,
        unit: Unit,
        pages_are_integers: bool,
        total: u64,
        task_clicks: u64,
    ) -> PyResult<Self> {
        let kind = if pages_are_integers { PageKind::Int } else { PageKind::Text };
        let question = question(query, unit)?;
        Ok(Self { plan: Plan::new(&question, kind, total, task_clicks)?, question })
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        pickle(&self.plan)
    }

    #[staticmethod]
    fn from_bytes(query: &Bound<'_, PyAny>, unit: Unit, data: &[u8]) -> PyResult<Self> {
        Ok(Self { question: question(query, unit)?, plan: unpickle(data)? })
    }

    /// The sessions as a shard, and the number of units in them.
    #[staticmethod]
    fn pack(py: Python<'_>, sessions: &PySessions, unit: &str) -> PyResult<(Vec<u8>, usize)> {
        let (sessions, counting, mut walk) = (&*sessions.0, counting(unit, false), Walk::default());
        let (shard, units) = work::run(py, |cancel| {
            let units =
                sessions.iter().map(|pages| walk.units(pages, sessions.pages.len(), counting));
            Ok((Shard::of(sessions, cancel)?, units.sum()))
        })?;
        Ok((pickle(&shard)?, units))
    }

    fn seeds(&self, py: Python<'_>, shard: &[u8]) -> PyResult<Vec<u8>> {
        let shard = unpickle(shard)?;
        pickle(&work::run(py, |cancel| Plan::seeds(&self.question, &shard, cancel))?)
    }

    fn seed(&mut self, seeds: Vec<PyBackedBytes>) -> PyResult<()> {
        Ok(self.plan.seed(&findings(&seeds)?)?)
    }

    #[getter]
    fn wanted_support(&self) -> Option<u32> {
        self.plan.wanted_support()
    }

    fn count(&self, py: Python<'_>, shard: &[u8]) -> PyResult<Counts> {
        let shard = unpickle(shard)?;
        work::run(py, |cancel| Counts::new(&self.plan.count(&self.question, &shard, cancel)?))
    }

    /// `sums` is a table with the columns of [`Counts`].
    fn absorb(&mut self, sums: &Bound<'_, PyAny>) -> PyResult<()> {
        let chunks: Vec<ArrayRef> = ArrayStream::open(sums)?.collect::<Result<_>>()?;
        work::run(sums.py(), |_| {
            self.plan.absorb(&self.question, &Vec::from_iter(chunks.iter().flat_map(Counts::read)))
        })
    }

    fn assign(&mut self, workers: usize) -> usize {
        self.plan.assign(workers)
    }

    fn deal(&self, py: Python<'_>, shard: &[u8]) -> PyResult<Vec<(u32, Vec<u8>)>> {
        let shard = unpickle(shard)?;
        let hands = work::run(py, |cancel| self.plan.deal(&self.question, &shard, cancel))?;
        hands.into_iter().map(|(task, hand)| Ok((task, pickle(&hand)?))).collect()
    }

    /// A task's findings, and the number of rows in them.
    fn mine(&self, task: u32, hands: &Bound<'_, PyAny>) -> PyResult<(Vec<u8>, usize)> {
        let mut shard = Shard::default();
        for hand in hands.try_iter()? {
            shard.append(unpickle(&hand?.extract::<PyBackedBytes>()?)?)?;
        }
        let mine = |cancel: &_| self.plan.mine(&self.question, task, &shard, cancel);
        let mut found = work::run(hands.py(), mine)?;
        found.retain(|finding| !finding.answer.is_empty());
        Ok((pickle(&found)?, found.iter().map(|finding| finding.answer.len()).sum()))
    }

    /// Fails if the tasks have found too much for the driver to fetch.
    fn check(&self, rows: usize) -> PyResult<()> {
        Ok(self.question.query.check_candidates(rows, 0)?)
    }

    fn join(&mut self, py: Python<'_>, found: Vec<PyBackedBytes>) -> PyResult<()> {
        let found = findings(&found)?;
        work::run(py, |_| self.plan.join(&self.question, &found))
    }

    fn answer(&self, py: Python<'_>) -> PyResult<PyAnswer> {
        Ok(work::run(py, |cancel| self.plan.answer(&self.question, cancel))?.into())
    }
}

/// An Arrow table of `parent`, `page`, `support` and `clicks`.
#[pyclass(frozen, module = "navmine._core")]
struct Counts(RecordBatch);

impl Counts {
    fn new(counts: &[Count]) -> Result<Self> {
        let numbers = |number: fn(&Count) -> u64| -> ArrayRef {
            Arc::new(Int64Array::from_iter_values(counts.iter().map(|count| number(count) as i64)))
        };
        let pages = BinaryArray::from_iter_values(counts.iter().map(|count| count.page));
        let batch = RecordBatch::try_from_iter([
            ("parent", numbers(|count| count.parent.into())),
            ("page", Arc::new(pages)),
            ("support", numbers(|count| count.support)),
            ("clicks", numbers(|count| count.clicks)),
        ]);
        Ok(Self(batch.map_err(Error::from)?))
    }

    fn read(chunk: &ArrayRef) -> impl Iterator<Item = Count<'_>> {
        let columns = chunk.as_struct().columns();
        let number = |at: usize, row| columns[at].as_primitive::<Int64Type>().value(row) as u64;
        (0..chunk.len()).map(move |row| Count {
            parent: number(0, row) as u32,
            page: columns[1].as_binary::<i32>().value(row),
            support: number(2, row),
            clicks: number(3, row),
        })
    }
}

#[pymethods]
impl Counts {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        arrow::export(py, Ok(Box::new(batches)))
    }
}
