//! The extension's allocator.
//!
//! Fresh memory from the system costs more than most of what is done with it, and mimalloc asks
//! for huge pages and keeps freed ones for a moment.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_long;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::sys::mi_option_arena_purge_immediate_size;
use mimalloc::{MiMalloc, option_set};

/// Each thread holds a slab for each of these sizes that it uses, and within a huge page all of a
/// slab is resident. Rounding them to powers of two saves some 15 MB.
const ROUNDED_BYTES: Range<usize> = 1 << 10..128 << 10;
/// A freed block under so many KiB is kept for reuse.
const KEPT_KIB: c_long = 32 << 10;
const FRUGALLY_KEPT_KIB: c_long = 1 << 10;

#[global_allocator]
static ALLOCATOR: Rounding = Rounding;

struct Rounding;

// SAFETY: each call goes to mimalloc with the caller's contract, and with sizes that are no
// smaller and always rounded alike.
unsafe impl GlobalAlloc for Rounding {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { MiMalloc.alloc(rounded(layout)) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { MiMalloc.alloc_zeroed(rounded(layout)) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { MiMalloc.dealloc(block, rounded(layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { MiMalloc.realloc(block, rounded(layout), rounded_size(size)) }
    }
}

#[inline]
fn rounded(layout: Layout) -> Layout {
    Layout::from_size_align(rounded_size(layout.size()), layout.align()).unwrap_or(layout)
}

#[inline]
fn rounded_size(size: usize) -> usize {
    if ROUNDED_BYTES.contains(&size) { size.next_power_of_two() } else { size }
}

pub fn keep_freed_blocks() {
    option_set(mi_option_arena_purge_immediate_size, KEPT_KIB);
}

/// Gives large blocks back to the system as soon as `job` frees them, which is slower but lowers
/// the peak. The setting is the whole process's, so it lasts until all such jobs have ended.
pub fn frugally<T>(job: impl FnOnce() -> T) -> T {
    static JOBS: AtomicUsize = AtomicUsize::new(0);
    JOBS.fetch_add(1, Relaxed);
    option_set(mi_option_arena_purge_immediate_size, FRUGALLY_KEPT_KIB);
    let outcome = job();
    if JOBS.fetch_sub(1, Relaxed) == 1 {
        keep_freed_blocks();
    }
    outcome
}
