//! Sifts out the candidates that a longer one contains.
//!
//! Each row that is not closed, or not maximal, lies in one that is, and the search keeps all of
//! those. So it is enough to compare the candidates, whatever the constraints.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::bag::Code;
use super::deletions::mark_deletions;
use super::embed::contains;
use super::found::Listing;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::prefixes::{Children, NO_PARENT, lengths, spell};
use crate::query::{Kind, Query};

/// Larger groups are not compared pair by pair.
const SMALL_GROUP: usize = 256;

pub fn sift(listing: &mut Listing, query: &Query, cancel: &Cancel) -> Result<()> {
    if query.kind == Kind::All {
        return Ok(());
    }
    let is_closed = query.kind == Kind::Closed;
    let sieve = Sieve {
        listing,
        subsumed: flags(listing),
        same_support: is_closed,
        as_path: is_closed && query.max_gap.is_some(),
        cancel,
    };
    if is_closed {
        sieve.within_groups()?
    } else {
        sieve.among_all()?
    }
    let subsumed = sieve.subsumed;
    listing.rows.retain(|&row| !subsumed[row as usize].load(Relaxed));
    Ok(())
}

struct Sieve<'a> {
    listing: &'a Listing,
    /// By prefix.
    subsumed: Vec<AtomicBool>,
    same_support: bool,
    as_path: bool,
    cancel: &'a Cancel,
}

/// A prefix, placed among its siblings, with all that a walk needs.
#[derive(Clone, Copy)]
struct Step {
    page: Code,
    prefix: u32,
    /// The fewest further pages that lead to a row in question.
    distance: u32,
    first_child: u32,
    last_child: u32,
}

fn flags(listing: &Listing) -> Vec<AtomicBool> {
    listing.prefixes.iter().map(|_| AtomicBool::new(false)).collect()
}

