//! Brings pages from one table into another, each when it is first met.

use crate::error::Result;
use crate::pages::{PageId, Pages};

const UNKNOWN: PageId = PageId::MAX;

/// It serves one pair of tables.
#[derive(Default)]
pub struct Renumbering(Vec<PageId>);

impl Renumbering {
    /// What `into` calls the page that `from` calls `page`.
    #[inline]
    pub fn of(&mut self, page: PageId, from: &Pages, into: &mut Pages) -> Result<PageId> {
        if page as usize >= self.0.len() {
            self.0.resize(from.len(), UNKNOWN);
        }
        let id = &mut self.0[page as usize];
        if *id == UNKNOWN {
            *id = into.intern_from(from, page)?;
        }
        Ok(*id)
    }
}
