//! Walks several summaries and fresh sessions as if they were one forest.
//!
//! This is the paper's suffix projection done breadth-wise: a path's occurrences are split by their
//! next page, as in a radix sort, and only for the paths that someone asks about.

use std::rc::Rc;

use super::summary::{Missed, Scaled};
use super::trails::Trails;
use crate::answer::Bounds;
use crate::pages::PageId;

/// A path, and what it takes to find its children.
#[derive(Clone)]
pub struct Place {
    pub page: PageId,
    /// 0 for the empty path.
    pub depth: u32,
    pub bounds: Bounds,
    /// Shared with its siblings: `[start, middle)` holds a (summary, node) pair for each summary
    /// that tracks the path, and `[middle, end)` its occurrences in the trails.
    block: Rc<[u32]>,
    start: u32,
    middle: u32,
    end: u32,
}

impl Place {
    pub fn root() -> Self {
        let bounds = Bounds { lower: 0.0, upper: f64::INFINITY };
        Self { page: 0, depth: 0, bounds, block: Rc::default(), start: 0, middle: 0, end: 0 }
    }

    /// Drops the occurrences that lead to no closed path, and tells whether any are left.
    pub fn narrow_to_closed(&mut self, trails: &Trails) -> bool {
        if self.start == self.middle {
            let needed =
                trails.needed_for_closed(self.ends().unwrap_or_default(), self.depth as usize);
            self.end = self.middle + needed as u32;
        }
        self.start < self.end
    }

    fn ends(&self) -> Option<&[u32]> {
        (self.depth > 0).then(|| &self.block[self.middle as usize..self.end as usize])
    }

    /// Visits each child in each summary, as (summary, node).
    #[inline]
    fn each_tracked_child(&self, summaries: &[Scaled], mut visit: impl FnMut(u32, u32)) {
        let mut below = |index: u32, parent| {
            summaries[index as usize].summary.children(parent).for_each(|(id, _)| visit(index, id));
        };
        if self.depth == 0 {
            (0..summaries.len() as u32).for_each(|index| below(index, None));
        }
        for &[index, id] in self.block[self.start as usize..self.middle as usize].as_chunks().0 {
            below(index, Some(id));
        }
    }
}

/// A child that is being counted. The first cell takes whatever is no page.
#[derive(Clone, Copy, Default)]
struct Cell {
    page: PageId,
    /// Of the latest occurrence. Once counting is done, whether the child is kept.
    owner: u32,
    /// Words that it needs in the block, and then where the next one goes.
    words: u32,
    fresh: f64,
    tracked: Bounds,
}

const UNSEEN: u32 = 0;

pub struct Expander<'a> {
    pub trails: &'a Trails,
    summaries: &'a [Scaled<'a>],
    pub missed: Missed,
    /// By page, its cell's number plus 1. The last is for stops.
    slots: Vec<u32>,
    cells: Vec<Cell>,
}

impl<'a> Expander<'a> {
    pub fn new(summaries: &'a [Scaled<'a>], trails: &'a Trails, page_count: usize) -> Self {
        let mut slots = vec![UNSEEN; page_count + 1];
        slots[page_count] = 1;
        Self { trails, summaries, missed: Missed::of_all(summaries), slots, cells: Vec::new() }
    }

    /// Adds to `children` those of `place` that `keep` wants. They come in no particular order.
    pub fn expand(
        &mut self,
        place: &Place,
        mut keep: impl FnMut(PageId, Bounds) -> bool,
        children: &mut Vec<Place>,
    ) {
        self.count(place);
        let (depth, first_child) = (place.depth + 1, children.len());
        let missed = self.missed.at(depth as usize);
        // Children that are not kept all write to word 0.
        let mut size = 1;
        for (index, cell) in self.cells.iter_mut().enumerate() {
            let lower = cell.tracked.lower + cell.fresh;
            let upper = (missed + cell.tracked.upper + cell.fresh).min(place.bounds.upper);
            let bounds = Bounds { lower, upper: upper.max(lower) };
            let is_kept = index > 0 && lower > 0.0 && keep(cell.page, bounds);
            let words = std::mem::take(&mut cell.words);
            cell.owner = is_kept.into();
            if is_kept {
                cell.words = size;
                size += words;
                let (page, start, block) = (cell.page, cell.words, Rc::clone(&place.block));
                children.push(Place {
                    page,
                    depth,
                    bounds,
                    block,
                    start,
                    middle: start,
                    end: size,
                });
            }
        }
        if size > 1 {
            self.distribute(place, size, &mut children[first_child..]);
        }
        for cell in &self.cells[1..] {
            self.slots[cell.page as usize] = UNSEEN;
        }
    }

    fn count(&mut self, place: &Place) {
        let Self { trails, summaries, slots, cells, .. } = self;
        cells.clear();
        cells.push(Cell::default());
        let stop = slots.len() - 1;
        let slots = &mut slots[..];
        let mut number_of = |cells: &mut Vec<Cell>, page: PageId| {
            let slot = &mut slots[stop.min(page as usize)];
            if *slot == UNSEEN {
                cells.push(Cell { page, owner: u32::MAX, ..Cell::default() });
                *slot = cells.len() as u32;
            }
            *slot as usize - 1
        };
        place.each_tracked_child(summaries, |index, id| {
            let Scaled { summary, scale } = summaries[index as usize];
            let node = &summary.nodes[id as usize];
            let number = number_of(cells, node.page);
            let cell = &mut cells[number];
            cell.words += 2;
            cell.tracked.lower += scale * node.bounds.lower;
            // The node's bound takes the place of its summary's share of `missed`.
            let missed = summary.missed.at(place.depth as usize + 1);
            cell.tracked.upper += scale * (node.bounds.upper - missed);
        });
        trails.each_step(place.ends(), |at, page| {
            let number = number_of(cells, page);
            let (cell, owner) = (&mut cells[number], trails.owner(at));
            cell.words += 1;
            cell.fresh += trails.weight(at) * f64::from(u8::from(cell.owner != owner));
            cell.owner = owner;
        });
    }

    fn distribute(&mut self, place: &Place, size: u32, children: &mut [Place]) {
        let mut block: Rc<[u32]> = std::iter::repeat_n(0, size as usize).collect();
        let words = Rc::get_mut(&mut block).expect("the block is new");
        let (slots, stop) = (&self.slots[..], self.slots.len() - 1);
        let mut put = |cells: &mut [Cell], page: PageId, word: u32| {
            let cell = &mut cells[slots[stop.min(page as usize)] as usize - 1];
            words[cell.words as usize] = word;
            cell.words += cell.owner;
        };
        let cells = &mut self.cells[..];
        place.each_tracked_child(self.summaries, |index, id| {
            let page = self.summaries[index as usize].summary.nodes[id as usize].page;
            put(cells, page, index);
            put(cells, page, id);
        });
        for child in children.iter_mut() {
            child.middle = cells[slots[child.page as usize] as usize - 1].words;
        }
        self.trails.each_step(place.ends(), |at, page| put(cells, page, at));
        children.iter_mut().for_each(|child| child.block = Rc::clone(&block));
    }
}