impl Sieve<'_> {
    fn among_all(&self) -> Result<()> {
        let Listing { prefixes, rows, .. } = self.listing;
        let (children, deleted) = (Children::new(prefixes), flags(self.listing));
        let is_covered = mark_deletions(prefixes, &children, &deleted, self.cancel)?;
        let walkers: Vec<u32> =
            rows.iter().copied().filter(|&row| !is_covered[row as usize]).collect();
        let in_question =
            |&&row: &&u32| !is_covered[row as usize] || !deleted[row as usize].load(Relaxed);
        self.by_walking(&walkers, rows.iter().filter(in_question), &children)?;
        for row in rows.iter().filter(|&&row| deleted[row as usize].load(Relaxed)) {
            self.subsumed[*row as usize].store(true, Relaxed);
        }
        Ok(())
    }

    /// A row with the same support as a longer one has the same sessions, and so its signature.
    fn within_groups(&self) -> Result<()> {
        let Listing { rows, signatures, supports, .. } = self.listing;
        // Most signatures are unique, which a table of counts shows without sorting them.
        let mut counts = vec![0_u8; (8 * rows.len()).next_power_of_two()];
        let mask = counts.len() - 1;
        for &signature in signatures {
            let count = &mut counts[signature as usize & mask];
            *count = count.saturating_add(1);
        }
        let signed = signatures.iter().zip(rows);
        let mut suspects: Vec<(u64, u32)> = signed
            .filter(|&(&signature, _)| counts[signature as usize & mask] > 1)
            .map(|(&sum, &row)| (u64::from(sum) << 32 | u64::from(supports[row as usize]), row))
            .collect();
        suspects.par_sort_unstable_by_key(|suspect| suspect.0);

        let groups = || suspects.par_chunk_by(|a, b| a.0 == b.0);
        let small = groups().filter(|group| (2..=SMALL_GROUP).contains(&group.len()));
        small.try_for_each_init(Vec::new, |spelled, group| self.pair_by_pair(group, spelled))?;
        let large = groups().filter(|group| group.len() > SMALL_GROUP);
        let rows: Vec<u32> = large.flatten_iter().map(|suspect| suspect.1).collect();
        if rows.is_empty() {
            return Ok(());
        }
        self.by_walking(&rows, rows.iter(), &Children::new(&self.listing.prefixes))
    }

    fn pair_by_pair(
        &self,
        group: &[(u64, u32)],
        spelled: &mut Vec<(u32, Vec<Code>)>,
    ) -> Result<()> {
        self.cancel.check()?;
        spelled.resize(spelled.len().max(group.len()), Default::default());
        let spelled = &mut spelled[..group.len()];
        for ((row, pages), suspect) in spelled.iter_mut().zip(group) {
            *row = suspect.1;
            spell(&self.listing.prefixes, *row, pages);
        }
        spelled.sort_unstable_by_key(|(_, pages)| Reverse(pages.len()));
        for (row, inner) in spelled.iter() {
            let mut longer = spelled.iter().take_while(|(_, outer)| outer.len() > inner.len());
            let is_subsumed = longer.any(|(_, outer)| match self.as_path {
                true => outer.windows(inner.len()).any(|part| part == inner),
                false => contains(outer, inner),
            });
            self.subsumed[*row as usize].store(is_subsumed, Relaxed);
        }
        Ok(())
    }

    /// Finds the `targets` that each of `rows` contains, by spelling its parts in the prefix tree.
    fn by_walking<'r>(
        &self,
        rows: &[u32],
        targets: impl Iterator<Item = &'r u32>,
        children: &Children,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let prefixes = &self.listing.prefixes;
        let (root, steps) = self.steps_towards(targets, children);
        let lengths = lengths(prefixes);
        // Longest first, since a row that is subsumed need not walk: its container covers for it.
        let mut by_length = vec![Vec::new(); lengths.iter().max().map_or(0, |&n| n as usize + 1)];
        rows.iter().for_each(|&row| by_length[lengths[row as usize] as usize].push(row));
        for rows in by_length.iter().rev() {
            let walkers =
                rows.par_iter().filter(|&&row| !self.subsumed[row as usize].load(Relaxed));
            walkers.try_for_each_init(Default::default, |(pages, stack), &row| {
                spell(prefixes, row, pages);
                self.walk(row, pages, root, &steps, stack);
                self.cancel.check()
            })?;
        }
        Ok(())
    }

    fn steps_towards<'r>(
        &self,
        targets: impl Iterator<Item = &'r u32>,
        children: &Children,
    ) -> (Step, Vec<Step>) {
        let prefixes = &self.listing.prefixes;
        let mut distances = vec![u32::MAX; prefixes.len()];
        targets.for_each(|&row| distances[row as usize] = 0);
        for (id, prefix) in prefixes.iter().enumerate().rev() {
            let distance = distances[id].saturating_add(1);
            if let Some(above) = distances.get_mut(prefix.parent as usize) {
                *above = distance.min(*above);
            }
        }
        let step = |prefix, page, distance| {
            let range = children.range(prefix);
            let (first_child, last_child) = (range.start as u32, range.end as u32);
            Step { page, prefix, distance, first_child, last_child }
        };
        let placed = |&id: &u32| step(id, prefixes[id as usize].page, distances[id as usize]);
        (step(NO_PARENT, 0, 1), children.ids.par_iter().map(placed).collect())
    }

    fn walk(
        &self,
        row: u32,
        pages: &[Code],
        root: Step,
        steps: &[Step],
        stack: &mut Vec<(Step, usize)>,
    ) {
        let supports = &self.listing.supports;
        stack.extend((0..if self.as_path { pages.len() } else { 1 }).map(|from| (root, from)));
        while let Some((step, from)) = stack.pop() {
            let children = &steps[step.first_child as usize..step.last_child as usize];
            let last =
                if self.as_path { from } else { pages.len() - step.distance.max(1) as usize };
            for at in from..=last {
                let Ok(child) = children.binary_search_by_key(&pages[at], |child| child.page)
                else {
                    continue;
                };
                let (child, left) = (children[child], pages.len() - at - 1);
                // A page that came earlier has already been tried, with more room after it.
                if child.distance as usize > left || pages[from..at].contains(&child.page) {
                    continue;
                }
                if child.distance == 0
                    && child.prefix != row
                    && (!self.same_support
                        || supports[child.prefix as usize] == supports[row as usize])
                {
                    self.subsumed[child.prefix as usize].store(true, Relaxed);
                }
                if left > 0 && child.first_child < child.last_child {
                    stack.push((child, at + 1));
                }
            }
        }
    }
}
