//! The bounded maintenance: folds summaries and fresh sessions into one summary of limited size.

use super::expand::{Expander, Place};
use super::summary::{LooseNode, LooseSummary, MAX_PRUNED_DEPTH, Rank, Summary};
use crate::answer::Bounds;
use crate::cancel::Cancel;
use crate::error::Result;

/// How often, for each node that there is room for, a path may occur before it is taken as certain
/// that the paths will not all fit.
const OCCURRENCES_PER_NODE: usize = 8;

/// Keeps the `max_nodes` paths with the highest upper bounds. `weights_are_whole` says that each
/// occurrence weighs at least 1.
pub fn fold(
    expander: &mut Expander,
    max_nodes: usize,
    weights_are_whole: bool,
    cancel: &Cancel,
) -> Result<Summary> {
    let (missed, size) = (expander.missed, expander.trails.size);
    let plenty = OCCURRENCES_PER_NODE * max_nodes;
    if missed.is_nothing()
        && size.deep_occurrences <= plenty
        && let Some(whole) = grow(expander, max_nodes, None, cancel)?
    {
        return Ok(whole);
    }
    // Where much is dropped anyway, so would be the new paths that came just once. They are most
    // paths, so it pays not to grow them first.
    let skip_singles = weights_are_whole && missed.short > 0.0 && size.occurrences > plenty;
    let cut = if skip_singles { Rank::new(missed.short + 1.0, 0) } else { Rank::default() };
    Ok(grow(expander, max_nodes, Some(cut), cancel)?.expect("a forest that may prune fits"))
}

/// Grows the trees depth first, raising `cut` whenever they get too large. The result is the same
/// in whatever order the paths come. Without a `cut`, gives up rather than drop a path.
fn grow(
    expander: &mut Expander,
    max_nodes: usize,
    cut: Option<Rank>,
    cancel: &Cancel,
) -> Result<Option<Summary>> {
    let max_depth = if cut.is_some() { MAX_PRUNED_DEPTH } else { usize::MAX };
    let capacity = if cut.is_some() { max_nodes + max_nodes / 4 } else { max_nodes } + 1;
    let (may_prune, mut cut) = (cut.is_some(), cut.unwrap_or_default());
    let mut grown = LooseSummary { nodes: Vec::new(), missed: expander.missed };
    let mut waiting = vec![Place::root()];
    while let Some(place) = waiting.pop() {
        cancel.check()?;
        let Place { page, depth, bounds, .. } = place;
        if depth > 0 {
            if Rank::new(bounds.upper, depth) <= cut {
                grown.missed.cover(bounds.upper, depth as usize);
                continue;
            }
            grown.nodes.push(LooseNode { page, depth, bounds });
        }
        let keep = |_, bounds: Bounds| {
            let is_kept = (depth as usize) < max_depth && Rank::new(bounds.upper, depth + 1) > cut;
            if !is_kept {
                grown.missed.cover(bounds.upper, depth as usize + 1);
            }
            is_kept
        };
        expander.expand(&place, keep, &mut waiting);
        if grown.nodes.len() == capacity {
            if !may_prune {
                return Ok(None);
            }
            cut = prune_to(&mut grown, max_nodes);
        }
    }
    if grown.nodes.len() > max_nodes {
        prune_to(&mut grown, max_nodes);
    }
    Ok(Some(grown.tighten()))
}

/// Returns the rank of the best node that had to go.
fn prune_to(grown: &mut LooseSummary, max_nodes: usize) -> Rank {
    let mut ranks: Vec<Rank> = grown.nodes.iter().map(LooseNode::rank).collect();
    let cut = *ranks.select_nth_unstable_by(max_nodes, |a, b| b.cmp(a)).1;
    grown.prune(cut);
    cut
}
