//! CSV and its kin.
//!
//! A quote opens a cell only at the cell's start, and such a cell may hold newlines. Finding the
//! end of a block needs that same rule, which is why this is not left to a library.

use memchr::{memchr, memrchr};

use super::is_comment;
use crate::error::{Error, Result};
use crate::limits::MAX_COLUMNS;
use crate::read::escapes::Escapes;
use crate::read::names::{normalised, roles_filled};
use crate::read::options::Options;
use crate::read::plan::{Columns, Plan};
use crate::read::scan::{find, find_either, quoted, without_debris};
use crate::read::sifter::Sifter;

/// How far down a header may be, under titles and notes.
const HEADER_ROWS: usize = 40;
const SAMPLE_ROWS: usize = 1000;

#[derive(Clone, Debug)]
pub struct Delimited {
    pub plan: Plan,
    delimiter: u8,
    names: Vec<String>,
}

/// A row that may be a table's header.
pub struct Header {
    /// How many of its names are usual ones, or were given by the caller.
    pub score: usize,
    pub delimiter: u8,
    pub names: Vec<String>,
    pub end: usize,
}

impl Header {
    /// The first of the likeliest rows, and failing that of the widest.
    pub fn find(text: &[u8], delimiters: &[u8], options: &Options) -> Option<Self> {
        let given: Vec<String> = options.columns().map(|name| normalised(name)).collect();
        let mut best: Option<Self> = None;
        for &delimiter in delimiters {
            let (mut rows, mut cells) = (Rows::new(text, delimiter), Vec::new());
            for _ in 0..HEADER_ROWS {
                if !matches!(rows.next(&mut cells), Some(Ok(_))) {
                    break;
                }
                let name = |cell: &&[u8]| {
                    String::from_utf8_lossy(&Escapes::DoubledQuote.undo(cell)).into_owned()
                };
                let names: Vec<String> = cells.iter().map(name).collect();
                let keys: Vec<String> = names.iter().map(|name| normalised(name)).collect();
                let score = roles_filled(&keys)
                    + 2 * given.iter().filter(|&name| keys.contains(name)).count();
                let header = Self { score, delimiter, names, end: rows.at };
                if best.as_ref().is_none_or(|best| header.rank() > best.rank()) {
                    best = Some(header);
                }
            }
        }
        best
    }

    fn rank(&self) -> (bool, usize, usize) {
        let filled = self.names.iter().filter(|name| !name.is_empty()).count();
        (filled > 1, self.score, filled)
    }

    /// The rows under it, as far as they are looked at.
    pub fn sample<'a>(&self, text: &'a [u8]) -> Vec<Vec<&'a [u8]>> {
        let (mut rows, mut cells) = (Rows::new(&text[self.end..], self.delimiter), Vec::new());
        let next = || rows.next(&mut cells)?.ok().map(|_| cells.clone());
        std::iter::from_fn(next).take(SAMPLE_ROWS).collect()
    }
}

impl Delimited {
    pub fn new(header: &Header, text: &[u8], options: &Options) -> Result<Self> {
        let (names, sample) = (header.names.clone(), header.sample(text));
        let columns =
            Columns { names: &names, sample: Some(&sample), escapes: Escapes::DoubledQuote };
        Ok(Self { plan: Plan::new(&columns, options)?, delimiter: header.delimiter, names })
    }

    /// The offset after the last newline that is not within quotes.
    pub fn end_of_rows(&self, text: &[u8]) -> usize {
        let after_last_newline =
            |start: usize, end: usize| memrchr(b'\n', &text[start..end]).map(|at| start + at + 1);
        let (mut end, mut at) = (0, 0);
        while let Some(quote) = if at == 0 { memchr(b'"', text) } else { find(text, at, b'"') } {
            // Between two quoted cells of a row there is only the delimiter.
            if quote != at + 1 || text[at] != self.delimiter {
                end = after_last_newline(at, quote).unwrap_or(end);
            }
            at = quote + 1;
            if self.starts_cell(&text[..quote]) {
                let Some(closing) = closing_quote(text, at) else { return end };
                at = closing + 1;
            }
        }
        after_last_newline(at, text.len()).unwrap_or(end)
    }

