//! Finds sessions that equal an earlier one, as most short ones do on many sites.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;

use crate::pages::PageId;

/// Longer sessions seldom come twice.
const LONGEST: usize = 12;
const MOST_SLOTS: usize = 1 << 14;
/// Looking for copies pays while one in so many looks finds one, after a first few for free.
const LOOKS_PER_COPY: usize = 3;
const FREE_LOOKS: usize = 1 << 11;

/// One slot for each hash, so it may miss a copy.
pub struct Originals<'a> {
    slots: Vec<Original<'a>>,
    looks_left: usize,
    most_copies: u32,
}

#[derive(Clone, Default)]
pub struct Original<'a> {
    pub session: &'a [PageId],
    /// Its clicks' positions in their stretch, and the occurrences of paths among them.
    pub clicks: Range<u32>,
    pub occurrences: u32,
    /// The later sessions that it stands for.
    pub copies: u32,
}

pub enum Seen<'s, 'a> {
    /// It has been added to its original's copies.
    Before,
    /// With the slot that it may take over.
    First(Option<&'s mut Original<'a>>),
}

impl<'a> Originals<'a> {
    pub fn new(sessions: usize, most_copies: u32) -> Self {
        let slots = vec![Original::default(); (sessions / 8).next_power_of_two().min(MOST_SLOTS)];
        Self { slots, looks_left: FREE_LOOKS, most_copies }
    }

    #[inline]
    pub fn see(&mut self, session: &[PageId]) -> Seen<'_, 'a> {
        if self.looks_left == 0 || session.len() > LONGEST {
            return Seen::First(None);
        }
        self.looks_left -= 1;
        let place = FixedState::default().hash_one(session) as usize & (self.slots.len() - 1);
        let slot = &mut self.slots[place];
        if slot.session != session || slot.copies == self.most_copies {
            return Seen::First(Some(slot));
        }
        slot.copies += 1;
        self.looks_left += LOOKS_PER_COPY;
        Seen::Before
    }

    pub fn iter(&self) -> impl Iterator<Item = &Original<'a>> {
        self.slots.iter()
    }
}
