//! `_core.Part` and `_core.Survey`, by which `navmine.spark` makes sessions.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use super::arrow::ArrayStream;
use super::output::{pickle, unpickle};
use super::read::{PyReader, PyRules, account_dict};
use super::sessions::PySessions;
use super::work;
use crate::distributed::clicks::{self, Survey};
use crate::pages::PageKind;

/// One file, or one partition of a frame.
#[pyclass(frozen, name = "Part", module = "navmine._core")]
pub struct PyPart {
    /// Files are fed to this.
    #[pyo3(get)]
    reader: Py<PyReader>,
}

#[pymethods]
impl PyPart {
    #[new]
    fn new(py: Python<'_>, rules: &PyRules) -> PyResult<Self> {
        Ok(Self { reader: Py::new(py, PyReader::of_part(rules))? })
    }

    /// `head` has the first rows of the whole frame, in one chunk.
    fn read_rows(&self, name: &str, head: &Bound<PyAny>, rows: &Bound<PyAny>) -> PyResult<()> {
        let Some(head) = ArrayStream::open(head)?.next().transpose()? else { return Ok(()) };
        let chunks = ArrayStream::open(rows)?;
        let reader = self.reader.get();
        reader.run(rows.py(), |reader, cancel| reader.read_frame_part(name, head, chunks, cancel))
    }

    fn survey(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        pickle(&self.reader.get().run(py, |reader, _| Survey::of(&reader.take_part()?))?)
    }

    fn deal(&self, py: Python<'_>, hands: usize, first: usize) -> PyResult<Vec<(usize, Vec<u8>)>> {
        let reader = self.reader.get();
        let parcels =
            reader.run(py, |reader, _| clicks::deal(reader.take_part()?, hands, first))?;
        parcels.into_iter().map(|(hand, parcel)| Ok((hand, pickle(&parcel)?))).collect()
    }
}

#[pyclass(frozen, name = "Survey", module = "navmine._core")]
pub struct PySurvey {
    whole: Survey,
    /// The order of the parts, if they are files.
    #[pyo3(get)]
    order: Vec<usize>,
}

#[pymethods]
impl PySurvey {
    /// Takes the name and the survey of each part, in order.
    #[new]
    fn new(parts: Vec<(String, PyBackedBytes)>) -> PyResult<Self> {
        let (mut whole, mut surveys) = (Survey::default(), Vec::new());
        for (name, survey) in parts {
            let survey = unpickle(&survey)?;
            whole.add(&survey).map_err(|error| error.prefixed(name))?;
            surveys.push(survey);
        }
        whole.account.check_readable()?;
        Ok(Self { order: whole.order_of(&surveys)?, whole })
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        pickle(&self.whole)
    }

    /// What `navmine.account.report_of` takes, and what the sessions will be like.
    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let Survey { account, addresses, page_kind, order, clicks, .. } = &self.whole;
        let facts = account_dict(py, account)?;
        facts.set_item("has_one_address", addresses.is_one())?;
        facts.set_item("pages_are_integers", *page_kind == Some(PageKind::Int))?;
        facts.set_item("has_times", order.is_some_and(|order| order.has_times))?;
        facts.set_item("clicks", clicks)?;
        Ok(facts)
    }

    /// The sessions in one hand's parcels. `whole` comes from `to_bytes`.
    #[staticmethod]
    fn sessions(rules: &PyRules, whole: &[u8], parcels: &Bound<PyAny>) -> PyResult<PySessions> {
        let open = |parcel: PyResult<Bound<PyAny>>| unpickle(&parcel?.extract::<PyBackedBytes>()?);
        let (whole, options) = (unpickle(whole)?, &rules.0.options);
        let opened = parcels.try_iter()?.map(open).collect::<PyResult<_>>()?;
        let finish = |cancel: &_| clicks::sessions(opened, &whole, options, cancel);
        Ok(work::run(parcels.py(), finish)?.into())
    }
}
