//! The branches of a WAP-tree side by side, with no nodes.
//!
//! Where there are many pages, few branches share more than a step or two. Sorting them into a tree
//! then costs more time than it saves, and several times the memory.

use super::bag::{Bag, Code, HOLE, Tail};
use super::bitsets;
use super::space::{Child, Frame, Narrowed, Plan, Space, share_a_page};
use super::tally::{Lists, Tally};
use crate::cancel::Cancel;
use crate::error::Result;

pub struct Flat {
    pub bag: Bag,
    pub outer_codes: Vec<Code>,
    pub plan: Plan,
}

/// What follows a pattern's first occurrence in each branch that has it.
#[derive(Default)]
pub struct Tails {
    /// In order.
    tails: Vec<Tail>,
    /// The first-occurrence links of each frequent page.
    links: Lists<Tail>,
    is_whole: bool,
    /// Whether the only child is the next step of each tail, and has no links.
    is_forced: bool,
}

impl Space for Flat {
    type Projection = Tails;

    fn whole(&self) -> Tails {
        Tails { tails: self.bag.wholes().to_vec(), is_whole: true, ..Tails::default() }
    }

    fn outer_code(&self, code: Code) -> Code {
        self.outer_codes[code as usize]
    }

    fn count(&self, frame: &mut Frame<Tails>, floor: u32, tally: &mut Tally) {
        let Tails { tails, links, .. } = &mut frame.projection;
        tally.begin(self.bag.alphabet, tails.iter().map(Tail::steps).sum());
        for tail in self.bag.fetching(tails) {
            let branch = self.bag.get(tail);
            tally.add_all(branch.steps.iter().map(|&code| (code, ())), |cell, ()| {
                let is_first = cell.enters(tail.to);
                cell.add(is_first, branch.weight);
            });
        }
        tally.finish(floor, &mut frame.children, links);
    }

    fn force(&self, Frame { projection, children }: &mut Frame<Tails>) -> bool {
        let mut branches = projection.tails.iter().map(|&tail| self.bag.get(tail));
        let Some(&code) = self.bag.get(projection.tails[0]).steps.first() else { return false };
        let support = branches.try_fold(0, |support, branch| {
            (branch.steps.first() == Some(&code)).then(|| support + branch.weight)
        });
        children.extend(support.map(|support| Child { code, support }));
        projection.is_forced = support.is_some();
        projection.is_forced
    }

    fn link(&self, frame: &mut Frame<Tails>, tally: &mut Tally) {
        let Tails { tails, links, is_forced: false, .. } = &mut frame.projection else { return };
        links.make_room();
        let mut linked_in = vec![0; frame.children.len()];
        tally.with_numbers(&frame.children, |numbers| {
            for Tail { from, to } in self.bag.fetching(tails) {
                for (from, &code) in (from + 1..).zip(self.bag.get(Tail { from, to }).steps) {
                    let child = numbers[code as usize];
                    if child != HOLE && std::mem::replace(&mut linked_in[child as usize], to) != to
                    {
                        links.push(child, Tail { from, to });
                    }
                }
            }
        });
    }

    fn project(&self, parent: &Frame<Tails>, child: usize, into: &mut Tails) {
        let Tails { tails, links, is_forced, .. } = &parent.projection;
        (into.is_whole, into.is_forced) = (false, false);
        into.tails.clear();
        if *is_forced {
            into.tails.extend(tails.iter().map(|&tail| Tail { from: tail.from + 1, ..tail }));
        } else {
            into.tails.extend_from_slice(links.of(child));
        }
    }

    fn is_absorbed(&self, parent: &Tails, _: Code, child: &Tails) -> bool {
        share_a_page(child.tails.iter().map(|tail| {
            let before = parent.tails[parent.tails.partition_point(|before| before.to < tail.to)];
            &self.bag.get(before).steps[..(tail.from - 1 - before.from) as usize]
        }))
    }

    fn reach(&self, projection: &Tails) -> usize {
        projection.tails.iter().map(Tail::steps).max().unwrap_or(0)
    }

    fn signature(&self, projection: &Tails) -> u32 {
        projection.tails.iter().fold(0, |sum, &tail| sum.wrapping_add(self.bag.get(tail).tag))
    }

    fn narrow(
        &self,
        Frame { projection, children }: &Frame<Tails>,
        tally: &mut Tally,
        cancel: &Cancel,
    ) -> Result<Option<Narrowed>> {
        let Tails { tails, links, is_whole, is_forced } = projection;
        // With fewer links than tails, the children's scans together cost less than a copy.
        let pays = links.frequent >= tails.len()
            && (links.are_mostly_infrequent() || children.len() <= bitsets::MAX_PAGES);
        if !pays || *is_whole || *is_forced {
            return Ok(None);
        }
        let branches = tails.iter().map(|&tail| self.bag.get(tail));
        Narrowed::to(self, branches, children, self.plan, tally, cancel).map(Some)
    }
}
