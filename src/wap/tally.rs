//! Counts pages, and sorts their occurrences into one list for each frequent page.

use super::bag::{Code, HOLE};
use super::space::Child;

/// Scratch space, which is blank between uses so that a use costs only the pages it touches.
#[derive(Default)]
pub struct Tally {
    cells: Vec<Cell>,
    touched: Vec<Code>,
    touched_count: usize,
    /// [`HOLE`] except during [`Tally::with_numbers`].
    numbers: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    support: u32,
    occurrences: u32,
    /// Counted from 1.
    last_branch: u32,
}

/// The occurrences of each child of a frame, end to end.
#[derive(Default)]
pub struct Lists<T> {
    items: Vec<T>,
    /// Child `i` has `items[ends[i - 1]..ends[i]]`. Until [`Lists::fill`], these are the starts.
    ends: Vec<u32>,
    /// How many occurrences are of frequent pages, and how many there are in all.
    pub frequent: usize,
    pub all: usize,
}

impl Tally {
    pub fn begin(&mut self, alphabet: usize) {
        if self.cells.len() < alphabet {
            self.cells.resize(alphabet, Cell::default());
            self.touched.resize(alphabet + 1, 0);
            self.numbers.resize(alphabet, HOLE);
        }
    }

    /// Adds `(page, is an occurrence, support)` triples. Nothing here branches on the data.
    #[inline]
    pub fn add_all(&mut self, steps: impl Iterator<Item = (Code, bool, u32)>) {
        let (cells, touched) = (&mut self.cells[..], &mut self.touched[..]);
        let mut count = self.touched_count;
        steps.for_each(|(code, occurs, support)| {
            let cell = &mut cells[code as usize];
            touched[count] = code;
            count += usize::from(occurs & (cell.occurrences == 0));
            cell.occurrences += u32::from(occurs);
            cell.support += support * u32::from(occurs);
        });
        self.touched_count = count;
    }

    /// Adds `(page, branch, support)` occurrences, of which only a branch's first adds support.
    #[inline]
    pub fn add_once_each(&mut self, occurrences: impl Iterator<Item = (Code, u32, u32)>) {
        occurrences.for_each(|(code, branch, support)| {
            let last = std::mem::replace(&mut self.cells[code as usize].last_branch, branch + 1);
            self.add_all([(code, true, support * u32::from(last != branch + 1))].into_iter());
        });
    }

    /// Lists the frequent pages in order, plans their `lists`, and blanks the counts.
    pub fn finish<T>(&mut self, floor: u32, children: &mut Vec<Child>, lists: &mut Lists<T>) {
        let touched = &self.touched[..std::mem::take(&mut self.touched_count)];
        let child = |&code: &Code| Child { code, support: self.cells[code as usize].support };
        children.clear();
        children.extend(touched.iter().map(child).filter(|child| child.support >= floor));
        children.sort_unstable_by_key(|child| child.code);
        lists.ends.clear();
        lists.frequent = 0;
        for child in children.iter() {
            lists.ends.push(lists.frequent as u32);
            lists.frequent += self.cells[child.code as usize].occurrences as usize;
        }
        let take = |&code: &Code| std::mem::take(&mut self.cells[code as usize]).occurrences;
        lists.all = touched.iter().map(take).sum::<u32>() as usize;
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
    /// Takes `(child number, item)` pairs; those for [`HOLE`] are passed over.
    #[inline]
    pub fn fill(&mut self, occurrences: impl Iterator<Item = (u32, T)>) {
        self.items.resize(self.frequent, T::default());
        occurrences.for_each(|(child, item)| {
            if let Some(end) = self.ends.get_mut(child as usize) {
                self.items[*end as usize] = item;
                *end += 1;
            }
        });
    }

    pub fn of(&self, child: usize) -> &[T] {
        let start = child.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.items[start as usize..self.ends[child] as usize]
    }
}
