//! Walks several summaries and fresh sessions as if they were one forest.
//!
//! This is the paper's suffix projection done breadth-wise: a path's occurrences are split by their
//! next page, as in a radix sort, and only for the paths that someone asks about.

use std::sync::Arc;

use rayon::prelude::*;

use super::cells::{Cell, Cells};
use super::summary::{Missed, Scaled};
use super::trails::{Occurrence, Steps, Trails};
use crate::answer::Bounds;
use crate::pages::PageId;
use crate::prefixes::NO_PARENT;

/// Threads that write within one line of the cache slow each other down.
const CACHE_LINE_PAIRS: usize = 16;

/// A path, and what it takes to find its children.
#[derive(Clone)]
pub struct Place {
    pub page: PageId,
    /// 0 for the empty path.
    pub depth: u32,
    pub bounds: Bounds,
    /// Shared with its siblings: `[start, middle)` holds a (summary, node) pair for each summary
    /// that tracks the path, and `[middle, end)` its occurrences in the trails.
    block: Option<Arc<[[u32; 2]]>>,
    start: u32,
    middle: u32,
    end: u32,
}

impl Place {
    /// Drops the occurrences that lead to no closed path, and tells whether any are left.
    pub fn narrow_to_closed(&mut self, trails: &Trails) -> bool {
        if self.start == self.middle {
            let needed = trails.needed_for_closed(self.ends(), self.depth as usize);
            self.end = self.middle + needed as u32;
        }
        self.start < self.end
    }

    /// A measure of the work that lies below it.
    #[inline]
    pub fn size(&self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    fn pairs(&self, start: u32, end: u32) -> &[[u32; 2]] {
        &self.block.as_deref().unwrap_or_default()[start as usize..end as usize]
    }

    fn ends(&self) -> &[Occurrence] {
        self.pairs(self.middle, self.end)
    }

    fn steps<'a>(&'a self, trails: &'a Trails) -> Steps<'a> {
        if self.depth == 0 { trails.starts() } else { Steps::After(self.ends()) }
    }

    /// Visits each child in each summary, as (summary, node).
    #[inline(always)]
    fn each_tracked_child(&self, summaries: &[Scaled], mut visit: impl FnMut(u32, u32)) {
        for &[index, parent] in self.pairs(self.start, self.middle) {
            summaries[index as usize].summary.children(parent).for_each(|id| visit(index, id));
        }
    }
}

pub struct Expander<'a> {
    pub trails: &'a Trails,
    summaries: &'a [Scaled<'a>],
    pub missed: Missed,
    cells: Cells,
    /// For the threads that share a large expansion.
    helpers: Vec<Cells>,
}

