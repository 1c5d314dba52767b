//! Projections under a gap limit.
//!
//! First occurrences are not enough here: in `a a a c`, only the last `a` is next to `c`. So a
//! projection holds every position at which its pattern can end.

use std::ops::Range;

use super::bag::{Bag, Branch, Branches, Code, HOLE};
use super::space::{Frame, Space};
use super::tally::{Lists, Tally};

pub struct Gapped<'a> {
    pub bag: &'a Bag,
    pub max_gap: usize,
}

/// A place in a branch.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    branch: u32,
    step: u32,
}

#[derive(Default)]
pub struct AllEnds {
    /// In order. The empty pattern has none, and can go on anywhere.
    ends: Vec<Position>,
    next: Lists<Position>,
}

impl Gapped<'_> {
    /// Visits each position to which the pattern can step, once, with its page and weight.
    #[inline(always)]
    fn scan(&self, ends: &[Position], mut visit: impl FnMut(Position, Code, u32)) {
        let mut visit_window = |branch: u32, window: Range<u32>| {
            let Branch { steps, weight, .. } = self.bag.branch(branch as usize);
            for step in window.start..window.end.min(steps.len() as u32) {
                if steps[step as usize] != HOLE {
                    visit(Position { branch, step }, steps[step as usize], weight);
                }
            }
        };
        if ends.is_empty() {
            (0..self.bag.len() as u32).for_each(|branch| visit_window(branch, 0..u32::MAX));
        }
        let mut covered = Position::default();
        for end in ends {
            let from = covered.max(Position { step: end.step + 1, ..*end }).step;
            covered = Position { step: (end.step + 2).saturating_add(self.gap()), ..*end };
            visit_window(end.branch, from..covered.step);
        }
    }

    fn gap(&self) -> u32 {
        self.max_gap.try_into().unwrap_or(u32::MAX)
    }
}

impl Space for Gapped<'_> {
    type Projection = AllEnds;

    fn whole(&self) -> AllEnds {
        AllEnds::default()
    }

    fn outer_code(&self, code: Code) -> Code {
        code
    }

    fn count(&self, frame: &mut Frame<AllEnds>, floor: u32, tally: &mut Tally) {
        let AllEnds { ends, next } = &mut frame.projection;
        tally.begin(self.bag.alphabet);
        self.scan(ends, |position, code, weight| {
            tally.add_in_branch(code, position.branch, weight)
        });
        tally.finish(floor, &mut frame.children, next);
    }

    fn link(&self, frame: &mut Frame<AllEnds>, tally: &mut Tally) {
        let AllEnds { ends, next } = &mut frame.projection;
        tally.with_numbers(&frame.children, |numbers| {
            next.make_room();
            self.scan(ends, |position, code, _| next.push(numbers[code as usize], position));
        });
    }

    fn project(&self, parent: &Frame<AllEnds>, child: usize, into: &mut AllEnds) {
        parent.projection.next.of(child).clone_into(&mut into.ends);
    }

    fn is_absorbed(&self, parent: &AllEnds, _: Code, child: &AllEnds) -> bool {
        let page_before = |end: &Position| {
            let before = Position { step: end.step.checked_sub(1)?, ..*end };
            let earlier = &parent.ends[..parent.ends.partition_point(|&end| end < before)];
            let reaches = |from: &Position| {
                from.branch == before.branch && before.step - from.step - 1 <= self.gap()
            };
            let is_reached = parent.ends.is_empty() || earlier.last().is_some_and(reaches);
            let code = self.bag.branch(end.branch as usize).steps[before.step as usize];
            (is_reached && code != HOLE).then_some(code)
        };
        let first = page_before(&child.ends[0]);
        first.is_some() && child.ends.iter().all(|end| page_before(end) == first)
    }

    fn reach(&self, projection: &AllEnds) -> usize {
        let rest = |end: &Position| {
            self.bag.branch(end.branch as usize).steps.len() - end.step as usize - 1
        };
        projection.ends.iter().map(rest).max().unwrap_or(usize::MAX)
    }

    fn signature(&self, projection: &AllEnds) -> u32 {
        let branches = projection.ends.chunk_by(|a, b| a.branch == b.branch);
        branches.fold(0, |sum, ends| sum.wrapping_add(self.bag.branch(ends[0].branch as usize).tag))
    }
}
