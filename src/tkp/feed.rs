//! Translates the pages of incoming sessions into a forest's own.

use crate::error::Result;
use crate::pages::{PageId, Pages};

/// Sessions come with pages of their own. This remembers what a forest calls them.
pub struct Feed<'a> {
    pub pages: &'a Pages,
    pub ids: Vec<PageId>,
    /// The forest's `folds` for which `ids` hold.
    folds: u64,
}

const UNKNOWN: PageId = PageId::MAX;

impl<'a> Feed<'a> {
    pub fn new(pages: &'a Pages) -> Self {
        Self { pages, ids: vec![UNKNOWN; pages.len()], folds: 0 }
    }

    /// Looks up the pages of `session` in `known`, and lists those that are not there.
    #[inline]
    pub fn look_up(&mut self, session: &[PageId], known: &Pages, folds: u64) -> Vec<PageId> {
        if std::mem::replace(&mut self.folds, folds) != folds {
            self.ids.fill(UNKNOWN);
        }
        let mut new = Vec::new();
        for &page in session {
            if self.ids[page as usize] == UNKNOWN {
                match known.find_from(self.pages, page) {
                    Some(id) => self.ids[page as usize] = id,
                    None => new.push(page),
                }
            }
        }
        if new.len() > 1 {
            new.sort_unstable();
            new.dedup();
        }
        new
    }

    #[inline]
    pub fn introduce(&mut self, new: &[PageId], known: &mut Pages) -> Result<()> {
        for &page in new {
            self.ids[page as usize] = known.intern_from(self.pages, page)?;
        }
        Ok(())
    }

    pub fn name_bytes(&self, pages: &[PageId]) -> usize {
        pages.iter().map(|&page| self.pages.key(page).len()).sum()
    }
}
