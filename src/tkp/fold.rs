//! The bounded maintenance: folds summaries and fresh sessions into one summary of limited size.
//!
//! Threads grow different trees, and share only the [`Cut`]. Which nodes outrank it in the end does
//! not depend on the order in which they came.

use parking_lot::Mutex;
use rayon::prelude::*;

use super::cut::Cut;
use super::expand::{Expander, Place};
use super::summary::{LooseNode, LooseSummary, Missed, Rank, Summary};
use crate::answer::Bounds;
use crate::cancel::Cancel;
use crate::error::Result;

/// How often, for each node that there is room for, a path may occur before it is taken as certain
/// that the paths will not all fit.
const OCCURRENCES_PER_NODE: usize = 8;
/// Small trees are handed out together, until they are this large by [`Place::size`].
const LEAST_WORK: usize = 256;

/// Keeps the `max_nodes` paths with the highest upper bounds. `weights_are_whole` says that each
/// occurrence weighs at least 1.
pub fn fold(
    expander: Expander,
    max_nodes: usize,
    weights_are_whole: bool,
    cancel: &Cancel,
) -> Result<Summary> {
    let cut = Cut::new(first_cut(&expander, max_nodes, weights_are_whole), max_nodes);
    let (mut first, mut roots) = (Grower::new(expander, &cut), Vec::new());
    first.expand(&first.expander.root(), &mut roots);
    // The largest trees go first: they raise the cut soonest, and no thread is left with one.
    roots.sort_unstable_by_key(Place::size);
    let threads = first.expander.threads_for(roots.iter().map(Place::size).sum());
    let mut growers: Vec<_> = (1..threads).map(|_| first.sibling()).collect();
    growers.push(first);

    let roots = Mutex::new(roots);
    let parts = growers.into_par_iter().map(|grower| grower.grow(&roots, cancel));
    let mut parts: Vec<LooseSummary> = parts.collect::<Result<_>>()?;
    let last_cut = cut.settle();
    parts.par_iter_mut().for_each(|part| part.prune(last_cut));
    Ok(join(parts).tighten())
}

/// What is not worth growing at all.
fn first_cut(expander: &Expander, max_nodes: usize, weights_are_whole: bool) -> Rank {
    let (missed, size) = (expander.missed, expander.trails.size);
    let plenty = OCCURRENCES_PER_NODE * max_nodes;
    if missed.is_nothing() && size.deep_occurrences <= plenty {
        Rank::NONE
    } else if weights_are_whole && missed.short > 0.0 && size.occurrences > plenty {
        // Where much is dropped anyway, so would be the new paths that came just once. They are
        // most paths, so it pays not to grow them first.
        Rank::new(missed.short + 1.0, 0)
    } else {
        Rank::TOO_DEEP
    }
}

/// One thread's share of the trees.
struct Grower<'a> {
    expander: Expander<'a>,
    grown: LooseSummary,
    shared: &'a Cut,
    /// The shared cut when this thread last looked, and how many nodes it had then.
    cut: Rank,
    reported: usize,
}

impl<'a> Grower<'a> {
    fn new(expander: Expander<'a>, shared: &'a Cut) -> Self {
        let grown = LooseSummary { nodes: Vec::new(), missed: expander.missed };
        Self { expander, grown, shared, cut: shared.offer([]), reported: 0 }
    }

    fn sibling(&self) -> Self {
        Self::new(self.expander.sibling(), self.shared)
    }

    /// Grows trees depth first, for as long as there are `roots`.
    fn grow(mut self, roots: &Mutex<Vec<Place>>, cancel: &Cancel) -> Result<LooseSummary> {
        let mut waiting = Vec::new();
        while let Some(place) = waiting.pop().or_else(|| take_some(roots, &mut waiting)) {
            cancel.check()?;
            let Place { page, depth, bounds, .. } = place;
            if Rank::new(bounds.upper, depth) <= self.cut {
                self.grown.missed.cover(bounds.upper, depth as usize);
                continue;
            }
            self.grown.nodes.push(LooseNode { page, depth, bounds });
            self.expand(&place, &mut waiting);
            if self.grown.nodes.len() - self.reported >= self.shared.nodes_per_offer() {
                self.report();
            }
        }
        self.report();
        Ok(self.grown)
    }

    #[inline]
    fn expand(&mut self, place: &Place, children: &mut Vec<Place>) {
        let depth = place.depth + 1;
        let keep = |_, bounds: Bounds| {
            let is_kept = Rank::new(bounds.upper, depth) > self.cut;
            if !is_kept {
                self.grown.missed.cover(bounds.upper, depth as usize);
            }
            is_kept
        };
        self.expander.expand(place, keep, children);
    }

    fn report(&mut self) {
        let cut = self.shared.offer(self.grown.nodes[self.reported..].iter().map(LooseNode::rank));
        if std::mem::replace(&mut self.cut, cut) != cut {
            self.grown.prune(cut);
        }
        self.reported = self.grown.nodes.len();
    }
}

/// Moves the last few `roots` to `waiting`, and returns one more.
fn take_some(roots: &Mutex<Vec<Place>>, waiting: &mut Vec<Place>) -> Option<Place> {
    let (mut roots, mut work) = (roots.lock(), 0);
    while work < LEAST_WORK
        && let Some(root) = roots.pop()
    {
        work += root.size();
        waiting.push(root);
    }
    waiting.pop()
}

/// Puts the trees in the order of their first pages, whichever thread grew them.
fn join(parts: Vec<LooseSummary>) -> LooseSummary {
    let mut trees: Vec<&[LooseNode]> =
        parts.iter().flat_map(|part| part.nodes.chunk_by(|_, next| next.depth > 1)).collect();
    trees.sort_unstable_by_key(|tree| tree[0].page);
    let missed = parts.iter().map(|part| part.missed).fold(Missed::default(), Missed::max);
    LooseSummary { nodes: trees.concat(), missed }
}
