//! Sessions as the miner takes them: only the pages that matter, and equal sessions only once.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::ops::Range;

use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashTable;
use prefetch_index::prefetch_index;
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
    /// Each branch's steps, and then its weight and its tag: one trip to memory brings them all.
    text: Vec<u32>,
    wholes: Vec<Tail>,
    /// All codes are below this.
    pub alphabet: usize,
}

/// A branch of a bag, from one of its steps on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tail {
    pub from: u32,
    /// The same for all tails of one branch, and never 0.
    pub to: u32,
}

impl Tail {
    #[inline]
    pub fn steps(&self) -> usize {
        (self.to - self.from) as usize
    }
}

/// The weight and the tag.
const TRAILER: usize = 2;

impl Branches for Bag {
    fn len(&self) -> usize {
        self.wholes.len()
    }

    #[inline]
    fn branch(&self, index: usize) -> Branch<'_> {
        self.get(self.wholes[index])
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
        self.wholes.iter().map(|&whole| self.get(whole))
    }

    /// Each branch from its first step. They lie in this order, unless the bag was sorted.
    pub fn wholes(&self) -> &[Tail] {
        &self.wholes
    }

    #[inline(always)]
    pub fn get(&self, Tail { from, to }: Tail) -> Branch<'_> {
        let stored = &self.text[from as usize..to as usize + TRAILER];
        let (steps, &[weight, tag]) = stored.split_last_chunk().expect("it has a trailer");
        Branch { steps, weight, tag }
    }

    /// Goes through `tails`, and brings each into the cache before its turn.
    #[inline(always)]
    pub fn fetching(&self, tails: &[Tail]) -> impl Iterator<Item = Tail> {
        const AHEAD: usize = 24;
        let fetch = |tail: &Tail| {
            prefetch_index(&self.text, tail.from as usize);
            prefetch_index(&self.text, tail.to as usize);
        };
        let mut ahead = tails.iter();
        ahead.by_ref().take(AHEAD).for_each(fetch);
        tails.iter().copied().inspect(move |_| ahead.next().into_iter().for_each(fetch))
    }

    pub fn step_count(&self) -> usize {
        self.text.len() - TRAILER * self.wholes.len()
    }

    /// Puts the branches in the order of a tree's leaves.
    pub fn sort(&mut self) {
        // Most comparisons are settled by the first steps, which a key holds without a look-up.
        let bits = usize::BITS - self.alphabet.leading_zeros();
        let key = |whole| {
            let firsts = self.get(whole).steps.iter().take((u64::BITS / bits.max(1)) as usize);
            let place = |(index, &code)| u64::from(code + 1) << (u64::BITS - bits * index);
            (1..).zip(firsts).map(place).sum::<u64>()
        };
        let mut keyed: Vec<_> = self.wholes.iter().map(|&whole| (key(whole), whole)).collect();
        keyed.par_sort_unstable_by(|&(a_key, a), &(b_key, b)| {
            a_key.cmp(&b_key).then_with(|| self.get(a).steps.cmp(self.get(b).steps))
        });
        self.wholes = keyed.into_iter().map(|(_, whole)| whole).collect();
    }
}

struct Filling {
    bag: Bag,
    /// Each branch's key and place.
    index: HashTable<(u64, Tail)>,
    hasher: RandomState,
    /// A branch of up to `packed_steps` steps is its own key, at `bits` a step.
    bits: u32,
    packed_steps: usize,
    /// The end of the last branch in `bag.text`, which has spare room after it.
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
            let (text, needed) = (&mut self.bag.text, self.used + branch.steps.len() + TRAILER);
            if text.len() < needed {
                text.resize(needed + (self.used / 4).min(1 << 12), 0);
            }
            let (room, mut length, mut packed) = (&mut text[self.used..], 0, 0_u64);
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
        let steps = &bag.text[*used..*used + length];
        let is_packed = length <= self.packed_steps;
        let key = if is_packed { packed } else { hasher.hash_one(steps) | Self::IS_HASH };
        let is_same = |&(other, whole): &(u64, Tail)| {
            other == key && (is_packed || bag.get(whole).steps == steps)
        };
        let hash = hasher.hash_one(key);
        if let Some(&(_, whole)) = index.find(hash, is_same) {
            let trailer = &mut bag.text[whole.to as usize..][..TRAILER];
            trailer[0] += weight;
            trailer[1] = trailer[1].wrapping_add(tag);
        } else {
            let whole = Tail { from: *used as u32, to: (*used + length) as u32 };
            index.insert_unique(hash, (key, whole), |(key, _)| hasher.hash_one(key));
            bag.wholes.push(whole);
            bag.text[*used + length..][..TRAILER].copy_from_slice(&[weight, tag]);
            *used += length + TRAILER;
        }
    }

    fn finish(mut self) -> Bag {
        self.bag.text.truncate(self.used);
        self.bag
    }
}
