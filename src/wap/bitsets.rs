//! The branches of a WAP-tree with few pages, laid out for vector instructions.
//!
//! A page is a byte, and each position has the set of pages that come after it. To count a
//! projection is to add up those sets, 64 pages at a time, and a first occurrence is a byte search.

use fearless_simd::{Level, dispatch, prelude::*, u8x32, u32x16, u64x4};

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
const STRIDE: usize = 32;

pub struct Bitsets {
    text: Vec<u8>,
    /// For each position, `words` words with the [`bit`] of each page that comes later.
    after: Vec<u64>,
    words: usize,
    /// The border before each branch.
    starts: Vec<u32>,
    /// By position, for the branches that weigh more than 1, which come first.
    weights: Vec<u32>,
    /// By position, if signatures were asked for.
    tags: Vec<u32>,
    outer_codes: Vec<Code>,
    level: Level,
}

/// The position at which a pattern first ends in each branch that has it.
#[derive(Default)]
pub struct Ends {
    positions: Vec<u32>,
    /// For each word that was counted, its value at each of the positions.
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
    pub fn new(
        bag: &Bag,
        outer_codes: Vec<Code>,
        with_tags: bool,
        cancel: &Cancel,
    ) -> Result<Self> {
        let size = bag.step_count() + bag.len();
        let mut text = Vec::with_capacity(size + STRIDE);
        let (mut starts, mut weights) = (Vec::with_capacity(bag.len()), Vec::new());
        let mut tags = Vec::with_capacity(if with_tags { size } else { 0 });
        let heavy = bag.iter().filter(|branch| branch.weight > 1);
        for branch in heavy.chain(bag.iter().filter(|branch| branch.weight == 1)) {
            cancel.check()?;
            starts.push(text.len() as u32);
            text.push(BORDER);
            text.extend(branch.steps.iter().map(|&code| code as u8));
            if branch.weight > 1 {
                weights.resize(text.len(), branch.weight);
            }
            if with_tags {
                tags.resize(text.len(), branch.tag);
            }
        }
        let words = bag.alphabet.div_ceil(64).max(1);
        let after = match words {
            1 => sets_after::<1>(&text, cancel),
            2 => sets_after::<2>(&text, cancel),
            3 => sets_after::<3>(&text, cancel),
            _ => sets_after::<MAX_WORDS>(&text, cancel),
        }?;
        text.extend([BORDER; STRIDE]);
        Ok(Self { text, after, words, starts, weights, tags, outer_codes, level: Level::new() })
    }

    #[inline(always)]
    fn count_with<S: Simd>(&self, simd: S, frame: &mut Frame<Ends>, floor: u32) {
        let Ends { positions, after, live } = &mut frame.projection;
        let heavy = positions.iter().take_while(|&&at| (at as usize) < self.weights.len()).count();
        frame.children.clear();
        for word in 0..self.words {
            if live[word] == 0 {
                continue;
            }
            let sets = &mut after[word];
            sets.clear();
            sets.extend(positions.iter().map(|&at| self.after[at as usize * self.words + word]));
            let mut supports = [0; 64];
            for (&at, set) in positions[..heavy].iter().zip(sets.iter()) {
                for place in ones(set & live[word]) {
                    supports[bit(place) as usize] += self.weights[at as usize];
                }
            }
            add_sets(simd, &sets[heavy..], &mut supports);

            let mut frequent = 0;
            for (index, supports) in supports.chunks_exact(16).enumerate() {
                let is_frequent = u32x16::from_slice(simd, supports).simd_ge(floor);
                frequent |= is_frequent.to_bitmask() << (16 * index);
            }
            live[word] = 0;
            for place in ones(frequent) {
                live[word] |= 1 << bit(place);
                let code = word as Code * 64 + place;
                frame.children.push(Child { code, support: supports[place as usize] });
            }
        }
    }

    #[inline(always)]
    fn project_with<S: Simd>(&self, simd: S, parent: &Ends, code: Code, into: &mut Ends) {
        into.live = parent.live;
        into.positions.resize(parent.positions.len(), 0);
        let (positions, mut count) = (&mut into.positions[..], 0);
        for (&at, set) in parent.positions.iter().zip(&parent.after[code as usize / 64]) {
            positions[count] = at;
            count += (set >> bit(code) & 1) as usize;
        }
        into.positions.truncate(count);
        for at in &mut into.positions {
            *at = self.next(simd, *at, code as u8);
        }
    }

    /// The first position after `at` that holds `byte`. There must be one.
    #[inline(always)]
    fn next<S: Simd>(&self, simd: S, at: u32, byte: u8) -> u32 {
        let mut from = at as usize + 1;
        loop {
            let bytes = u8x32::from_slice(simd, &self.text[from..from + STRIDE]);
            let matches = bytes.simd_eq(byte).to_bitmask();
            if matches != 0 {
                return from as u32 + matches.trailing_zeros();
            }
            from += STRIDE;
        }
    }
}

fn sets_after<const WORDS: usize>(text: &[u8], cancel: &Cancel) -> Result<Vec<u64>> {
    let mut singletons = [[0; WORDS]; 256];
    for (code, set) in (0..).zip(&mut singletons[..MAX_PAGES.min(64 * WORDS)]) {
        set[code as usize / 64] = 1 << bit(code);
    }
    let mut sets = vec![[0; WORDS]; text.len()];
    let mut later = [0; WORDS];
    for (sets, text) in sets.rchunks_mut(1 << 20).zip(text.rchunks(1 << 20)) {
        cancel.check()?;
        for (set, &byte) in sets.iter_mut().zip(text).rev() {
            *set = later;
            let kept = if byte == BORDER { 0 } else { u64::MAX };
            later = std::array::from_fn(|at| later[at] & kept | singletons[byte as usize][at]);
        }
    }
    Ok(sets.into_flattened())
}

/// Adds 1 to a page's support for each set that has it.
///
/// Every fourth bit goes to a 4-bit counter, so that one addition counts all 64 pages. Those spill
/// into bytes before they can overflow, and the bytes into `supports`.
#[inline(always)]
fn add_sets<S: Simd>(simd: S, sets: &[u64], supports: &mut [u32; 64]) {
    const NIBBLE_ONES: u64 = 0x1111_1111_1111_1111;
    const LOW_NIBBLES: u64 = 0x0f0f_0f0f_0f0f_0f0f;
    let (zero, shifts) = (u64x4::splat(simd, 0), u64x4::from_slice(simd, &[0, 1, 2, 3]));
    for sets in sets.chunks(255) {
        let mut bytes = [zero; 2];
        for sets in sets.chunks(15) {
            let mut nibbles = zero;
            for &set in sets {
                nibbles += (u64x4::splat(simd, set) >> shifts) & NIBBLE_ONES;
            }
            bytes[0] += nibbles & LOW_NIBBLES;
            bytes[1] += (nibbles >> 4) & LOW_NIBBLES;
        }
        for (supports, bytes) in supports.chunks_exact_mut(32).zip(bytes) {
            let bytes: u8x32<S> = bytes.bitcast();
            for (support, &byte) in supports.iter_mut().zip(bytes.as_slice()) {
                *support += u32::from(byte);
            }
        }
    }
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
