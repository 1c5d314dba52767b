//! The extension's allocator.
//!
//! Fresh memory from the system costs more than most of what is done with it. So large blocks come
//! from mimalloc, which asks for huge pages and keeps freed ones for a moment; and so do tiny ones,
//! at which it is quick. Those in between do not: there each thread and size would hold its own
//! part of a huge page, some 20 MB in all.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_long;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::sys::mi_option_arena_purge_immediate_size;
use mimalloc::{MiMalloc, option_set};

const MIDDLING_BYTES: Range<usize> = 1 << 10..1 << 20;
/// A freed block of up to so many KiB is kept for reuse.
const KEPT_KIB: c_long = 32 << 10;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

struct BySize;

// SAFETY: a block's size says which allocator has it, and a caller always gives that size.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the caller's.
        unsafe { allocator_for(layout.size()).alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the caller's.
        unsafe { allocator_for(layout.size()).alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the contract is the caller's.
        unsafe { allocator_for(layout.size()).dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and for the new layout. A block that changes
        // allocators is copied to a distinct one, as far as both reach.
        unsafe {
            if MIDDLING_BYTES.contains(&layout.size()) == MIDDLING_BYTES.contains(&size) {
                return allocator_for(size).realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[inline(always)]
fn allocator_for(size: usize) -> &'static dyn GlobalAlloc {
    if MIDDLING_BYTES.contains(&size) { &System } else { &MiMalloc }
}

pub fn keep_freed_blocks() {
    option_set(mi_option_arena_purge_immediate_size, KEPT_KIB);
}

/// Gives large blocks back to the system as soon as `job` frees them, which is slower but lowers
/// the peak. The setting is the whole process's, so it lasts until all such jobs have ended.
pub fn frugally<T>(job: impl FnOnce() -> T) -> T {
    static JOBS: AtomicUsize = AtomicUsize::new(0);
    JOBS.fetch_add(1, Relaxed);
    option_set(mi_option_arena_purge_immediate_size, (MIDDLING_BYTES.end >> 10) as c_long);
    let outcome = job();
    if JOBS.fetch_sub(1, Relaxed) == 1 {
        keep_freed_blocks();
    }
    outcome
}
