//! Runs long work on all cores, without the GIL, and stops it on Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cancel::Cancel;
use crate::error::Result;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `job` in the thread pool while the calling thread watches for signals.
pub fn run<T: Send>(py: Python<'_>, job: impl FnOnce(&Cancel) -> Result<T> + Send) -> PyResult<T> {
    let pool = pool()?;
    py.detach(|| {
        let cancel = &Cancel::default();
        let (sender, receiver) = mpsc::channel();
        let outcome = pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job(cancel))));
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(outcome) => return Some(outcome.map_err(PyErr::from)),
                    Err(RecvTimeoutError::Disconnected) => return None,
                    Err(RecvTimeoutError::Timeout) => {}
                }
                if let Err(signal) = Python::attach(|py| py.check_signals()) {
                    cancel.request();
                    return Some(Err(signal));
                }
            }
        });
        outcome.expect("a job that sends nothing has panicked, which its scope passes on")
    })
}

/// Waits for a lock without the GIL, and stops waiting on Ctrl-C.
///
/// The pool's threads must not wait instead: one that holds a lock may pick up any other job.
#[inline]
pub fn lock<'a, T: Send>(py: Python<'_>, mutex: &'a Mutex<T>) -> PyResult<MutexGuard<'a, T>> {
    loop {
        let guard = mutex.try_lock().or_else(|| py.detach(|| mutex.try_lock_for(SIGNAL_INTERVAL)));
        match guard {
            Some(guard) => return Ok(guard),
            None => py.check_signals()?,
        }
    }
}

/// A forked child has none of its parent's threads, so each process makes its own pool.
/// Called with the GIL, so that no fork happens while the lock is held.
fn pool() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut current = POOL.lock();
    let process = std::process::id();
    if let Some((owner, pool)) = *current
        && owner == process
    {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new()
        .thread_name(|index| format!("navmine-{index}"))
        .build()
        .map_err(|error| PyOSError::new_err(format!("cannot start threads: {error}")))?;
    Ok(current.insert((process, Box::leak(Box::new(pool)))).1)
}
