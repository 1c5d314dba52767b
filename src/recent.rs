//! A cache in front of the table of pages. Turning names into ids is most of the time that small
//! jobs take, and most names are short enough to compare in two registers.

use crate::pages::PageId;

/// A page of up to 16 bytes, or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShortKey {
    words: [u64; 2],
    /// 0 in an empty slot.
    length: u32,
}

impl ShortKey {
    #[inline]
    pub fn of_int(number: i64) -> Self {
        Self { words: [number as u64, 0], length: u32::MAX }
    }

    /// The loads overlap so that every byte is covered without a branch on each length.
    #[inline]
    pub fn of_text(name: &[u8]) -> Option<Self> {
        let length = name.len();
        let quad = |at: usize| name[at..].first_chunk().map_or(0, |quad| u32::from_le_bytes(*quad));
        let pair = |low, high| u64::from(quad(low)) | u64::from(quad(high)) << 32;
        let words = match length {
            1..4 => {
                [u32::from_le_bytes([name[0], name[length / 2], name[length - 1], 0]).into(), 0]
            }
            4..=16 => {
                let inset = length / 8 * 4;
                [pair(0, inset), pair(length - 4, length - 4 - inset)]
            }
            _ => return None,
        };
        Some(Self { words, length: length as u32 })
    }

    #[inline]
    fn hash(&self) -> usize {
        // Multiplying by the golden ratio spreads consecutive numbers evenly.
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        let folded = self.words[0] ^ self.words[1].wrapping_mul(GOLDEN).rotate_left(29);
        (folded.wrapping_mul(GOLDEN) >> (u64::BITS - MAX_BITS)) as usize
    }
}

const MAX_BITS: u32 = 16;

/// One slot for each hash: a page that collides just takes the slot over.
#[derive(Clone, Debug, Default)]
pub struct Recent {
    slots: Vec<Slot>,
    shift: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    words: [u64; 2],
    length: u32,
    id: PageId,
}

impl Recent {
    #[inline]
    pub fn get(&self, key: ShortKey) -> Option<PageId> {
        let slot = self.slots.get(key.hash() >> self.shift)?;
        let [first, second] = [0, 1].map(|word| slot.words[word] ^ key.words[word]);
        (first | second | u64::from(slot.length ^ key.length) == 0).then_some(slot.id)
    }

    /// Grows with `page_count`, so that a few pages cost next to nothing.
    pub fn put(&mut self, key: ShortKey, id: PageId, page_count: usize) {
        if self.slots.len() < (4 * page_count).min(1 << MAX_BITS) {
            let bits = (16 * page_count).ilog2().clamp(8, MAX_BITS);
            *self = Self { slots: vec![Slot::default(); 1 << bits], shift: MAX_BITS - bits };
        }
        self.slots[key.hash() >> self.shift] = Slot { words: key.words, length: key.length, id };
    }
}
