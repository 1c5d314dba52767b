//! The branches of a WAP-tree with few pages, laid out for vector instructions.
//!
//! A page is a byte, and each position has the set of pages that come after it. To count a
//! projection is to add up those sets, 64 pages at a time, and a first occurrence is a byte search.

use std::cmp::Reverse;
use std::hint::{black_box, select_unpredictable};

use fearless_simd::{Level, dispatch, prelude::*, u8x32, u8x64, u32x16, u64x4, u64x8};
use rayon::prelude::*;

use super::bag::{Bag, Branches, Code};
use super::space::{Child, Frame, Space, share_a_page};
use super::tally::Tally;
use crate::cancel::Cancel;
use crate::error::Result;

pub const MAX_PAGES: usize = 255;
/// Stands before each branch, and after the last.
const BORDER: u8 = MAX_PAGES as u8;
const MAX_WORDS: usize = MAX_PAGES.div_ceil(64);
/// Bytes that one step of a search looks at.
const STRIDE: usize = 64;
const ROWS_AT_ONCE: usize = 8;
const SIZE_FOR_THREADS: usize = 1 << 16;

/// The more frequent a page, the lower its byte, so that deep in the search, where only frequent
/// pages are left, one word holds them all.
pub struct Bitsets {
    text: Vec<u8>,
    /// For each 64 bytes: by position, the [`bit`] of each of them that comes later in the branch.
    after: Vec<Vec<u64>>,
    /// The border before each branch.
    starts: Vec<u32>,
    /// By position, for the branches that weigh more than 1, which come first.
    weights: Vec<u32>,
    /// By position, if signatures were asked for.
    tags: Vec<u32>,
    /// By byte.
    outer_codes: Vec<Code>,
    level: Level,
}

/// The position at which a pattern first ends in each branch that has it.
#[derive(Default)]
pub struct Ends {
    positions: Vec<u32>,
    /// For each word that was counted, its value at each of the positions, padded with zeros.
    after: [Vec<u64>; MAX_WORDS],
    /// The pages that can still be frequent.
    live: [u64; MAX_WORDS],
}

/// A page's bit in its word. Bits are transposed, 8 by 8, so that [`add_sets`] ends in page order.
#[inline(always)]
fn bit(code: Code) -> u32 {
    code % 8 * 8 + code % 64 / 8
}

impl Bitsets {
    pub fn new(bag: Bag, outer_codes: &[Code], with_tags: bool, cancel: &Cancel) -> Result<Self> {
        let mut codes: Vec<usize> = (0..bag.alphabet).collect();
        if bag.alphabet > 64 {
            let mut clicks = [0_u32; MAX_PAGES];
            let sample = bag.iter().step_by(bag.len().div_ceil(1 << 10).max(1));
            sample.flat_map(|branch| branch.steps).for_each(|&code| clicks[code as usize] += 1);
            codes.sort_unstable_by_key(|&code| Reverse(clicks[code]));
        }
        let mut bytes = [0; 256];
        codes.iter().zip(0..BORDER).for_each(|(&code, byte)| bytes[code] = byte);

        let size = bag.step_count() + bag.len();
        let mut text = Vec::with_capacity(size + STRIDE);
        let (mut starts, mut weights) = (Vec::with_capacity(bag.len()), Vec::new());
        let mut tags = Vec::with_capacity(if with_tags { size } else { 0 });
        let heavy = bag.iter().filter(|branch| branch.weight > 1);
        for branch in heavy.chain(bag.iter().filter(|branch| branch.weight == 1)) {
            cancel.check()?;
            starts.push(text.len() as u32);
            text.push(BORDER);
            text.extend(branch.steps.iter().map(|&code| bytes[usize::from(code as u8)]));
            if branch.weight > 1 {
                weights.resize(text.len(), branch.weight);
            }
            if with_tags {
                tags.resize(text.len(), branch.tag);
            }
        }
        let words = 0..bag.alphabet.div_ceil(64);
        drop(bag);
        let after = match size < SIZE_FOR_THREADS {
            true => words.map(|word| sets_after(&text, word)).collect(),
            false => words.into_par_iter().map(|word| sets_after(&text, word)).collect(),
        };
        text.extend([BORDER; STRIDE]);
        let outer_codes = codes.into_iter().map(|code| outer_codes[code]).collect();
        Ok(Self { text, after, starts, weights, tags, outer_codes, level: Level::new() })
    }

    #[inline(always)]
    fn count_with<S: Simd>(&self, simd: S, frame: &mut Frame<Ends>, floor: u32) {
        let Frame { projection: Ends { positions, after, live }, children } = frame;
        let heavy = positions.iter().take_while(|&&at| (at as usize) < self.weights.len()).count();
        children.clear();
        for (word, ((all_sets, sets), live)) in (0..).zip(self.after.iter().zip(after).zip(live)) {
            if *live == 0 {
                continue;
            }
            let all_sets = &all_sets[..];
            sets.clear();
            sets.extend(positions.iter().map(|&at| all_sets[at as usize]));
            sets.extend([0; ROWS_AT_ONCE - 1]);
            let mut supports = [0; 64];
            for (&at, set) in positions[..heavy].iter().zip(sets.iter()) {
                for place in ones(set & *live) {
                    supports[bit(place) as usize] += self.weights[at as usize];
                }
            }
            let frequent = add_sets(simd, &sets[heavy..], &mut supports, floor);
            *live = 0;
            for place in ones(frequent) {
                *live |= 1 << bit(place);
                children.push(Child { code: word * 64 + place, support: supports[place as usize] });
            }
        }
        if self.after.len() > 1 && children.len() > 1 {
            children.sort_unstable_by_key(|child| self.outer_code(child.code));
        }
    }

