//! Rows as a tree of their prefixes, so that long rows cost no more than short ones.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::pages::PageId;

/// The parent of a one-page prefix.
pub const NO_PARENT: u32 = u32::MAX;

/// A row, or the beginning of one. Parents come before their children.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Prefix {
    pub parent: u32,
    pub page: PageId,
}

/// Replaces the contents of `pages` with those of a prefix.
#[inline]
pub fn spell(prefixes: &[Prefix], mut prefix: u32, pages: &mut Vec<PageId>) {
    pages.clear();
    while prefix != NO_PARENT {
        let Prefix { parent, page } = prefixes[prefix as usize];
        pages.push(page);
        prefix = parent;
    }
    pages.reverse();
}

/// The number of pages in each prefix.
pub fn lengths(prefixes: &[Prefix]) -> Vec<u32> {
    let mut lengths = Vec::with_capacity(prefixes.len());
    for prefix in prefixes {
        lengths.push(lengths.get(prefix.parent as usize).map_or(1, |length| length + 1));
    }
    lengths
}

/// For each prefix, whether it is one of `rows` or begins one.
pub fn lead_to(prefixes: &[Prefix], rows: impl Iterator<Item = u32>) -> Vec<bool> {
    let mut leads = vec![false; prefixes.len()];
    for mut id in rows {
        while id != NO_PARENT && !std::mem::replace(&mut leads[id as usize], true) {
            id = prefixes[id as usize].parent;
        }
    }
    leads
}

/// The children of each prefix, in the order of the prefixes.
pub struct Children {
    /// Those of the empty prefix come first, then those of prefix 0, and so on.
    pub ids: Vec<u32>,
    offsets: Vec<u32>,
}

impl Children {
    pub fn new(prefixes: &[Prefix]) -> Self {
        // Each group's start lies one further on until the group is filled.
        let mut offsets = vec![0; prefixes.len() + 2];
        let group = |prefix: &Prefix| prefix.parent.wrapping_add(1) as usize;
        prefixes.iter().for_each(|prefix| offsets[group(prefix) + 1] += 1);
        offsets.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut ids = vec![0; prefixes.len()];
        for (id, prefix) in (0..).zip(prefixes) {
            let place = &mut offsets[group(prefix) + 1];
            ids[*place as usize] = id;
            *place += 1;
        }
        Self { ids, offsets }
    }

    /// Where in `ids` the children of a prefix, or of [`NO_PARENT`], lie.
    #[inline]
    pub fn range(&self, parent: u32) -> Range<usize> {
        let group = parent.wrapping_add(1) as usize;
        self.offsets[group] as usize..self.offsets[group + 1] as usize
    }

    pub fn of(&self, parent: u32) -> &[u32] {
        &self.ids[self.range(parent)]
    }
}
