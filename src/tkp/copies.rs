//! Finds sessions that equal an earlier one, as most short ones do.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;

use crate::pages::PageId;

/// Longer sessions seldom come twice.
const LONGEST: usize = 12;
const MOST_SLOTS: usize = 1 << 14;

/// One slot for each hash, so it may miss a copy.
pub struct Originals<'a>(Vec<Original<'a>>);

#[derive(Clone, Default)]
pub struct Original<'a> {
    pub session: &'a [PageId],
    /// Its clicks' positions in their stretch, and the occurrences of paths among them.
    pub clicks: Range<u32>,
    pub occurrences: u32,
    /// The later sessions that it stands for.
    pub copies: u32,
}

impl<'a> Originals<'a> {
    pub fn for_sessions(sessions: usize) -> Self {
        Self(vec![Original::default(); (sessions / 8).next_power_of_two().min(MOST_SLOTS)])
    }

    /// The slot that may hold an equal session.
    #[inline]
    pub fn slot(&mut self, session: &[PageId]) -> Option<&mut Original<'a>> {
        let mask = self.0.len() - 1;
        let hash = || FixedState::default().hash_one(session) as usize;
        (session.len() <= LONGEST).then(|| &mut self.0[hash() & mask])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Original<'a>> {
        self.0.iter()
    }
}
