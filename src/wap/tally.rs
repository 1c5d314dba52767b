//! Counts pages, and sorts their occurrences into one list for each frequent page.

use std::hint::select_unpredictable;

use super::bag::{Code, HOLE};
use super::space::Child;
use super::touched::Touched;

/// Scratch space, which is blank between uses so that a use costs only the pages it touches.
#[derive(Default)]
pub struct Tally {
    cells: Vec<Cell>,
    touched: Touched,
    /// Whether all pages count as touched, which is quicker where most of them come.
    is_blind: bool,
    /// [`HOLE`] except during [`Tally::with_numbers`].
    numbers: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// A support above a number of occurrences, so that one addition counts both.
    counts: u64,
    /// The branch of the page's latest step.
    branch: u32,
}

impl Cell {
    /// Whether this is the page's first step in `branch`, which is not 0.
    #[inline(always)]
    pub fn enters(&mut self, branch: u32) -> bool {
        std::mem::replace(&mut self.branch, branch) != branch
    }

    /// Adds an occurrence and its `support`, if it `occurs`.
    #[inline(always)]
    pub fn add(&mut self, occurs: bool, support: u32) {
        self.counts += select_unpredictable(occurs, u64::from(support) << 32 | 1, 0);
    }
}

/// The occurrences of each child of a frame, end to end.
#[derive(Default)]
pub struct Lists<T> {
    items: Vec<T>,
    /// Child `i` has `items[ends[i - 1]..ends[i]]`. Until they are pushed, these are the starts.
    ends: Vec<u32>,
    /// How many occurrences are of frequent pages, and how many there are in all.
    pub frequent: usize,
    all: usize,
}

impl Tally {
    /// Gets ready for about so many `steps`.
    pub fn begin(&mut self, alphabet: usize, steps: usize) {
        if self.cells.len() < alphabet {
            self.cells.resize(alphabet, Cell::default());
            self.numbers.resize(alphabet, HOLE);
            self.touched = Touched::new(alphabet);
        }
        self.is_blind = steps > alphabet / 2;
        if self.is_blind {
            self.touched.push_all(alphabet);
        }
    }

    /// Lets `count` add each step to its page's cell. A page's first step of all must occur.
    #[inline(always)]
    pub fn add_all<T>(
        &mut self,
        steps: impl Iterator<Item = (Code, T)>,
        count: impl Fn(&mut Cell, T),
    ) {
        let cells = &mut self.cells[..];
        if self.is_blind {
            return steps.for_each(|(code, step)| count(&mut cells[code as usize], step));
        }
        for (code, step) in steps {
            let cell = &mut cells[code as usize];
            self.touched.push_if(cell.counts == 0, code);
            count(cell, step);
        }
    }

    /// Lists the frequent pages in order, plans their `lists`, and blanks the counts.
    pub fn finish<T>(&mut self, floor: u32, children: &mut Vec<Child>, lists: &mut Lists<T>) {
        children.clear();
        lists.all = 0;
        for &code in self.touched.take() {
            let cell = &mut self.cells[code as usize];
            let support = (cell.counts >> 32) as u32;
            lists.all += cell.counts as u32 as usize;
            if support >= floor {
                children.push(Child { code, support });
            } else {
                *cell = Cell::default();
            }
        }
        children.sort_unstable_by_key(|child| child.code);
        lists.ends.clear();
        lists.frequent = 0;
        for child in children.iter() {
            lists.ends.push(lists.frequent as u32);
            let cell = std::mem::take(&mut self.cells[child.code as usize]);
            lists.frequent += cell.counts as u32 as usize;
        }
    }

    /// Calls `job` with a table that gives each child's number by its code, and else [`HOLE`].
    pub fn with_numbers<R>(&mut self, children: &[Child], job: impl FnOnce(&[u32]) -> R) -> R {
        for (number, child) in (0..).zip(children) {
            self.numbers[child.code as usize] = number;
        }
        let result = job(&self.numbers);
        for child in children {
            self.numbers[child.code as usize] = HOLE;
        }
        result
    }
}

impl<T: Copy + Default> Lists<T> {
    pub fn are_mostly_infrequent(&self) -> bool {
        self.frequent * 2 < self.all
    }

    pub fn make_room(&mut self) {
        self.items.resize(self.frequent, T::default());
    }

    /// Adds an occurrence of a child; one of [`HOLE`] is passed over.
    #[inline(always)]
    pub fn push(&mut self, child: u32, item: T) {
        if let Some(end) = self.ends.get_mut(child as usize) {
            self.items[*end as usize] = item;
            *end += 1;
        }
    }

    pub fn of(&self, child: usize) -> &[T] {
        let start = child.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.items[start as usize..self.ends[child] as usize]
    }
}
