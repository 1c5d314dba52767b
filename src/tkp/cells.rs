//! The counts of a path's children, by page.

use std::hint::select_unpredictable;

use super::trails::{Occurrence, Steps, Trails};
use crate::answer::Bounds;
use crate::pages::PageId;

/// What is known of one child so far.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// The pairs that it needs in its block. Once counting is done, where the next one goes.
    pub pairs: u32,
    /// The session of its latest occurrence.
    session: u32,
    /// Its support, less any sum. Once counting is done, 1 if it is kept.
    pub count: u32,
    /// Its place in [`Cells::sums`], or 0. A helper, which has no sums, keeps its outlet here.
    pub sum: u32,
}

/// Blank between two expansions, so that each costs only the pages that it touches.
pub struct Cells {
    /// The last is for stops.
    pub by_page: Vec<Cell>,
    pub touched: Vec<PageId>,
    /// For what is not a plain count: the summaries' figures, and weights. The first stays 0.
    pub sums: Vec<Bounds>,
}

impl Cell {
    /// Whether this is the child's first occurrence in `session`.
    #[inline(always)]
    pub fn enters(&mut self, session: u32) -> bool {
        std::mem::replace(&mut self.session, session) != session
    }

    /// Where the child's next pair goes, which is 0 if it is not kept.
    #[inline(always)]
    pub fn next_pair(&mut self) -> usize {
        self.pairs += self.count;
        (self.pairs - self.count) as usize
    }
}

/// Counts `pairs` for a page, and returns its cell.
#[inline(always)]
fn add<'a>(
    by_page: &'a mut [Cell],
    touched: &mut Vec<PageId>,
    page: PageId,
    pairs: u32,
) -> &'a mut Cell {
    let page = (by_page.len() - 1).min(page as usize);
    let cell = &mut by_page[page];
    if cell.pairs == 0 {
        touched.push(page as PageId);
        cell.session = 0;
    }
    cell.pairs += pairs;
    cell
}

impl Cells {
    pub fn new(page_count: usize) -> Self {
        let by_page = vec![Cell::default(); page_count + 1];
        Self { by_page, touched: Vec::new(), sums: vec![Bounds::default()] }
    }

    /// Counts a pair that adds to a sum.
    #[inline]
    pub fn add_to_sum(&mut self, page: PageId) -> (&mut Cell, &mut Bounds) {
        let cell = add(&mut self.by_page, &mut self.touched, page, 1);
        if cell.sum == 0 {
            cell.sum = self.sums.len() as u32;
            self.sums.push(Bounds::default());
        }
        let sum = &mut self.sums[cell.sum as usize];
        (cell, sum)
    }

    #[inline]
    pub fn count(&mut self, trails: &Trails, steps: Steps) {
        let Trails { coding, counts_repeats, .. } = *trails;
        if let Some(weights) = trails.weights() {
            return trails.each_step(steps, |at, mark, session| {
                let (cell, sum) = self.add_to_sum(coding.page(mark));
                if cell.enters(session) | counts_repeats {
                    sum.lower += weights[at as usize];
                    sum.upper += weights[at as usize];
                }
            });
        }
        let (by_page, touched) = (&mut self.by_page[..], &mut self.touched);
        trails.each_step(steps, |_, mark, session| {
            let cell = add(by_page, touched, coding.page(mark), 1);
            let counts = cell.enters(session) | counts_repeats;
            cell.count += select_unpredictable(counts, coding.units(mark), 0);
        });
    }

    /// Adds the plain counts that another thread made of other sessions.
    pub fn add_counts(&mut self, other: &Cells) {
        for &page in &other.touched {
            let Cell { pairs, count, .. } = other.by_page[page as usize];
            add(&mut self.by_page, &mut self.touched, page, pairs).count += count;
        }
    }

    /// Gives `put` each step as an occurrence, with the cell of its page. Unless the steps are the
    /// starts, which lie in order, the occurrences are left for [`Trails::read_all`].
    #[inline(always)]
    pub fn distribute(
        &mut self,
        trails: &Trails,
        steps: Steps,
        mut put: impl FnMut(&mut Cell, Occurrence),
    ) {
        let (by_page, are_starts) = (&mut self.by_page[..], matches!(steps, Steps::Starts(_)));
        let coding = trails.coding;
        trails.each_step(steps, |at, mark, session| {
            let cell = &mut by_page[(by_page.len() - 1).min(coding.page(mark) as usize)];
            let unread = Trails::unread(at, cell.enters(session));
            put(cell, if are_starts { trails.read(unread) } else { unread });
        });
    }

    /// Gets a helper ready to fill its outlets from their starts.
    pub fn rewind(&mut self) {
        for &page in &self.touched {
            let cell = &mut self.by_page[page as usize];
            *cell = Cell { count: u32::from(cell.sum > 0), sum: cell.sum, ..Cell::default() };
        }
    }

    pub fn blank(&mut self) {
        self.touched.drain(..).for_each(|page| self.by_page[page as usize] = Cell::default());
    }
}
