//! What a search has found, in the order of the search.

use std::cmp::Reverse;

use super::bag::Code;
use crate::prefixes::{NO_PARENT, Prefix};

/// A prefix tree in pre-order. Lengths take the place of parents, so that threads' parts can
/// simply be joined.
#[derive(Default)]
pub struct Found {
    records: Vec<Record>,
    signatures: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Record {
    /// With [`IS_ROW`].
    length: u32,
    page: Code,
    support: u32,
}

const IS_ROW: u32 = 1 << 31;

/// Rows in page order, and the prefixes that they need.
pub struct Listing {
    pub prefixes: Vec<Prefix>,
    /// One for each prefix.
    pub supports: Vec<u32>,
    pub rows: Vec<u32>,
    /// One for each row, or none at all.
    pub signatures: Vec<u32>,
}

impl Found {
    /// Starts a prefix. Those that go on from it follow, until it is closed.
    #[inline]
    pub fn open(&mut self, length: usize, page: Code, support: u32) -> usize {
        self.records.push(Record { length: length as u32, page, support });
        self.records.len() - 1
    }

    /// Makes an open prefix a row.
    #[inline]
    pub fn keep(&mut self, mark: usize) {
        self.records[mark].length |= IS_ROW;
    }

    /// Gives the latest row its signature.
    #[inline]
    pub fn sign(&mut self, signature: u32) {
        self.signatures.push(signature);
    }

    /// Forgets the prefix if it is no row and led to none. Tells whether it stays without being one.
    #[inline]
    pub fn close(&mut self, mark: usize) -> bool {
        let is_row = self.records[mark].length & IS_ROW != 0;
        let led_to_rows = self.records.len() > mark + 1;
        if !is_row && !led_to_rows {
            self.records.pop();
        }
        !is_row && led_to_rows
    }

    pub fn append(&mut self, later: Found) {
        self.records.extend(later.records);
        self.signatures.extend(later.signatures);
    }

    pub fn into_listing(self) -> Listing {
        let mut rows = Vec::with_capacity(self.records.len());
        let mut ancestors = vec![NO_PARENT];
        let link = |(id, record): (u32, &Record)| {
            if record.length & IS_ROW != 0 {
                rows.push(id);
            }
            let length = (record.length & !IS_ROW) as usize;
            ancestors.truncate(length);
            ancestors.push(id);
            Prefix { parent: ancestors[length - 1], page: record.page }
        };
        let prefixes = (0..self.records.len() as u32).zip(&self.records).map(link).collect();
        let supports = self.records.into_iter().map(|record| record.support).collect();
        Listing { prefixes, supports, rows, signatures: self.signatures }
    }
}

impl Listing {
    /// The rows by falling support. The sort is stable, so equal ones stay in page order.
    pub fn ranked_rows(&self) -> Vec<u32> {
        let support = |&row: &u32| self.supports[row as usize] as usize;
        let highest = self.rows.iter().map(support).max().unwrap_or(0);
        let mut ranked = self.rows.clone();
        if highest > 16 * self.rows.len() {
            ranked.sort_by_key(|row| Reverse(support(row)));
            return ranked;
        }
        let mut places = vec![0_u32; highest + 1];
        self.rows.iter().for_each(|row| places[support(row)] += 1);
        places.iter_mut().rfold(0, |start, count| start + std::mem::replace(count, start));
        for row in &self.rows {
            let place = &mut places[support(row)];
            ranked[*place as usize] = *row;
            *place += 1;
        }
        ranked
    }
}
