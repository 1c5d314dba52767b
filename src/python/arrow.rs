//! The Arrow PyCapsule interface, by which frames come and go without copies into Python.

use std::ffi::{CStr, c_int};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, make_array};
use arrow_schema::{ArrowError, DataType};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arrow::export::Batches;
use crate::error::{Error, Result};

const STREAM: &CStr = c"arrow_array_stream";

/// The chunks of a column, or of a frame, whose chunks are struct arrays.
///
/// arrow-rs reads only streams of record batches, and a column is not one.
pub struct ArrayStream {
    stream: FFI_ArrowArrayStream,
    data_type: DataType,
}

impl ArrayStream {
    pub fn open(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let capsule = source.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(STREAM))?;
        // SAFETY: a capsule of this name holds a valid stream, which its consumer moves out.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        let mut this = Self { stream, data_type: DataType::Null };
        let mut schema = FFI_ArrowSchema::empty();
        this.fetch(this.stream.get_schema(), &mut schema)?;
        this.data_type = DataType::try_from(&schema).map_err(Error::from)?;
        Ok(this)
    }

    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    fn fetch<T>(
        &mut self,
        callback: Option<unsafe extern "C" fn(*mut FFI_ArrowArrayStream, *mut T) -> c_int>,
        out: &mut T,
    ) -> Result<()> {
        let callback = callback.filter(|_| self.stream.release().is_some());
        let callback = callback.ok_or_else(|| Error::Data("the Arrow stream is used up".into()))?;
        // SAFETY: the callback is this stream's own, and the stream has not been released.
        if unsafe { callback(&mut self.stream, out) } == 0 {
            return Ok(());
        }
        // SAFETY: as above; after a failure it gives null, or a string that lasts until the next call.
        let message = self.stream.get_last_error().and_then(|last_error| unsafe {
            let message = last_error(&mut self.stream);
            (!message.is_null()).then(|| CStr::from_ptr(message).to_string_lossy().into_owned())
        });
        Err(Error::Data(format!("the Arrow stream failed: {}", message.unwrap_or_default())))
    }

    fn next_array(&mut self) -> Result<Option<ArrayRef>> {
        let mut array = FFI_ArrowArray::empty();
        self.fetch(self.stream.get_next(), &mut array)?;
        if array.is_released() {
            return Ok(None);
        }
        // SAFETY: a stream's arrays have the type of its schema.
        let data = unsafe { from_ffi_and_data_type(array, self.data_type.clone()) }?;
        Ok(Some(make_array(data)))
    }
}

impl Iterator for ArrayStream {
    type Item = Result<ArrayRef>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_array().transpose()
    }
}

/// The result of an `__arrow_c_stream__` method.
pub fn export(
    py: Python<'_>,
    batches: Result<Batches, ArrowError>,
) -> PyResult<Bound<'_, PyCapsule>> {
    let stream = FFI_ArrowArrayStream::new(batches.map_err(Error::from)?);
    PyCapsule::new_with_value(py, stream, STREAM)
}