    #[inline(always)]
    fn project_with<S: Simd>(&self, simd: S, parent: &Ends, code: Code, into: &mut Ends) {
        let (text, wanted) = (&self.text[..], u64x8::splat(simd, 1 << bit(code)));
        let sets = parent.after[code as usize / 64].chunks(64);
        into.live = parent.live;
        into.positions.clear();
        for (positions, sets) in parent.positions.chunks(64).zip(sets) {
            let mut rows = 0;
            for (index, sets) in sets.chunks_exact(ROWS_AT_ONCE).enumerate() {
                let have_page = (u64x8::from_slice(simd, sets) & wanted).simd_eq(wanted);
                rows |= have_page.to_bitmask() << (ROWS_AT_ONCE * index);
            }
            while rows != 0 {
                let at = positions[rows.trailing_zeros() as usize];
                into.positions.push(next(simd, text, at, code as u8));
                rows &= rows - 1;
            }
        }
    }
}

/// The first position after `at` that holds `byte`. There must be one.
#[inline(always)]
fn next<S: Simd>(simd: S, text: &[u8], at: u32, byte: u8) -> u32 {
    let mut from = at as usize + 1;
    loop {
        let matches =
            u8x64::from_slice(simd, &text[from..from + STRIDE]).simd_eq(byte).to_bitmask();
        if matches != 0 {
            return from as u32 + matches.trailing_zeros();
        }
        from += STRIDE;
    }
}

fn sets_after(text: &[u8], word: usize) -> Vec<u64> {
    let mut singletons = [0; 256];
    for (code, set) in (0..).zip(singletons[word * 64..MAX_PAGES].iter_mut().take(64)) {
        *set = 1 << bit(code);
    }
    let (mut sets, mut later) = (vec![0; text.len()], 0);
    for (set, &byte) in sets.iter_mut().zip(text).rev() {
        *set = later;
        later = select_unpredictable(byte == BORDER, 0, later | singletons[usize::from(byte)]);
    }
    sets
}

/// Adds 1 to a page's support for each of the padded `sets` that has it. Returns a bit for each
/// support that reaches `floor`.
///
/// Every fourth bit goes to a 4-bit counter, so that one addition counts all 64 pages. Those spill
/// into bytes before they can overflow, and the bytes into `supports`.
#[inline(always)]
fn add_sets<S: Simd>(simd: S, sets: &[u64], supports: &mut [u32; 64], floor: u32) -> u64 {
    const NIBBLE_ONES: u64 = 0x1111_1111_1111_1111;
    const LOW_NIBBLES: u64 = 0x0f0f_0f0f_0f0f_0f0f;
    let (zero, shifts) = (u64x4::splat(simd, 0), u64x4::from_slice(simd, &[0, 1, 2, 3]));
    for groups in sets.as_chunks::<ROWS_AT_ONCE>().0.chunks(255 / ROWS_AT_ONCE) {
        let mut bytes = [zero; 2];
        for group in groups {
            let mut nibbles = zero;
            for &set in group {
                nibbles += (u64x4::splat(simd, set) >> shifts) & NIBBLE_ONES;
            }
            bytes[0] += nibbles & LOW_NIBBLES;
            bytes[1] += (nibbles >> 4) & LOW_NIBBLES;
        }
        let mut counts = [0; 64];
        for (counts, bytes) in counts.chunks_exact_mut(32).zip(bytes) {
            bytes.bitcast::<u8x32<S>>().store_slice(counts);
        }
        // Read back from memory, the bytes widen eight at a time.
        for (support, &count) in supports.iter_mut().zip(black_box(&counts)) {
            *support += u32::from(count);
        }
    }
    let mut frequent = 0;
    for (index, supports) in supports.chunks_exact(16).enumerate() {
        frequent |= u32x16::from_slice(simd, supports).simd_ge(floor).to_bitmask() << (16 * index);
    }
    frequent
}

/// The places of the set bits, from the lowest up.
#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(place)
    })
}

impl Space for Bitsets {
    type Projection = Ends;

    fn whole(&self) -> Ends {
        Ends { positions: self.starts.clone(), live: [u64::MAX; MAX_WORDS], ..Ends::default() }
    }

    #[inline]
    fn outer_code(&self, code: Code) -> Code {
        self.outer_codes[code as usize]
    }

    #[inline]
    fn count(&self, frame: &mut Frame<Ends>, floor: u32, _: &mut Tally) {
        dispatch!(self.level, simd => self.count_with(simd, frame, floor));
    }

    #[inline]
    fn project(&self, parent: &Frame<Ends>, child: usize, into: &mut Ends) {
        let code = parent.children[child].code;
        dispatch!(self.level, simd => self.project_with(simd, &parent.projection, code, into));
    }

    fn is_absorbed(&self, parent: &Ends, code: Code, child: &Ends) -> bool {
        let rows = parent.positions.iter().zip(&parent.after[code as usize / 64]);
        let rows = rows.filter(|(_, set)| *set >> bit(code) & 1 == 1).zip(&child.positions);
        share_a_page(rows.map(|((&from, _), &to)| &self.text[from as usize + 1..to as usize]))
    }

    fn reach(&self, projection: &Ends) -> usize {
        let rest = |&at: &u32| memchr::memchr(BORDER, &self.text[at as usize + 1..]);
        projection.positions.iter().filter_map(rest).max().unwrap_or(0)
    }

    fn signature(&self, projection: &Ends) -> u32 {
        projection.positions.iter().fold(0, |sum, &at| sum.wrapping_add(self.tags[at as usize]))
    }
}
