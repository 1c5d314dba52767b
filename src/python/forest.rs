//! `_core.Forest`, which `navmine.TKPForest` extends.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt};

use super::answer::{PyAnswer, to_number};
use super::input::Input;
use super::pages::{intern_session, to_object, to_row};
use super::query::to_query;
use super::sessions::PySessions;
use super::settings::{from_settings, to_settings};
use super::work;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::pages::{PageId, Pages};
use crate::sessions::{Sessions, Time};
use crate::tkp::{Added, Feed, Forest, Status};

/// No Python code runs while the lock is held, and only the pool's threads wait for it.
#[pyclass(frozen, subclass, name = "Forest", module = "navmine._core")]
pub struct PyForest(Mutex<Option<Forest>>);
