//! Sessions as the miner takes them: only the pages that matter, and equal sessions only once.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::sessions::Sessions;

/// A page's number within one bag. Codes order as their pages do.
pub type Code = u32;

/// Stands for a page that is left out.
pub const HOLE: Code = Code::MAX;

/// Branches that are worth a thread of their own.
const BRANCHES_PER_TASK: usize = 1 << 12;

/// One or more equal sessions, or equal ends of sessions.
#[derive(Clone, Copy)]
pub struct Branch<'a> {
    pub steps: &'a [Code],
    /// How many sessions it stands for.
    pub weight: u32,
    /// The sum of a random number for each, so that equal sets of sessions have equal sums.
    pub tag: u32,
}

/// Numbered branches, of which some may be empty.
pub trait Branches: Sync {
    fn len(&self) -> usize;
    fn branch(&self, index: usize) -> Branch<'_>;

    /// Runs `job` on a few ranges that make up the whole, side by side.
    fn in_parts<T: Send>(&self, job: impl Fn(Range<usize>) -> Result<T> + Sync) -> Result<Vec<T>> {
        let size = self.len().div_ceil(rayon::current_num_threads()).max(BRANCHES_PER_TASK);
        let starts = (0..self.len().max(1)).into_par_iter().step_by(size);
        starts.map(|start| job(start..self.len().min(start + size))).collect()
    }
}

impl Branches for Sessions {
    fn len(&self) -> usize {
        self.len()
    }

    #[inline]
    fn branch(&self, index: usize) -> Branch<'_> {
        let tag = FixedState::default().hash_one(index) as u32;
        Branch { steps: self.get(index), weight: 1, tag }
    }
}

/// The translation of pages into the codes of a smaller bag.
pub struct Recoding<'a> {
    /// By old code; [`HOLE`] for a page to leave out.
    pub codes: &'a [Code],
    /// Under a gap limit, a page that is left out still takes up a place.
    pub keep_holes: bool,
}

/// Distinct branches, none of them empty.
#[derive(Clone, Default)]
pub struct Bag {
    steps: Vec<Code>,
    entries: Vec<BagEntry>,
    /// All codes are below this.
    pub alphabet: usize,
}

#[derive(Clone, Copy)]
struct BagEntry {
    start: u32,
    end: u32,
    weight: u32,
    tag: u32,
}

impl Branches for Bag {
    fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    fn branch(&self, index: usize) -> Branch<'_> {
        let entry = &self.entries[index];
        Branch { steps: self.steps_of(entry), weight: entry.weight, tag: entry.tag }
    }
}

impl Bag {
    pub fn collect<'a>(
        branches: impl Iterator<Item = Branch<'a>>,
        recoding: &Recoding,
        alphabet: usize,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut filling = Filling::new(alphabet, RandomState::default());
        filling.add_recoded(branches, recoding, cancel)?;
        Ok(filling.bag)
    }

    /// The same as [`Bag::collect`], on all cores.
    pub fn gather(
        source: &impl Branches,
        recoding: &Recoding,
        alphabet: usize,
        cancel: &Cancel,
    ) -> Result<Self> {
        let hasher = RandomState::default();
        let parts = source.in_parts(|range| {
            let mut filling = Filling::new(alphabet, hasher.clone());
            filling.add_recoded(range.map(|index| source.branch(index)), recoding, cancel)?;
            Ok(filling)
        })?;
        let mut parts = parts.into_iter();
        let mut whole = parts.next().expect("there is always one part");
        for part in parts {
            whole.bag.steps.reserve(part.bag.steps.len());
            for branch in part.bag.iter() {
                cancel.check()?;
                let start = whole.bag.steps.len();
                whole.bag.steps.extend_from_slice(branch.steps);
                whole.finish_branch(start, branch);
            }
        }
        Ok(whole.bag)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Branch<'_>> + Clone {
        (0..self.entries.len()).map(|index| self.branch(index))
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// Puts the branches in the order of a tree's leaves.
    pub fn sort(&mut self) {
        // Most comparisons are settled by the first steps, which a key holds without a look-up.
        let bits = usize::BITS - self.alphabet.leading_zeros();
        let key = |entry: &BagEntry| {
            let firsts = self.steps_of(entry).iter().take((u64::BITS / bits.max(1)) as usize);
            let place = |(index, &code)| u64::from(code + 1) << (u64::BITS - bits * index);
            (1..).zip(firsts).map(place).sum::<u64>()
        };
        let mut keyed: Vec<_> = self.entries.iter().map(|entry| (key(entry), *entry)).collect();
        keyed.par_sort_unstable_by(|(a_key, a), (b_key, b)| {
            a_key.cmp(b_key).then_with(|| self.steps_of(a).cmp(self.steps_of(b)))
        });
        self.entries = keyed.into_iter().map(|(_, entry)| entry).collect();
    }

    #[inline]
    fn steps_of(&self, entry: &BagEntry) -> &[Code] {
        &self.steps[entry.start as usize..entry.end as usize]
    }
}

struct Filling {
    bag: Bag,
    /// Each entry's hash and number.
    index: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl Filling {
    fn new(alphabet: usize, hasher: RandomState) -> Self {
        Self { bag: Bag { alphabet, ..Bag::default() }, index: HashTable::new(), hasher }
    }

    fn add_recoded<'a>(
        &mut self,
        branches: impl Iterator<Item = Branch<'a>>,
        recoding: &Recoding,
        cancel: &Cancel,
    ) -> Result<()> {
        for branch in branches {
            cancel.check()?;
            let steps = &mut self.bag.steps;
            let start = steps.len();
            steps.extend_from_slice(branch.steps);
            let mut end = start;
            for &step in branch.steps {
                let code = recoding.codes[step as usize];
                steps[end] = code;
                end += usize::from(code != HOLE || recoding.keep_holes);
            }
            steps.truncate(end);
            if end > start {
                self.finish_branch(start, branch);
            }
        }
        Ok(())
    }

    /// Makes a branch of the steps from `start` on, or takes them back if it is there already.
    #[inline]
    fn finish_branch(&mut self, start: usize, Branch { weight, tag, .. }: Branch) {
        let bag = &mut self.bag;
        let steps = &bag.steps[start..];
        let hash = self.hasher.hash_one(steps) as u32;
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same = |&(other, index): &(u32, u32)| {
            other == hash && bag.steps_of(&bag.entries[index as usize]).iter().eq(steps)
        };
        match self.index.entry(widen(hash), is_same, |&(hash, _)| widen(hash)) {
            Entry::Occupied(known) => {
                let entry = &mut bag.entries[known.get().1 as usize];
                entry.weight += weight;
                entry.tag = entry.tag.wrapping_add(tag);
                bag.steps.truncate(start);
            }
            Entry::Vacant(free) => {
                free.insert((hash, bag.entries.len() as u32));
                let (start, end) = (start as u32, bag.steps.len() as u32);
                bag.entries.push(BagEntry { start, end, weight, tag });
            }
        }
    }
}
