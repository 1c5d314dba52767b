//! The driver's side: what to count next, who mines what, and the answer.
//!
//! Top paths have no threshold, so one is found first. A path that is closed in some of the
//! sessions is closed in all of them, so any shard's top rows are true rows, and the k-th of their
//! true supports is at most that of the k-th row. These are the *seeds*.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::tree::{Finding, NodeId, ROOT, Role, Tree};
use crate::answer::{Answer, Scale, Supports};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::limits::{MAX_SPLITS, MIN_CANDIDATES};
use crate::pages::PageKind;
use crate::prefixes::lengths;
use crate::query::{Kind, Query};
use crate::tkp::Counting;
use crate::wap;

pub struct Question {
    /// For patterns it has no anchors, `k` or gap limit.
    pub query: Query,
    /// `None` for patterns.
    pub counting: Option<Counting>,
}

impl Question {
    /// The query for a part of the work, whose rows are only candidates.
    pub(super) fn for_candidates(&self) -> Query {
        let are_rows = self.query.kind == Kind::All && self.counting.is_none();
        let least = if are_rows { 0 } else { MIN_CANDIDATES };
        Query { max_patterns: self.query.max_patterns.max(least), ..self.query.clone() }
    }
}

/// What is known of the prefix that goes on from `parent` to the page with this key.
pub struct Count<'a> {
    pub parent: NodeId,
    pub page: &'a [u8],
    pub support: u64,
    pub clicks: u64,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Phase {
    /// The seeds, which are these nodes, get their true supports.
    Seeding(Vec<NodeId>),
    Growing {
        rounds: u32,
    },
    Mining,
    /// Sessions without the anchors were passed over, but confidences need them.
    Recounting,
    Done,
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub(super) tree: Tree,
    pub(super) phase: Phase,
    /// No row has a lower support.
    pub(super) floor: u32,
    page_kind: PageKind,
    /// A prefix whose sessions hold more clicks than this is split.
    task_clicks: u64,
    total: u64,
}

impl Plan {
    pub fn new(
        question: &Question,
        page_kind: PageKind,
        total: u64,
        task_clicks: u64,
    ) -> Result<Self> {
        if total > u32::MAX.into() {
            let most = u32::MAX;
            return Err(Error::Limit(format!(
                "at most {most} sessions or forward paths are counted"
            )));
        }
        let (phase, floor) = (Phase::Growing { rounds: 0 }, question.query.min_support);
        Ok(Self { tree: Tree::default(), phase, floor, page_kind, task_clicks, total })
    }

    /// Takes the top rows of some shards. It comes first, if at all.
    pub fn seed(&mut self, findings: &[Finding]) -> Result<()> {
        let (mut edges, mut seeds) = (self.tree.edges(&self.tree.pages), Vec::new());
        for finding in findings {
            seeds.extend(self.tree.graft(finding, |tree, parent, page| {
                *edges.entry((parent, page)).or_insert_with(|| tree.push(parent, page, Role::Split))
            })?);
        }
        seeds.sort_unstable();
        seeds.dedup();
        if !seeds.is_empty() {
            self.phase = Phase::Seeding(seeds);
        }
        Ok(())
    }

    /// If a round of counting is due, the least support that its sums need to be of interest.
    pub fn wanted_support(&self) -> Option<u32> {
        match self.phase {
            Phase::Growing { .. } => Some(self.floor),
            Phase::Seeding(_) | Phase::Recounting => Some(1),
            Phase::Mining | Phase::Done => None,
        }
    }

    /// Ends a round of counting, given its sums over all shards.
    pub fn absorb(&mut self, question: &Question, sums: &[Count]) -> Result<()> {
        let tree = &mut self.tree;
        let edges = tree.edges(&tree.pages);
        for sum in sums {
            let page = tree.pages.intern_key(self.page_kind, sum.page)?;
            let known = edges.get(&(sum.parent, page)).copied();
            let id = known.unwrap_or_else(|| tree.push(sum.parent, page, Role::Leaf { task: 0 }));
            let node = &mut tree.nodes[id as usize];
            (node.support, node.clicks) = (sum.support as u32, sum.clicks);
        }
        self.phase = match std::mem::replace(&mut self.phase, Phase::Done) {
            Phase::Seeding(seeds) => {
                self.raise_floor(question, &seeds, false);
                self.cast(question, |_, _| Role::Open);
                Phase::Growing { rounds: 0 }
            }
            Phase::Growing { rounds } => self.split_heavy_leaves(question, rounds + 1)?,
            _ => Phase::Done,
        };
        Ok(())
    }