impl<'a> Expander<'a> {
    pub fn new(summaries: &'a [Scaled<'a>], trails: &'a Trails, page_count: usize) -> Self {
        let (cells, helpers) = (Cells::new(page_count), Vec::new());
        Self { trails, summaries, missed: Missed::of_all(summaries), cells, helpers }
    }

    /// The empty path.
    pub fn root(&self) -> Place {
        let (bounds, end) =
            (Bounds { lower: 0.0, upper: f64::INFINITY }, self.summaries.len() as u32);
        let block = Some((0..end).map(|index| [index, NO_PARENT]).collect());
        Place { page: 0, depth: 0, bounds, block, start: 0, middle: end, end }
    }

    /// Another one, for another thread.
    pub fn sibling(&self) -> Self {
        Self::new(self.summaries, self.trails, self.cells.by_page.len() - 1)
    }

    /// How many threads pay for the trees below places of this `size` in all. Each costs a table of
    /// all pages, so a second takes as much work as there are pages, and more take more.
    pub fn threads_for(&self, size: usize) -> usize {
        const LEAST_SIZE: usize = 1 << 11;
        let affordable = 1 + (size / self.cells.by_page.len()).div_ceil(4);
        rayon::current_num_threads().min(affordable).min(size / LEAST_SIZE)
    }

    /// Adds to `children` those of `place` that `keep` wants. They come in no particular order.
    pub fn expand(
        &mut self,
        place: &Place,
        mut keep: impl FnMut(PageId, Bounds) -> bool,
        children: &mut Vec<Place>,
    ) {
        let steps = place.steps(self.trails);
        let parts = self.trails.for_threads(steps, self.cells.by_page.len());
        self.count(place, steps, &parts);
        let (depth, first_child) = (place.depth + 1, children.len());
        let missed = self.missed.at(depth as usize);
        let Cells { by_page, touched, sums } = &mut self.cells;
        let stop = by_page.len() as PageId - 1;
        children.reserve(touched.len());
        // Pair 0 takes what belongs to the children that are not kept.
        let mut end = 1;
        for page in touched.drain(..) {
            let cell = &mut by_page[page as usize];
            let Cell { pairs, count, sum, .. } = std::mem::take(cell);
            let (count, sum) = (f64::from(count), sums[sum as usize]);
            let lower = sum.lower + count;
            let upper = (missed + sum.upper + count).max(lower).min(place.bounds.upper);
            let bounds = Bounds { lower: lower.min(upper), upper };
            if page != stop && lower > 0.0 && keep(page, bounds) {
                let (start, block) = (end, None);
                end += pairs;
                (cell.pairs, cell.count) = (start, 1);
                children.push(Place { page, depth, bounds, block, start, middle: start, end });
            }
        }
        sums.truncate(1);
        if end > 1 {
            self.distribute(place, &parts, end as usize, &mut children[first_child..]);
        }
        self.helpers[..parts.len()].iter_mut().for_each(Cells::blank);
    }

    fn count(&mut self, place: &Place, steps: Steps, parts: &[Steps]) {
        let Self { trails, summaries, cells, helpers, .. } = self;
        place.each_tracked_child(summaries, |index, id| {
            let Scaled { summary, scale } = summaries[index as usize];
            let node = &summary.nodes[id as usize];
            let (_, sum) = cells.add_to_sum(node.page);
            sum.lower += scale * node.bounds.lower;
            // The node's bound takes the place of its summary's share of `missed`.
            sum.upper += scale * (node.bounds.upper - summary.missed.at(place.depth as usize + 1));
        });
        if parts.is_empty() {
            return cells.count(trails, steps);
        }
        while helpers.len() < parts.len() {
            helpers.push(Cells::new(cells.by_page.len() - 1));
        }
        helpers.par_iter_mut().zip(parts).for_each(|(helper, &part)| helper.count(trails, part));
        helpers[..parts.len()].iter().for_each(|helper| cells.add_counts(helper));
    }

    fn distribute(&mut self, place: &Place, parts: &[Steps], size: usize, children: &mut [Place]) {
        let mut block: Arc<[[u32; 2]]> = std::iter::repeat_n([0; 2], size).collect();
        let pairs = Arc::get_mut(&mut block).expect("the block is new");
        let (trails, by_page) = (self.trails, &mut self.cells.by_page[..]);
        place.each_tracked_child(self.summaries, |index, id| {
            let page = self.summaries[index as usize].summary.nodes[id as usize].page;
            pairs[by_page[page as usize].next_pair()] = [index, id];
        });
        children.iter_mut().for_each(|child| child.middle = by_page[child.page as usize].pairs);
        if parts.is_empty() {
            let put = |cell: &mut Cell, occurrence| pairs[cell.next_pair()] = occurrence;
            self.cells.distribute(trails, place.steps(trails), put);
        } else {
            self.distribute_in_parts(parts, &mut pairs[1..], children);
        }
        for child in children.iter().filter(|_| place.depth > 0) {
            trails.read_all(&mut pairs[child.middle as usize..child.end as usize]);
        }
        for child in children {
            self.cells.by_page[child.page as usize] = Cell::default();
            child.block = Some(Arc::clone(&block));
        }
    }

    /// Each helper gets its own stretch of each child's occurrences to write to.
    fn distribute_in_parts(
        &mut self,
        parts: &[Steps],
        mut pairs: &mut [[u32; 2]],
        children: &[Place],
    ) {
        // The first outlet takes what belongs to the children that are not kept.
        let mut sinks = vec![[[0; 2]; CACHE_LINE_PAIRS]; parts.len()];
        let mut outlets: Vec<_> = sinks.iter_mut().map(|sink| vec![&mut sink[..]]).collect();
        for child in children {
            let _tracked = pairs.split_off_mut(..(child.middle - child.start) as usize);
            for (helper, outlets) in self.helpers.iter_mut().zip(&mut outlets) {
                let cell = &mut helper.by_page[child.page as usize];
                if cell.pairs > 0 {
                    cell.sum = outlets.len() as u32;
                    outlets.extend(pairs.split_off_mut(..cell.pairs as usize));
                }
            }
        }
        let trails = self.trails;
        (&mut self.helpers, parts, outlets).into_par_iter().for_each(
            |(helper, &part, mut outlets)| {
                helper.rewind();
                helper.distribute(trails, part, |cell, occurrence| {
                    outlets[cell.sum as usize][cell.next_pair()] = occurrence;
                });
            },
        );
    }
}
