//! Sessions as they are kept and sent: equal ones only once.

use serde::{Deserialize, Serialize};

use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::renumbering::Renumbering;
use crate::sessions::Sessions;
use crate::wap::{Bag, Branch, Branches, Recoding};

/// Some sessions, none of them empty, with only the pages that they use.
#[derive(Default, Serialize, Deserialize)]
pub struct Shard {
    pub sessions: Sessions,
    /// How many sessions each stands for.
    pub weights: Vec<u32>,
}

impl Shard {
    pub fn of(sessions: &Sessions, cancel: &Cancel) -> Result<Self> {
        let branches = (0..sessions.len()).map(|index| sessions.branch(index));
        let every_page: Vec<PageId> = (0..sessions.pages.len() as PageId).collect();
        Self::gather(branches, &sessions.pages, &every_page, cancel)
    }

    /// `kept` has, for each of `pages`, its own id, or [`crate::wap::HOLE`] to leave it out.
    pub fn gather<'a>(
        branches: impl Iterator<Item = Branch<'a>>,
        pages: &Pages,
        kept: &[PageId],
        cancel: &Cancel,
    ) -> Result<Self> {
        let recoding = Recoding { codes: kept, keep_holes: false };
        let (mut shard, mut ids) = (Self::default(), Renumbering::default());
        for branch in Bag::collect(branches, &recoding, pages.len(), cancel)?.iter() {
            for &page in branch.steps {
                let page = ids.of(page, pages, &mut shard.sessions.pages)?;
                shard.sessions.push_click(page);
            }
            shard.sessions.end_session(None)?;
            shard.weights.push(branch.weight);
        }
        Ok(shard)
    }

    pub fn append(&mut self, other: Shard) -> Result<()> {
        self.weights.extend(other.weights);
        self.sessions.append(other.sessions)
    }

    pub fn pages(&self) -> &Pages {
        &self.sessions.pages
    }

    /// A session, from position `from` on.
    #[inline]
    pub fn tail(&self, index: usize, from: usize) -> Branch<'_> {
        let whole = self.sessions.branch(index);
        Branch { steps: &whole.steps[from..], weight: self.weights[index], ..whole }
    }
}

/// What follows a prefix in each session that holds it, as (session, position).
pub struct Projection<'a> {
    pub shard: &'a Shard,
    pub tails: Vec<(u32, u32)>,
}

impl Branches for Projection<'_> {
    fn len(&self) -> usize {
        self.tails.len()
    }

    #[inline]
    fn branch(&self, index: usize) -> Branch<'_> {
        let (session, from) = self.tails[index];
        self.shard.tail(session as usize, from as usize)
    }
}
