//! A WAP-tree of all pages, built once and asked many times.

use super::bag::{Bag, Code, Recoding};
use super::mine::{code_in_order, mine};
use super::space::{Plan, Rebuild, Space};
use super::tree::{NodeId, Tree};
use crate::answer::Answer;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::query::Query;
use crate::sessions::Sessions;

pub struct WapTree {
    /// Numbered in page order, so that an id is also a code of the tree.
    pages: Pages,
    tree: Tree,
    total: usize,
}

impl WapTree {
    pub fn new(sessions: &Sessions, cancel: &Cancel) -> Result<Self> {
        let (page_ids, codes) = code_in_order(&sessions.pages, 0..sessions.pages.len() as PageId);
        let mut pages = Pages::default();
        for page in page_ids {
            pages.intern_from(&sessions.pages, page)?;
        }
        let recoding = Recoding { codes: &codes, keep_holes: false };
        let bag = Bag::gather(sessions, &recoding, pages.len(), cancel)?;
        let plan = Plan { rebuild: Rebuild::Never, signatures: false };
        let tree = Tree::new(bag, (0..pages.len() as Code).collect(), plan, cancel)?;
        Ok(Self { pages, tree, total: sessions.len() })
    }

    pub fn pages(&self) -> &Pages {
        &self.pages
    }

    /// As [`super::frequent_patterns`].
    pub fn mine(&self, query: &Query, rebuild: Rebuild, cancel: &Cancel) -> Result<Answer> {
        mine(&self.tree.bag, &self.pages, self.total, query, rebuild, cancel)
    }

    pub fn support(&self, pattern: &[PageId], cancel: &Cancel) -> Result<usize> {
        if pattern.is_empty() {
            return Ok(self.total);
        }
        let mut roots = self.tree.whole().roots;
        for &page in pattern {
            cancel.check()?;
            roots = self.tree.first_occurrences(&roots, page);
        }
        Ok(roots.iter().map(|&root| self.tree.count_of(root) as usize).sum())
    }

    /// The pages down to each first occurrence of `page`, and its count.
    pub fn first_occurrences(&self, page: PageId) -> Vec<(&[PageId], u32)> {
        let describe = |id| (self.tree.prefix(id), self.tree.count_of(id));
        self.links(page).into_iter().map(describe).collect()
    }

    /// What follows the first `page` in each session that has it.
    pub fn project(&self, page: PageId, cancel: &Cancel) -> Result<Sessions> {
        let mut sessions = Sessions::over(self.pages.clone());
        for branch in self.tree.branches_below(&self.links(page)) {
            cancel.check()?;
            for _ in 0..branch.weight {
                sessions.push_clicks(branch.steps);
                sessions.end_session(None)?;
            }
        }
        Ok(sessions)
    }

    fn links(&self, page: PageId) -> Vec<NodeId> {
        self.tree.first_occurrences(&self.tree.whole().roots, page)
    }
}
