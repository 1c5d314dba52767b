//! The threshold of a top-k search, which rises as better rows are found.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};

pub struct Bar {
    floor: AtomicU32,
    best: Option<Mutex<Best>>,
    allows_threads: bool,
}

struct Best {
    k: usize,
    supports: BinaryHeap<Reverse<u32>>,
    /// Ties may be legion, and all for nothing if the bar then rises past them.
    ties_left: usize,
}

impl Bar {
    pub fn fixed(floor: u32) -> Self {
        Self { floor: floor.into(), best: None, allows_threads: rayon::current_num_threads() > 1 }
    }

    /// Lets through the `k` best rows, and unless [`Bar::skipped_ties`], all that tie with them.
    /// It skips ties once it has seen `ties` of them.
    pub fn rising(floor: u32, k: usize, ties: usize) -> Self {
        let best = Best { k, supports: BinaryHeap::new(), ties_left: ties };
        Self { best: Some(best.into()), ..Self::fixed(floor) }
    }

    /// Lets through the `k` best rows, where the first in page order wins a tie.
    pub fn first_come(floor: u32, k: usize) -> Self {
        Self { allows_threads: false, ..Self::rising(floor, k, 0) }
    }

    #[inline]
    pub fn floor(&self) -> u32 {
        self.floor.load(Relaxed)
    }

    #[inline]
    pub fn allows_threads(&self) -> bool {
        self.allows_threads
    }

    #[inline]
    pub fn offer(&self, support: u32) {
        if let Some(mut best) = self.best() {
            self.floor.fetch_max(best.add(support), Relaxed);
        }
    }

    /// The support of the k-th row, if there were that many.
    pub fn kth(&self) -> Option<u32> {
        self.best()?.kth()
    }

    pub fn skipped_ties(&self) -> bool {
        self.kth().is_some_and(|kth| self.floor() > kth)
    }

    /// A lower floor to try, after this one has let through too few rows.
    pub fn next_floor(&self) -> u32 {
        // The number of rows tends to grow with the square of the drop.
        let filled = self.best().map_or(0.0, |best| best.supports.len() as f64 / best.k as f64);
        (f64::from(self.floor()) * (0.9 * filled.sqrt()).max(0.25)) as u32
    }

    #[inline]
    fn best(&self) -> Option<MutexGuard<'_, Best>> {
        self.best.as_ref().map(Mutex::lock)
    }
}

impl Best {
    fn kth(&self) -> Option<u32> {
        self.supports.peek().filter(|_| self.supports.len() == self.k).map(|support| support.0)
    }

    /// Returns the least support that is still of interest.
    fn add(&mut self, support: u32) -> u32 {
        if self.kth() == Some(support) {
            self.ties_left = self.ties_left.saturating_sub(1);
        }
        self.supports.push(Reverse(support));
        if self.supports.len() > self.k {
            self.supports.pop();
        }
        self.kth().map_or(0, |kth| kth + u32::from(self.ties_left == 0))
    }
}
