//! A short cut to the maximal patterns. If the prefix tree has all that is left of a pattern when one
//! page is deleted, then marking just those covers everything that the pattern contains: they go on
//! to mark their own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::prefixes::{Children, NO_PARENT, Prefix};

/// Longer patterns are left to the slower way, since this one is quadratic in their length.
const MAX_LENGTH: usize = 32;

/// Marks the deletions of each prefix as `subsumed`. Tells, by prefix, whether all were found.
pub fn mark_deletions(
    prefixes: &[Prefix],
    children: &Children,
    subsumed: &[AtomicBool],
    cancel: &Cancel,
) -> Result<Vec<bool>> {
    let pages: Vec<_> = children.ids.par_iter().map(|&id| prefixes[id as usize].page).collect();
    let child = |parent, page| {
        let range = children.range(parent);
        Some(children.ids[range.start + pages[range].binary_search(&page).ok()?])
    };
    let mut is_covered = vec![false; prefixes.len()];
    let mut rest = &mut is_covered[..];
    let firsts = children.of(NO_PARENT).iter().rev();
    let trees: Vec<_> =
        firsts.filter_map(|&id| Some((id, rest.split_off_mut(id as usize..)?))).collect();
    trees
        .into_par_iter()
        .try_for_each(|(first, is_covered)| {
            // For each prefix on the way down, itself and its deletions.
            let mut way = vec![(first, [NO_PARENT; MAX_LENGTH])];
            is_covered[0] = true;
            for (id, offset) in (first + 1..).zip(1..is_covered.len()) {
                cancel.check()?;
                let Prefix { parent, page } = prefixes[id as usize];
                if !is_covered[(parent - first) as usize] {
                    continue;
                }
                while way.pop_if(|step| step.0 != parent).is_some() {}
                let (length, (_, mut deletions)) = (way.len(), way[way.len() - 1]);
                let extend = |deletion: &mut u32| {
                    child(*deletion, page).inspect(|&longer| *deletion = longer).is_some()
                };
                if length < MAX_LENGTH && deletions[..length].iter_mut().all(extend) {
                    deletions[length] = parent;
                    deletions[..=length]
                        .iter()
                        .for_each(|&id| subsumed[id as usize].store(true, Relaxed));
                    is_covered[offset] = true;
                    way.push((id, deletions));
                }
            }
            Ok(())
        })
        .map(|()| is_covered)
}
