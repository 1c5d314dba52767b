//! Projections under a gap limit.
//!
//! First occurrences are not enough here: in `a a a c`, only the last `a` is next to `c`. So a
//! projection holds every position at which its pattern can end.

use super::bag::{Bag, Branch, Code, HOLE, Tail};
use super::space::{Frame, Space};
use super::tally::{Lists, Tally};

pub struct Gapped<'a> {
    pub bag: &'a Bag,
    pub max_gap: usize,
}

/// What follows each place at which a pattern can end.
#[derive(Default)]
pub struct AllTails {
    /// In order.
    tails: Vec<Tail>,
    next: Lists<Tail>,
    /// The empty pattern can go on anywhere.
    is_whole: bool,
}

impl Gapped<'_> {
    /// How far into a tail the next step may lie.
    #[inline]
    fn window(&self, is_whole: bool) -> u32 {
        if is_whole { u32::MAX } else { self.max_gap.saturating_add(1).min(u32::MAX as _) as u32 }
    }

    /// Visits the steps that the pattern can take, each once, with the tail that they begin.
    #[inline(always)]
    fn scan(&self, tails: &[Tail], is_whole: bool, mut visit: impl FnMut(Tail, Branch)) {
        let (window, mut covered) = (self.window(is_whole), 0);
        for tail in self.bag.fetching(tails) {
            let rest = Tail { from: tail.from.max(covered), ..tail };
            covered = tail.from.saturating_add(window).min(tail.to);
            let branch = self.bag.get(rest);
            visit(
                rest,
                Branch { steps: &branch.steps[..(covered - rest.from) as usize], ..branch },
            );
        }
    }
}

impl Space for Gapped<'_> {
    type Projection = AllTails;

    fn whole(&self) -> AllTails {
        AllTails { tails: self.bag.wholes().to_vec(), is_whole: true, ..AllTails::default() }
    }

    fn outer_code(&self, code: Code) -> Code {
        code
    }

    fn count(&self, frame: &mut Frame<AllTails>, floor: u32, tally: &mut Tally) {
        let AllTails { tails, next, is_whole } = &mut frame.projection;
        let most = tails.len().saturating_mul(self.window(*is_whole) as usize);
        tally.begin(self.bag.alphabet, most.min(tails.iter().map(Tail::steps).sum()));
        self.scan(tails, *is_whole, |tail, Branch { steps, weight, .. }| {
            let pages = steps.iter().filter(|&&code| code != HOLE).map(|&code| (code, ()));
            tally.add_all(pages, |cell, ()| {
                let is_first = cell.enters(tail.to);
                cell.add(true, weight * u32::from(is_first));
            });
        });
        tally.finish(floor, &mut frame.children, next);
    }

    fn link(&self, frame: &mut Frame<AllTails>, tally: &mut Tally) {
        let AllTails { tails, next, is_whole } = &mut frame.projection;
        next.make_room();
        tally.with_numbers(&frame.children, |numbers| {
            self.scan(tails, *is_whole, |tail, branch| {
                for (from, &code) in (tail.from + 1..).zip(branch.steps) {
                    let child = numbers.get(code as usize).copied().unwrap_or(HOLE);
                    next.push(child, Tail { from, ..tail });
                }
            });
        });
    }

    fn project(&self, parent: &Frame<AllTails>, child: usize, into: &mut AllTails) {
        into.is_whole = false;
        parent.projection.next.of(child).clone_into(&mut into.tails);
    }

    fn is_absorbed(&self, parent: &AllTails, _: Code, child: &AllTails) -> bool {
        let page_before = |tail: &Tail| {
            let before = Tail { from: tail.from.checked_sub(2)?, ..*tail };
            let earlier = &parent.tails[..parent.tails.partition_point(|&tail| tail <= before)];
            let reaches = |from: &&Tail| {
                from.to == before.to && before.from - from.from < self.window(parent.is_whole)
            };
            earlier.last().filter(reaches)?;
            Some(self.bag.get(before).steps[0]).filter(|&code| code != HOLE)
        };
        let first = page_before(&child.tails[0]);
        first.is_some() && child.tails.iter().all(|tail| page_before(tail) == first)
    }

    fn reach(&self, projection: &AllTails) -> usize {
        projection.tails.iter().map(Tail::steps).max().unwrap_or(0)
    }

    fn signature(&self, projection: &AllTails) -> u32 {
        let branches = projection.tails.chunk_by(|a, b| a.to == b.to);
        branches.fold(0, |sum, tails| sum.wrapping_add(self.bag.get(tails[0]).tag))
    }
}
