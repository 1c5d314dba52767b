//! The LP-trees of a forest, in one array, with a bound for every path that they lack.

use serde::{Deserialize, Serialize};

use crate::answer::Bounds;
use crate::error::Error;
use crate::pages::PageId;
use crate::prefixes::NO_PARENT;

/// A forest that has had to prune tracks no longer paths. A run of L pages makes L²/2 tied nodes,
/// so one crawler could otherwise evict all the real paths.
pub const MAX_PRUNED_DEPTH: usize = 32;

#[derive(Clone, Copy)]
pub struct Node {
    pub page: PageId,
    /// The first node after the subtree.
    pub end: u32,
    pub bounds: Bounds,
}

/// A node as it is while trees are grown, cut and saved: nothing in it points to another.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct LooseNode {
    pub page: PageId,
    /// The length of its path.
    pub depth: u32,
    pub bounds: Bounds,
}

/// The most support that a path without a node can have.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Missed {
    pub short: f64,
    /// For paths of over [`MAX_PRUNED_DEPTH`] pages. Never below `short`.
    pub long: f64,
}

/// If a path has a node, so has each part of it, with bounds that are no lower.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(into = "LooseSummary", try_from = "LooseSummary")]
pub struct Summary {
    /// In pre-order.
    pub nodes: Vec<Node>,
    pub missed: Missed,
}

#[derive(Serialize, Deserialize)]
pub struct LooseSummary {
    pub nodes: Vec<LooseNode>,
    pub missed: Missed,
}

/// A summary whose figures are to be multiplied, as they have decayed since it was made.
#[derive(Clone, Copy)]
pub struct Scaled<'a> {
    pub summary: &'a Summary,
    pub scale: f64,
}

/// How much a node deserves its place: by its upper bound, and then the shorter path first.
/// So no node outranks a part of its path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(u64);

impl Rank {
    /// Below that of every node.
    pub const NONE: Self = Self(0);
    /// Paths of over [`MAX_PRUNED_DEPTH`] pages are the first to go, and all go together.
    pub const TOO_DEEP: Self = Self(1);
    const DEPTH_BITS: u64 = 63;

    #[inline]
    pub fn new(upper: f64, depth: u32) -> Self {
        if depth as usize > MAX_PRUNED_DEPTH {
            return Self::TOO_DEEP;
        }
        // Positive doubles order as their bits do.
        Self((upper.to_bits() | Self::DEPTH_BITS) - u64::from(depth))
    }
}

impl LooseNode {
    #[inline]
    pub fn rank(&self) -> Rank {
        Rank::new(self.bounds.upper, self.depth)
    }
}

impl Missed {
    #[inline]
    pub fn at(&self, depth: usize) -> f64 {
        if depth > MAX_PRUNED_DEPTH { self.long } else { self.short }
    }

    pub fn is_nothing(&self) -> bool {
        self.long == 0.0
    }

    /// Covers a path that is given up, and all that go on from it.
    #[inline]
    pub fn cover(&mut self, upper: f64, depth: usize) {
        self.long = self.long.max(upper);
        if depth <= MAX_PRUNED_DEPTH {
            self.short = self.short.max(upper);
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self { short: self.short.max(other.short), long: self.long.max(other.long) }
    }

    pub fn of_all(summaries: &[Scaled]) -> Self {
        summaries.iter().fold(Self::default(), |sum, Scaled { summary, scale }| Self {
            short: sum.short + scale * summary.missed.short,
            long: sum.long + scale * summary.missed.long,
        })
    }
}

impl Summary {
    pub fn is_blank(&self) -> bool {
        self.nodes.is_empty() && self.missed.is_nothing()
    }

    /// The children of a node. Those of [`NO_PARENT`] are the roots of the trees.
    #[inline(always)]
    pub fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        let (mut next, end) = match parent {
            NO_PARENT => (0, self.nodes.len() as u32),
            _ => (parent + 1, self.nodes[parent as usize].end),
        };
        std::iter::from_fn(move || {
            let after = (next < end).then(|| self.nodes[next as usize].end)?;
            Some(std::mem::replace(&mut next, after))
        })
    }

    pub fn loosen(self) -> LooseSummary {
        let mut open_ends = Vec::new();
        let loosen = |(id, node): (usize, Node)| {
            while open_ends.pop_if(|end| *end as usize <= id).is_some() {}
            open_ends.push(node.end);
            LooseNode { page: node.page, depth: open_ends.len() as u32, bounds: node.bounds }
        };
        let nodes = self.nodes.into_iter().enumerate().map(loosen).collect();
        LooseSummary { nodes, missed: self.missed }
    }
}

impl LooseSummary {
    /// Gives up the nodes that do not outrank `cut`, and all below them: in a damaged snapshot, a
    /// child can outrank its parent.
    pub fn prune(&mut self, cut: Rank) {
        let mut kept_depth = 0;
        self.nodes.retain(|node| {
            let is_kept = node.rank() > cut && node.depth <= kept_depth + 1;
            if is_kept {
                kept_depth = node.depth;
            } else {
                kept_depth = kept_depth.min(node.depth - 1);
                self.missed.cover(node.bounds.upper, node.depth as usize);
            }
            is_kept
        });
    }

    pub fn tighten(self) -> Summary {
        let tighten =
            |node: LooseNode| Node { page: node.page, end: node.depth, bounds: node.bounds };
        let mut nodes: Vec<Node> = self.nodes.into_iter().map(tighten).collect();
        nodes.shrink_to_fit();
        let mut open: Vec<usize> = Vec::new();
        for id in 0..=nodes.len() {
            let depth = nodes.get(id).map_or(1, |node| node.end as usize);
            open.drain(depth - 1..).for_each(|closed| nodes[closed].end = id as u32);
            open.push(id);
        }
        Summary { nodes, missed: self.missed }
    }
}

impl From<Summary> for LooseSummary {
    fn from(summary: Summary) -> Self {
        summary.loosen()
    }
}

impl TryFrom<LooseSummary> for Summary {
    type Error = Error;

    fn try_from(loose: LooseSummary) -> Result<Self, Error> {
        let in_order = |low: f64, high: f64| 0.0 <= low && low <= high && high < 1e30;
        let mut depth = 0;
        let is_sound = |node: &LooseNode| {
            (1..=std::mem::replace(&mut depth, node.depth) + 1).contains(&node.depth)
                && in_order(node.bounds.lower, node.bounds.upper)
        };
        if loose.nodes.iter().all(is_sound) && in_order(loose.missed.short, loose.missed.long) {
            return Ok(loose.tighten());
        }
        Err(Error::Snapshot("its trees are malformed".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_that_outranks_its_parent_is_pruned_with_it() {
        let node =
            |page, depth, upper| LooseNode { page, depth, bounds: Bounds { lower: 1.0, upper } };
        let nodes = vec![node(0, 1, 9.0), node(1, 1, 2.0), node(2, 2, 7.0)];
        let mut summary = LooseSummary { nodes, missed: Missed::default() };
        summary.prune(Rank::new(5.0, 1));
        let summary = summary.tighten();
        assert_eq!((summary.nodes.len(), summary.missed.short), (1, 7.0));
    }
}
