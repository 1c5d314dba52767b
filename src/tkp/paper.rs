//! The forest under the paper's own maintenance (its Figures 1 and 5), step for step.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::feed::Feed;
use super::forward::{Counting, Walk};
use super::query::Evidence;
use super::summary::{LooseNode, LooseSummary, Missed, Scaled};
use crate::answer::{Bounds, Scale};
use crate::error::{Error, Result};
use crate::limits::MAX_PAPER_NODES;
use crate::pages::{PageId, Pages};
use crate::prefixes::{Children, NO_PARENT, Prefix};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Paper {
    /// Maintenance runs after this many forward paths.
    pub maintain_every: Option<u64>,
    pub pages: Pages,
    kr_list: BTreeMap<PageId, Reference>,
    pub forward_paths: u64,
    has_deleted: bool,
    #[serde(skip)]
    pub nodes: usize,
    #[serde(skip)]
    walk: Walk,
}

/// An entry of the KR-list, with its LP-tree.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Reference {
    esup: u64,
    nodes: Vec<Prefix>,
    counts: Vec<u64>,
    #[serde(skip)]
    edges: HashMap<(u32, PageId), u32>,
}

impl Reference {
    /// Returns the number of new nodes.
    fn insert(&mut self, suffix: &[PageId]) -> usize {
        self.esup += 1;
        let (before, mut parent) = (self.nodes.len(), NO_PARENT);
        for &page in suffix {
            parent = *self.edges.entry((parent, page)).or_insert_with(|| {
                self.nodes.push(Prefix { parent, page });
                self.counts.push(0);
                self.nodes.len() as u32 - 1
            });
            self.counts[parent as usize] += 1;
        }
        self.nodes.len() - before
    }

    fn list_in_pre_order(&self, listed: &mut Vec<LooseNode>) {
        let children = Children::new(&self.nodes);
        let mut waiting: Vec<(u32, u32)> =
            children.of(NO_PARENT).iter().map(|&id| (id, 1)).collect();
        while let Some((id, depth)) = waiting.pop() {
            let count = self.counts[id as usize] as f64;
            let bounds = Bounds { lower: count, upper: count };
            listed.push(LooseNode { page: self.nodes[id as usize].page, depth, bounds });
            waiting.extend(children.of(id).iter().map(|&child| (child, depth + 1)));
        }
    }
}

impl Paper {
    pub fn new(maintain_every: Option<u64>) -> Self {
        Self { maintain_every, ..Self::default() }
    }

    /// How many nodes inserting `session` visits.
    pub fn cost(&mut self, session: &[PageId], feed: &Feed) -> usize {
        let mut cost = 0_usize;
        self.walk.each_path(session, feed.pages.len(), |path| {
            cost = cost.saturating_add(path.len() * (path.len() + 1) / 2);
        });
        cost
    }

    pub fn add(&mut self, session: &[PageId], feed: &mut Feed, k: usize) -> Result<()> {
        if self.cost(session, feed).saturating_add(self.nodes) > MAX_PAPER_NODES {
            return Err(Error::Limit(format!(
                "the forest could pass {MAX_PAPER_NODES} nodes; use maintenance=\"bounded\""
            )));
        }
        let new = feed.look_up(session, &self.pages, 0);
        feed.introduce(&new, &mut self.pages)?;
        let session: Vec<PageId> = session.iter().map(|&page| feed.ids()[page as usize]).collect();
        let mut walk = std::mem::take(&mut self.walk);
        walk.each_path(&session, self.pages.len(), |path| {
            for start in 0..path.len() {
                self.nodes += self.kr_list.entry(path[start]).or_default().insert(&path[start..]);
            }
            self.forward_paths += 1;
            if self.maintain_every.is_some_and(|every| self.forward_paths.is_multiple_of(every)) {
                self.maintain(k);
            }
        });
        self.walk = walk;
        Ok(())
    }

    pub fn maintain(&mut self, k: usize) {
        if self.kr_list.len() <= k {
            return;
        }
        let mut esups: Vec<u64> = self.kr_list.values().map(|reference| reference.esup).collect();
        esups.sort_unstable_by(|a, b| b.cmp(a));
        esups.dedup();
        let kth = esups[k.min(esups.len()) - 1];
        self.kr_list.retain(|_, reference| {
            if reference.esup < kth {
                self.has_deleted = true;
                self.nodes -= reference.nodes.len();
                return false;
            }
            reference.esup = reference.esup - kth + 1;
            true
        });
    }

    pub fn kr_list(&self) -> impl Iterator<Item = (PageId, u64)> {
        self.kr_list.iter().map(|(&page, reference)| (page, reference.esup))
    }

    pub fn scale(&self) -> Scale {
        if self.has_deleted { Scale::UnboundedCount } else { Scale::Count }
    }

    /// With a `first` page, the question is put to its tree alone.
    pub fn ask<T>(
        &self,
        first: Option<PageId>,
        question: impl FnOnce(&Evidence) -> Result<T>,
    ) -> Result<T> {
        let mut nodes = Vec::new();
        for (_, reference) in self.kr_list.range(first.unwrap_or(0)..=first.unwrap_or(PageId::MAX))
        {
            reference.list_in_pre_order(&mut nodes);
        }
        let summary = LooseSummary { nodes, missed: Missed::default() }.tighten();
        question(&Evidence {
            summaries: vec![Scaled { summary: &summary, scale: 1.0 }],
            batches: Vec::new(),
            pages: &self.pages,
            counting: Counting::ForwardPaths,
            scale: self.scale(),
            total: self.forward_paths as f64,
        })
    }

    /// Rebuilds what a snapshot leaves out, and tells whether the rest makes sense.
    pub fn restore(&mut self, max_count: u64) -> bool {
        let is_page = |page: PageId| (page as usize) < self.pages.len();
        let restore = |(&page, reference): (&PageId, &mut Reference)| {
            let numbered = || (0..).zip(&reference.nodes);
            reference.edges = numbered().map(|(id, node)| ((node.parent, node.page), id)).collect();
            self.nodes += reference.nodes.len();
            is_page(page)
                && reference.counts.len() == reference.nodes.len()
                && reference.counts.iter().chain([&reference.esup]).all(|&count| count <= max_count)
                && numbered()
                    .all(|(id, node)| is_page(node.page) && node.parent.wrapping_add(1) <= id)
        };
        self.kr_list.iter_mut().all(restore)
            && self.forward_paths <= max_count
            && self.maintain_every != Some(0)
    }
}
