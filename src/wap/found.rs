//! What a search has found, in the order of the search.

use std::cmp::Reverse;

use super::bag::Code;
use super::rope::Rope;
use crate::prefixes::{NO_PARENT, Prefix};

/// A prefix tree in pre-order. Lengths take the place of parents, so that threads' parts can
/// simply be joined.
#[derive(Default)]
pub struct Found {
    records: Rope<Record>,
    signatures: Rope<u32>,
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

    /// Makes the latest prefix a row.
    #[inline]
    pub fn keep(&mut self) {
        self.records.end().last_mut().expect("a prefix is open").length |= IS_ROW;
    }

    /// Gives the latest row its signature.
    #[inline]
    pub fn sign(&mut self, signature: u32) {
        self.signatures.push(signature);
    }

    /// Ends a prefix that is no row, and forgets it unless it led to one. Tells whether it stays.
    #[inline]
    pub fn close(&mut self, mark: usize) -> bool {
        let led_to_rows = self.records.len() > mark + 1;
        if !led_to_rows {
            self.records.end().pop();
        }
        led_to_rows
    }

    pub fn append(&mut self, later: Found) {
        self.records.append(later.records);
        self.signatures.append(later.signatures);
    }

    pub fn into_listing(self) -> Listing {
        let [mut supports, mut rows] = [(); 2].map(|()| Vec::with_capacity(self.records.len()));
        let (mut prefixes, mut ancestors) =
            (Vec::with_capacity(self.records.len()), vec![NO_PARENT]);
        for record in self.records.into_pieces().flatten() {
            let (id, length) = (prefixes.len() as u32, (record.length & !IS_ROW) as usize);
            if record.length & IS_ROW != 0 {
                rows.push(id);
            }
            ancestors.truncate(length);
            ancestors.push(id);
            prefixes.push(Prefix { parent: ancestors[length - 1], page: record.page });
            supports.push(record.support);
        }
        let mut signatures = Vec::with_capacity(self.signatures.len());
        self.signatures.into_pieces().for_each(|piece| signatures.extend(piece));
        Listing { prefixes, supports, rows, signatures }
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