    fn split_heavy_leaves(&mut self, question: &Question, rounds: u32) -> Result<Phase> {
        let candidates = self.candidates(question);
        // Rows need not be closed, but there is a closed one for each support.
        self.raise_floor(question, &candidates, question.query.kind == Kind::Closed);
        let most = if rounds < MAX_SPLITS { self.task_clicks } else { u64::MAX };
        self.cast(question, |role, clicks| match role {
            Role::Open => Role::Split,
            Role::Leaf { .. } if clicks > most => Role::Open,
            other => other,
        });
        if self.tree.nodes.len() > question.query.max_patterns.max(MIN_CANDIDATES) {
            question.query.check_rows(self.tree.nodes.len(), 0)?;
        }
        let is_growing = self.tree.nodes.iter().any(|node| node.role == Role::Open);
        Ok(if is_growing { Phase::Growing { rounds } } else { Phase::Mining })
    }

    fn raise_floor(&mut self, question: &Question, rows: &[NodeId], only_distinct: bool) {
        let Some(k) = question.query.k else { return };
        let support = |&id: &NodeId| self.tree.nodes[id as usize].support;
        let mut supports: Vec<u32> = rows.iter().map(support).collect();
        supports.sort_unstable_by_key(|&support| Reverse(support));
        if only_distinct {
            supports.dedup();
        }
        self.floor = self.floor.max(supports.get(k - 1).copied().unwrap_or(0));
    }

    /// Gives each node from which a row can go on its next role, by its present one and its size.
    fn cast(&mut self, question: &Question, next: impl Fn(Role, u64) -> Role) {
        for node in &mut self.tree.nodes {
            let is_rare = node.length > 0 && node.support < self.floor;
            let is_full = node.length as usize == question.query.shape.max_length;
            node.role = if is_rare || is_full { Role::Spent } else { next(node.role, node.clicks) };
        }
    }

    /// Shares the leaves out evenly, among at least `workers` tasks if there are as many leaves.
    /// Returns the number of tasks.
    pub fn assign(&mut self, workers: usize) -> usize {
        let nodes = self.tree.nodes.iter_mut();
        let mut leaves: Vec<_> =
            nodes.filter(|node| matches!(node.role, Role::Leaf { .. })).collect();
        leaves.sort_by_key(|leaf| Reverse(leaf.clicks));
        let clicks: u64 = leaves.iter().map(|leaf| leaf.clicks).sum();
        let tasks = (clicks.div_ceil(self.task_clicks) as usize).max(workers).min(leaves.len());
        let mut loads: BinaryHeap<_> = (0..tasks as u32).map(|task| Reverse((0, task))).collect();
        for leaf in leaves {
            let Reverse((load, task)) = &mut *loads.peek_mut().expect("a leaf makes a task");
            *load += leaf.clicks;
            leaf.role = Role::Leaf { task: *task };
        }
        tasks
    }

    /// Takes what all tasks have found.
    pub fn join(&mut self, question: &Question, findings: &[Finding]) -> Result<()> {
        let edges = self.tree.edges(&self.tree.pages);
        for finding in findings {
            let rows = self.tree.graft(finding, |tree, parent, page| {
                let known = edges.get(&(parent, page)).copied();
                known.unwrap_or_else(|| tree.push(parent, page, Role::Found { is_row: false }))
            })?;
            for row in rows {
                self.tree.nodes[row as usize].role = Role::Found { is_row: true };
            }
        }
        let is_partial = question.query.shape.hides_prefixes();
        self.phase = if is_partial { Phase::Recounting } else { Phase::Done };
        Ok(())
    }

    pub fn answer(&self, question: &Question, cancel: &Cancel) -> Result<Answer> {
        let query = &question.query;
        let (mut listing, page_ids) = self.tree.listing(&self.candidates(question));
        // Under a gap limit, the sieve takes "contains" to mean "as a path".
        let max_gap = question.counting.map(|_| 0);
        wap::sift(&mut listing, &Query { max_gap, ..query.clone() }, cancel)?;
        let rows = listing.ranked_rows();
        let lengths = lengths(&listing.prefixes);
        for prefix in &mut listing.prefixes {
            prefix.page = page_ids[prefix.page as usize];
        }
        let answer = Answer::empty(self.total as f64, Scale::Count)
            .with_rows(&self.tree.pages, listing.prefixes, Supports::Exact(listing.supports), rows)?
            .top(query)?;
        let pages = answer.rows().iter().map(|&row| lengths[row as usize] as usize).sum();
        query.check_rows(answer.len(), pages)?;
        Ok(answer)
    }

    fn candidates(&self, question: &Question) -> Vec<NodeId> {
        let shape = question.query.shape.resolve(&self.tree.pages);
        shape.map(|shape| self.tree.candidates(shape, self.floor)).unwrap_or_default()
    }

    /// Whether the tree has all the frequent pages.
    pub(super) fn knows_pages(&self) -> bool {
        self.tree.nodes[ROOT as usize].role == Role::Split
    }
}
