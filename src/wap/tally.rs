//! Counts pages, and sorts their occurrences into one list for each frequent page.

use std::hint::select_unpredictable;

use super::bag::{Code, HOLE};
use super::space::Child;

/// Scratch space, which is blank between uses so that a use costs only the pages it touches.
#[derive(Default)]
pub struct Tally {
    cells: Vec<Cell>,
    touched: Vec<Code>,
    /// By page, the last branch that added to its support.
    last_branches: Vec<u32>,
    /// [`HOLE`] except during [`Tally::with_numbers`].
    numbers: Vec<u32>,
}

/// A support above a number of occurrences, so that one addition counts both.
type Cell = u64;

#[inline(always)]
fn one_occurrence(support: u32) -> Cell {
    Cell::from(support) << 32 | 1
}

/// The occurrences of each child of a frame, end to end.
#[derive(Default)]
pub struct Lists<T> {
    items: Vec<T>,
    /// Child `i` has `items[ends[i - 1]..ends[i]]`. Until they are pushed, these are the starts.
    ends: Vec<u32>,
    /// How many occurrences are of frequent pages, and how many there are in all.
    pub frequent: usize,
    pub all: usize,
}

impl Tally {
    pub fn begin(&mut self, alphabet: usize) {
        if self.cells.len() < alphabet {
            self.cells.resize(alphabet, 0);
            self.last_branches.resize(alphabet, 0);
            self.numbers.resize(alphabet, HOLE);
        }
    }

    /// Adds `(page, is an occurrence, support)` triples.
    #[inline(always)]
    pub fn add_all(&mut self, steps: impl Iterator<Item = (Code, bool, u32)>) {
        let cells = &mut self.cells[..];
        for (code, occurs, support) in steps {
            let cell = &mut cells[code as usize];
            if occurs & (*cell == 0) {
                self.touched.push(code);
            }
            *cell += select_unpredictable(occurs, one_occurrence(support), 0);
        }
    }

    /// As [`Tally::add_all`], but quicker where most pages come. Must end with [`Tally::sweep`].
    #[inline(always)]
    pub fn add_blindly(&mut self, steps: impl Iterator<Item = (Code, bool, u32)>) {
        let cells = &mut self.cells[..];
        for (code, occurs, support) in steps {
            cells[code as usize] += select_unpredictable(occurs, one_occurrence(support), 0);
        }
    }

    pub fn sweep(&mut self, alphabet: usize) {
        self.touched.extend(0..alphabet as Code);
    }

    /// Adds an occurrence. Of those in one branch, only the first adds its `weight` to the support.
    #[inline(always)]
    pub fn add_in_branch(&mut self, code: Code, branch: u32, weight: u32) {
        let last = std::mem::replace(&mut self.last_branches[code as usize], branch);
        let is_first = (last != branch) | (self.cells[code as usize] == 0);
        self.add_all([(code, true, weight * u32::from(is_first))].into_iter());
    }

    /// Lists the frequent pages in order, plans their `lists`, and blanks the counts.
    pub fn finish<T>(&mut self, floor: u32, children: &mut Vec<Child>, lists: &mut Lists<T>) {
        children.clear();
        lists.all = 0;
        for code in self.touched.drain(..) {
            let cell = &mut self.cells[code as usize];
            let support = (*cell >> 32) as u32;
            lists.all += *cell as u32 as usize;
            if support >= floor { children.push(Child { code, support }) } else { *cell = 0 }
        }
        children.sort_unstable_by_key(|child| child.code);
        lists.ends.clear();
        lists.frequent = 0;
        for child in children.iter() {
            lists.ends.push(lists.frequent as u32);
            lists.frequent += std::mem::take(&mut self.cells[child.code as usize]) as u32 as usize;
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
