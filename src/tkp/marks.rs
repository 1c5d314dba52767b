//! What the trails hold for each position: a page, some flags, and a number of copies.

use crate::pages::PageId;

pub type Mark = u32;

/// The position holds no click.
pub const STOP: Mark = 1 << 31;
/// It has a later sibling.
pub const FORK: Mark = 1 << 30;
/// Among the starts, or the occurrences of one path, it is the first of its session.
pub const FIRST: Mark = 1 << 29;

/// Shares out the bits below the flags. Those that pages do not need count the *copies* of a
/// click: in equal sessions, or in further forward paths.
#[derive(Clone, Copy, Default)]
pub struct Coding {
    page_bits: u32,
}

impl Coding {
    pub fn new(page_count: usize) -> Self {
        Self { page_bits: page_count.next_power_of_two().ilog2() }
    }

    /// That of a stop is out of all range.
    #[inline(always)]
    pub fn page(self, mark: Mark) -> PageId {
        mark & (STOP | ((1 << self.page_bits) - 1))
    }

    /// The click and its copies.
    #[inline(always)]
    pub fn units(self, mark: Mark) -> u32 {
        1 + ((mark & (FIRST - 1)) >> self.page_bits)
    }

    #[inline]
    pub fn most_copies(self) -> u32 {
        (FIRST - 1) >> self.page_bits
    }

    #[inline]
    pub fn with_copies(self, mark: Mark, copies: u32) -> Mark {
        mark | copies << self.page_bits
    }
}
