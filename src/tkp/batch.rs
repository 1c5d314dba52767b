//! Sessions that are about to be counted.

use std::ops::Range;

use crate::pages::PageId;

/// Some sessions: `offsets` has their borders within `clicks`.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub clicks: &'a [PageId],
    pub offsets: &'a [u32],
    /// One for each session, or none if all weigh 1.
    pub weights: &'a [f64],
}

impl<'a> Batch<'a> {
    pub fn len(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let weights = self.weights.get(range.clone()).unwrap_or_default();
        Self { offsets: &self.offsets[range.start..=range.end], weights, ..*self }
    }

    pub fn sessions(self) -> impl Iterator<Item = &'a [PageId]> {
        self.offsets.windows(2).map(|ends| &self.clicks[ends[0] as usize..ends[1] as usize])
    }

    pub fn for_threads(&self) -> impl Iterator<Item = Self> {
        const FEWEST_SESSIONS: usize = 1 << 11;
        let size = self.len().div_ceil(rayon::current_num_threads()).max(FEWEST_SESSIONS);
        (0..self.len())
            .step_by(size)
            .map(move |start| self.slice(start..self.len().min(start + size)))
    }

    /// The most positions that it takes in the trails: each fork's stop is paid for by a step back.
    pub fn positions(&self) -> usize {
        let clicks = self.offsets.last().map_or(0, |last| last - self.offsets[0]);
        clicks as usize + self.len() + 1
    }
}
