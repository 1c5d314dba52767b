//! Runs long work on all cores, without the GIL, and stops it on Ctrl-C.

use std::mem;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cancel::Cancel;
use crate::error::Result;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
const MAX_IDLE_POOLS: usize = 8;

/// Runs `job` in a thread pool while the calling thread watches for signals.
pub fn run<T: Send>(py: Python<'_>, job: impl FnOnce(&Cancel) -> Result<T> + Send) -> PyResult<T> {
    run_beside(py, job, || {})
}

/// As [`run`], but if there are several threads, the calling one first does `meanwhile`.
pub fn run_beside<T: Send>(
    py: Python<'_>,
    job: impl FnOnce(&Cancel) -> Result<T> + Send,
    meanwhile: impl FnOnce(),
) -> PyResult<T> {
    let (pool, cancel) = (take_pool(py)?, &Cancel::default());
    let (sender, receiver) = mpsc::channel();
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(job(cancel))));
        if pool.current_num_threads() > 1 {
            meanwhile();
        }
        py.detach(|| wait(receiver, cancel))
    });
    let mut idle = idle_pools(py);
    if idle.len() < MAX_IDLE_POOLS {
        idle.push(pool);
    }
    outcome.expect("a job that sends nothing has panicked, which its scope passes on")
}

/// Returns only once the job has ended, since that may take the GIL.
fn wait<T>(job: Receiver<Result<T>>, cancel: &Cancel) -> Option<PyResult<T>> {
    loop {
        match job.recv_timeout(SIGNAL_INTERVAL) {
            Ok(outcome) => return Some(outcome.map_err(PyErr::from)),
            Err(RecvTimeoutError::Disconnected) => return None,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(signal) = Python::attach(|py| py.check_signals()) {
            cancel.request();
            drop(job.recv());
            return Some(Err(signal));
        }
    }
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

/// Each call has a pool to itself. In a shared one, a short job could neither start nor be stopped
/// until another thread's long job had ended.
fn take_pool(py: Python<'_>) -> PyResult<ThreadPool> {
    if let Some(pool) = idle_pools(py).pop() {
        return Ok(pool);
    }
    ThreadPoolBuilder::new()
        .thread_name(|index| format!("navmine-{index}"))
        .build()
        .map_err(|error| PyOSError::new_err(format!("cannot start threads: {error}")))
}

/// Takes the GIL's token, so that no fork happens while the lock is held.
fn idle_pools(_: Python<'_>) -> MappedMutexGuard<'_, Vec<ThreadPool>> {
    static IDLE: Mutex<(u32, Vec<ThreadPool>)> = Mutex::new((0, Vec::new()));
    MutexGuard::map(IDLE.lock(), |(owner, pools)| {
        let process = std::process::id();
        if mem::replace(owner, process) != process {
            // A forked child has none of its parent's threads, so it cannot even stop them.
            mem::forget(mem::take(pools));
        }
        pools
    })
}
