//! The extension's allocator. Fresh memory from the system costs more than most of what is done
//! with it, and mimalloc asks for huge pages and keeps freed ones for a moment.

use std::ffi::c_long;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::sys::mi_option_arena_purge_immediate_size;
use mimalloc::{MiMalloc, option_set};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// The freed blocks that are kept for reuse: those under so many KiB. The rest go back to the
/// system at once, which is slower but lowers the peak.
#[derive(Clone, Copy)]
pub enum Keep {
    /// For a job that has promised a bound on memory.
    Nothing = 0,
    /// For a job that reuses its buffers, but whose growing arrays leave ever larger blocks behind.
    Buffers = 1536,
    Most = 32 << 10,
}

impl Keep {
    pub fn apply(self) {
        option_set(mi_option_arena_purge_immediate_size, self as c_long);
    }

    /// The setting is the whole process's, so of jobs that overlap, the latest decides.
    pub fn during<T>(self, job: impl FnOnce() -> T) -> T {
        static JOBS: AtomicUsize = AtomicUsize::new(0);
        JOBS.fetch_add(1, Relaxed);
        self.apply();
        let outcome = job();
        if JOBS.fetch_sub(1, Relaxed) == 1 {
            Self::Most.apply();
        }
        outcome
    }
}
