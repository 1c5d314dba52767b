//! Translates the pages of incoming sessions into a forest's own.

use crate::error::Result;
use crate::pages::{PageId, Pages};

/// What one forest calls the pages of some sessions. It stays valid as those pages grow.
#[derive(Default)]
pub struct Glossary {
    ids: Vec<PageId>,
    /// The forest's numbering of its pages, for which `ids` hold.
    numbering: u64,
}

/// The pages of incoming sessions.
pub struct Feed<'a> {
    pub pages: &'a Pages,
    glossary: &'a mut Glossary,
}

const UNKNOWN: PageId = PageId::MAX;

impl<'a> Feed<'a> {
    #[inline]
    pub fn new(pages: &'a Pages, glossary: &'a mut Glossary) -> Self {
        glossary.ids.resize(pages.len(), UNKNOWN);
        Self { pages, glossary }
    }

    /// By incoming page, the forest's id, if it was looked up or introduced.
    #[inline]
    pub fn ids(&self) -> &[PageId] {
        &self.glossary.ids
    }

    /// Looks up the pages of `session` in `known`, and lists those that are not there.
    #[inline]
    pub fn look_up(&mut self, session: &[PageId], known: &Pages, numbering: u64) -> Vec<PageId> {
        let Glossary { ids, numbering: valid_for } = self.glossary;
        if std::mem::replace(valid_for, numbering) != numbering {
            ids.fill(UNKNOWN);
        }
        let mut new = Vec::new();
        for &page in session {
            let id = &mut ids[page as usize];
            if *id == UNKNOWN {
                // For now, any id will do that keeps a new page from being listed twice.
                *id = known.find_from(self.pages, page).unwrap_or_else(|| {
                    new.push(page);
                    0
                });
            }
        }
        new.iter().for_each(|&page| ids[page as usize] = UNKNOWN);
        new
    }

    #[inline]
    pub fn introduce(&mut self, new: &[PageId], known: &mut Pages) -> Result<()> {
        for &page in new {
            self.glossary.ids[page as usize] = known.intern_from(self.pages, page)?;
        }
        Ok(())
    }

    pub fn name_bytes(&self, pages: &[PageId]) -> usize {
        pages.iter().map(|&page| self.pages.key(page).len()).sum()
    }
}
