//! Arrow arrays in and out, without Python.

pub mod export;
pub mod lists;
