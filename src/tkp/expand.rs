//! Walks several summaries and fresh sessions as if they were one forest.
//!
//! This is the paper's suffix projection done breadth-wise: a path's occurrences are split by their
//! next page, as in a radix sort, and only for the paths that someone asks about.

use std::hint::select_unpredictable;
use std::rc::Rc;

use super::summary::{Missed, Scaled};
use super::trails::{Occurrence, Trails};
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
    block: Rc<[[u32; 2]]>,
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

    fn ends(&self) -> Option<&[Occurrence]> {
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
        for &[index, id] in &self.block[self.start as usize..self.middle as usize] {
            below(index, Some(id));
        }
    }
}

/// What is known of one child so far.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// The pairs that it needs in the block. Once counting is done, where the next one goes.
    pairs: u32,
    /// The session of its latest occurrence.
    session: u32,
    /// The sessions that add 1 to its support. Once counting is done, 1 if it is kept.
    count: u32,
    /// Its place in [`Cells::sums`], or 0.
    sum: u32,
}

/// Blank between two expansions, so that each costs only the pages that it touches.
struct Cells {
    /// The last is for stops.
    by_page: Vec<Cell>,
    touched: Vec<PageId>,
    /// For what is not a plain count: the summaries' figures, and weights. The first stays 0.
    sums: Vec<Bounds>,
}

/// Counts a pair, and returns its cell.
#[inline(always)]
fn add_pair<'a>(by_page: &'a mut [Cell], touched: &mut Vec<PageId>, page: PageId) -> &'a mut Cell {
    let page = (by_page.len() - 1).min(page as usize);
    let cell = &mut by_page[page];
    if cell.pairs == 0 {
        touched.push(page as PageId);
        cell.session = 0;
    }
    cell.pairs += 1;
    cell
}

impl Cell {
    /// Whether this is the child's first occurrence in `session`.
    #[inline(always)]
    fn enters(&mut self, session: u32) -> bool {
        std::mem::replace(&mut self.session, session) != session
    }

    /// Where the child's next pair goes, which is 0 if it is not kept.
    #[inline(always)]
    fn next_pair(&mut self) -> usize {
        self.pairs += self.count;
        (self.pairs - self.count) as usize
    }
}

impl Cells {
    /// Counts a pair that adds to a sum.
    #[inline]
    fn add_to_sum(&mut self, page: PageId) -> (&mut Cell, &mut Bounds) {
        let cell = add_pair(&mut self.by_page, &mut self.touched, page);
        if cell.sum == 0 {
            cell.sum = self.sums.len() as u32;
            self.sums.push(Bounds::default());
        }
        let sum = &mut self.sums[cell.sum as usize];
        (cell, sum)
    }
}

pub struct Expander<'a> {
    pub trails: &'a Trails,
    summaries: &'a [Scaled<'a>],
    pub missed: Missed,
    cells: Cells,
}

impl<'a> Expander<'a> {
    pub fn new(summaries: &'a [Scaled<'a>], trails: &'a Trails, page_count: usize) -> Self {
        let cells = Cells {
            by_page: vec![Cell::default(); page_count + 1],
            touched: Vec::new(),
            sums: vec![Bounds::default()],
        };
        Self { trails, summaries, missed: Missed::of_all(summaries), cells }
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
        let Cells { by_page, touched, sums } = &mut self.cells;
        let stop = by_page.len() as PageId - 1;
        // Pair 0 takes what belongs to the children that are not kept.
        let mut end = 1;
        for page in touched.drain(..) {
            let cell = &mut by_page[page as usize];
            let Cell { pairs, count, sum, .. } = std::mem::take(cell);
            let (count, sum) = (f64::from(count), sums[sum as usize]);
            let lower = sum.lower + count;
            let upper = (missed + sum.upper + count).min(place.bounds.upper).max(lower);
            let bounds = Bounds { lower, upper };
            if page != stop && lower > 0.0 && keep(page, bounds) {
                let (start, block) = (end, Rc::clone(&place.block));
                end += pairs;
                (cell.pairs, cell.count) = (start, 1);
                children.push(Place { page, depth, bounds, block, start, middle: start, end });
            }
        }
        sums.truncate(1);
        if end > 1 {
            self.distribute(place, end as usize, &mut children[first_child..]);
        }
    }

    fn count(&mut self, place: &Place) {
        let Self { trails, summaries, cells, .. } = self;
        place.each_tracked_child(summaries, |index, id| {
            let Scaled { summary, scale } = summaries[index as usize];
            let node = &summary.nodes[id as usize];
            let (_, sum) = cells.add_to_sum(node.page);
            sum.lower += scale * node.bounds.lower;
            // The node's bound takes the place of its summary's share of `missed`.
            sum.upper += scale * (node.bounds.upper - summary.missed.at(place.depth as usize + 1));
        });
        if let Some(weights) = trails.weights() {
            return trails.each_step(place.ends(), |at, page, session| {
                let (cell, sum) = cells.add_to_sum(page);
                if cell.enters(session) | trails.counts_repeats {
                    sum.lower += weights[at as usize];
                    sum.upper += weights[at as usize];
                }
            });
        }
        let (by_page, touched) = (&mut cells.by_page[..], &mut cells.touched);
        trails.each_step(place.ends(), |_, page, session| {
            let cell = add_pair(by_page, touched, page);
            cell.count += u32::from(cell.enters(session));
        });
    }

    fn distribute(&mut self, place: &Place, size: usize, children: &mut [Place]) {
        let mut block: Rc<[[u32; 2]]> = std::iter::repeat_n([0; 2], size).collect();
        let pairs = Rc::get_mut(&mut block).expect("the block is new");
        let (trails, by_page) = (self.trails, &mut self.cells.by_page[..]);
        place.each_tracked_child(self.summaries, |index, id| {
            let page = self.summaries[index as usize].summary.nodes[id as usize].page;
            pairs[by_page[page as usize].next_pair()] = [index, id];
        });
        children.iter_mut().for_each(|child| child.middle = by_page[child.page as usize].pairs);
        let stop = by_page.len() - 1;
        trails.each_step(place.ends(), |at, page, session| {
            let cell = &mut by_page[stop.min(page as usize)];
            let (to, is_first) = (cell.next_pair(), cell.enters(session));
            // Those that are not kept all read the same position, which is then in the cache.
            pairs[to] = trails.occurrence(select_unpredictable(to == 0, 0, at), is_first);
        });
        for child in children {
            by_page[child.page as usize] = Cell::default();
            child.block = Rc::clone(&block);
        }
    }
}