    /// Whether what follows this text is at the start of a cell, as [`Rows`] sees it.
    #[inline]
    fn starts_cell(&self, mut before: &[u8]) -> bool {
        while let ([rest @ .., b' '], false) = (before, self.delimiter == b' ') {
            before = rest;
        }
        if before.last() == Some(&self.delimiter) {
            return true;
        }
        while let [rest @ .., 0] | [rest @ .., 0xef, 0xbb, 0xbf] = before {
            before = rest;
        }
        matches!(before, [] | [.., b'\n'])
    }

    pub fn sift(
        &self,
        text: &[u8],
        sifter: &mut Sifter,
        place: &dyn Fn(usize) -> String,
    ) -> Result<()> {
        let (mut rows, mut cells) = (Rows::new(text, self.delimiter), Vec::new());
        let (width, page) = (self.names.len(), self.plan.page);
        let used_width = self.plan.used().last().map_or(0, |column| column + 1);
        while let Some(row) = rows.next(&mut cells) {
            let start = row.map_err(|start| {
                Error::Data("a quote is never closed".into()).prefixed(place(start))
            })?;
            if cells.len() == 1 && is_comment(cells[0]) {
                continue;
            }
            if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
                let row = text[start..rows.at].trim_ascii();
                sifter.unreadable(start, || {
                    format!("{} has more cells than the header", quoted(row))
                });
                continue;
            }
            cells.resize(used_width, b"");
            // Files that were joined end to end repeat their header.
            let is_name = |column: usize| cells[column] == self.names[column].as_bytes();
            if !(is_name(page) && (0..used_width).all(is_name)) {
                sifter.row(&cells, start)?;
            }
        }
        Ok(())
    }
}

struct Rows<'a> {
    text: &'a [u8],
    delimiter: u8,
    at: usize,
}

impl<'a> Rows<'a> {
    fn new(text: &'a [u8], delimiter: u8) -> Self {
        Self { text, delimiter, at: 0 }
    }

    /// Splits the next row that is not empty, and returns its offset: as an error, if a quote in it
    /// is never closed.
    #[inline]
    fn next(&mut self, cells: &mut Vec<&'a [u8]>) -> Option<Result<usize, usize>> {
        while self.at < self.text.len() {
            let start = self.at;
            self.at = self.text.len() - without_debris(&self.text[start..]).len();
            cells.clear();
            loop {
                let Some((cell, end)) = self.cell() else { return Some(Err(start)) };
                if cells.len() < MAX_COLUMNS {
                    cells.push(cell);
                }
                self.at = self.text.len().min(end + 1);
                if self.text.get(end) != Some(&self.delimiter) {
                    break;
                }
            }
            if cells.iter().any(|cell| !cell.is_empty()) {
                return Some(Ok(start));
            }
        }
        None
    }

    /// The next cell, trimmed, and the offset of the delimiter or newline after it.
    #[inline]
    fn cell(&self) -> Option<(&'a [u8], usize)> {
        let (text, mut start) = (self.text, self.at);
        let end_from = |at| find_either(text, at, self.delimiter, b'\n').unwrap_or(text.len());
        while text.get(start) == Some(&b' ') && self.delimiter != b' ' {
            start += 1;
        }
        if text.get(start) != Some(&b'"') {
            let end = end_from(start);
            return Some((text[start..end].trim_ascii_end(), end));
        }
        let closing = closing_quote(text, start + 1)?;
        let end = end_from(closing + 1);
        let is_whole = text[closing + 1..end].trim_ascii().is_empty();
        Some((text[if is_whole { start + 1..closing } else { start..end }].trim_ascii(), end))
    }
}

/// The first quote from `start` on that is not doubled.
#[inline]
fn closing_quote(text: &[u8], mut start: usize) -> Option<usize> {
    loop {
        let quote = find(text, start, b'"')?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        start = quote + 2;
    }
}
