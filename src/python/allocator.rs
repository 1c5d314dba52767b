//! The extension's allocator. Fresh memory from the system costs more than most of what is done
//! with it, and mimalloc asks for huge pages and keeps freed ones for a moment.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::sys::{mi_option_arena_purge_immediate_size, mi_option_purge_delay};
use mimalloc::{MiMalloc, option_set};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

const KEEP_FOR_MILLISECONDS: std::ffi::c_long = 1000;

/// Large blocks are seldom of a size that is wanted again, and keeping them would raise the peak.
pub fn configure() {
    const LARGE_KIB: std::ffi::c_long = 32 << 10;
    option_set(mi_option_arena_purge_immediate_size, LARGE_KIB);
    option_set(mi_option_purge_delay, KEEP_FOR_MILLISECONDS);
}

/// Runs a job that has promised a bound on memory: what it frees goes back to the system at once.
pub fn frugally<T>(job: impl FnOnce() -> T) -> T {
    static JOBS: AtomicUsize = AtomicUsize::new(0);
    JOBS.fetch_add(1, Relaxed);
    option_set(mi_option_purge_delay, 0);
    let outcome = job();
    if JOBS.fetch_sub(1, Relaxed) == 1 {
        option_set(mi_option_purge_delay, KEEP_FOR_MILLISECONDS);
    }
    outcome
}
