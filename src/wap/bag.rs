//! Sessions as the miner takes them: only the pages that matter, and equal sessions only once.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::ops::Range;

use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashTable;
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
        Ok(Filling::new(alphabet).with_recoded(branches, recoding, cancel)?.finish())
    }

    /// The same as [`Bag::collect`], on all cores.
    pub fn gather(
        source: &impl Branches,
        recoding: &Recoding,
        alphabet: usize,
        cancel: &Cancel,
    ) -> Result<Self> {
        let parts = source.in_parts(|range| {
            let branches = range.map(|index| source.branch(index));
            Filling::new(alphabet).with_recoded(branches, recoding, cancel)
        })?;
        let mut parts = parts.into_iter();
        let mut whole = parts.next().expect("there is always one part");
        for part in parts {
            whole.add_all(part.finish().iter(), |code| code, true, cancel)?;
        }
        Ok(whole.finish())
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
    /// Each entry's key and number.
    index: HashTable<(u64, u32)>,
    hasher: RandomState,
    /// A branch of up to `packed_steps` steps is its own key, at `bits` a step.
    bits: u32,
    packed_steps: usize,
    /// The end of the last branch in `bag.steps`, which has spare room after it.
    used: usize,
}

impl Filling {
    const IS_HASH: u64 = 1 << 63;

    fn new(alphabet: usize) -> Self {
        // Room for a hole, and for 0 to mean no step.
        let bits = (alphabet + 1).ilog2() + 1;
        Self {
            bag: Bag { alphabet, ..Bag::default() },
            index: HashTable::new(),
            hasher: RandomState::default(),
            bits,
            packed_steps: ((u64::BITS - 1) / bits) as usize,
            used: 0,
        }
    }

    fn with_recoded<'a>(
        mut self,
        branches: impl Iterator<Item = Branch<'a>>,
        &Recoding { codes, keep_holes }: &Recoding,
        cancel: &Cancel,
    ) -> Result<Self> {
        self.add_all(branches, |step| codes[step as usize], keep_holes, cancel)?;
        Ok(self)
    }

    fn add_all<'a>(
        &mut self,
        mut branches: impl Iterator<Item = Branch<'a>>,
        recode: impl Fn(Code) -> Code,
        keep_holes: bool,
        cancel: &Cancel,
    ) -> Result<()> {
        branches.try_for_each(|branch| {
            let steps = &mut self.bag.steps;
            if steps.len() < self.used + branch.steps.len() {
                steps.resize(self.used + branch.steps.len() + (self.used / 4).min(1 << 12), 0);
            }
            let (room, mut length, mut packed) = (&mut steps[self.used..], 0, 0_u64);
            for &step in branch.steps {
                let code = recode(step);
                let is_kept = (code != HOLE) | keep_holes;
                room[length] = code;
                length += usize::from(is_kept);
                let longer = packed << self.bits | u64::from(code.wrapping_add(2));
                packed = select_unpredictable(is_kept, longer, packed);
            }
            if length > 0 {
                self.add(length, packed, branch);
            }
            cancel.check()
        })
    }

    /// Makes a branch of the next `length` steps, unless it is there already.
    #[inline]
    fn add(&mut self, length: usize, packed: u64, Branch { weight, tag, .. }: Branch) {
        let Self { bag, index, hasher, used, .. } = self;
        let steps = &bag.steps[*used..*used + length];
        let is_packed = length <= self.packed_steps;
        let key = if is_packed { packed } else { hasher.hash_one(steps) | Self::IS_HASH };
        let is_same = |&(other, number): &(u64, u32)| {
            other == key && (is_packed || bag.steps_of(&bag.entries[number as usize]) == steps)
        };
        let hash = hasher.hash_one(key);
        if let Some(&(_, number)) = index.find(hash, is_same) {
            let entry = &mut bag.entries[number as usize];
            entry.weight += weight;
            entry.tag = entry.tag.wrapping_add(tag);
        } else {
            index.insert_unique(hash, (key, bag.entries.len() as u32), |(key, _)| {
                hasher.hash_one(key)
            });
            bag.entries.push(BagEntry {
                start: *used as u32,
                end: (*used + length) as u32,
                weight,
                tag,
            });
            *used += length;
        }
    }

    fn finish(mut self) -> Bag {
        self.bag.steps.truncate(self.used);
        self.bag
    }
}
