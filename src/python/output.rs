//! Writes lines to a Python file, and values to pickles.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::work;
use crate::error::Error;
use crate::output::{Format, Lines};

const LINES_PER_PIECE: usize = 1 << 12;
const PIECES_PER_ROUND: usize = 16;

pub fn format(name: &str) -> PyResult<Format> {
    match name {
        "jsonl" => Ok(Format::JsonLines),
        "csv" => Ok(Format::Csv),
        "spmf" => Ok(Format::Spmf),
        _ => Err(Error::Argument(format!("to= is 'jsonl', 'csv' or 'spmf', not {name:?}")).into()),
    }
}

pub fn write(lines: &impl Lines, file: &Bound<'_, PyAny>) -> PyResult<()> {
    let py = file.py();
    let put = |text: &[u8]| file.call_method1("write", (PyBytes::new(py, text),)).map(drop);
    let mut header = Vec::new();
    lines.header(&mut header);
    put(&header)?;
    let starts: Vec<usize> = (0..lines.count()).step_by(LINES_PER_PIECE).collect();
    let mut pieces = vec![Vec::new(); PIECES_PER_ROUND];
    for round in starts.chunks(PIECES_PER_ROUND) {
        work::run(py, |_| {
            pieces.par_iter_mut().zip(round).for_each(|(piece, &start)| {
                piece.clear();
                lines.lines(start..lines.count().min(start + LINES_PER_PIECE), piece);
            });
            Ok(())
        })?;
        pieces[..round.len()].iter().try_for_each(|piece| put(piece))?;
        py.check_signals()?;
    }
    Ok(())
}

pub fn pickle(value: &impl Serialize) -> PyResult<Vec<u8>> {
    Ok(postcard::to_stdvec(value)
        .map_err(|error| Error::Data(format!("cannot pickle: {error}")))?)
}

pub fn unpickle<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    Ok(unpickle_first(bytes)?.0)
}

/// Also returns the bytes that follow the value.
pub fn unpickle_first<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<(T, &[u8])> {
    let damaged = |error| Error::Data(format!("bad pickle: {error}"));
    Ok(postcard::take_from_bytes(bytes).map_err(damaged)?)
}
