//! Knows a file's text again from hashes of parts of it, and holds none of the text.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::file::LogFile;
use crate::error::Result;
use crate::read::blocks::Block;
use crate::read::formats::Layout;
use crate::read::scan::lines;

/// Each of this many first rows has a probe, so that even short files are told apart exactly.
const FIRST_ROWS: usize = 64;
/// After those, each probe ends this fraction further on than the one before.
const SPACING: u64 = 4;
const PROBE_BYTES: u64 = 4096;

/// The hash of a span of text.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    start: u64,
    end: u64,
    hash: u64,
}

/// Probes in ascending order.
#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprint {
    probes: Vec<Probe>,
    /// Covers the newest text, where that is past the others.
    tail: Option<Probe>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Different,
    /// The file ends early, and agrees as far as it goes.
    Shorter,
    /// The file holds all that was read, and perhaps more.
    Continues,
}

impl Probe {
    /// The span of a block that ends at `end`, and starts no earlier than `start`.
    fn within(block: &Block, start: u64, end: u64) -> Self {
        let start = start.max(block.offset).max(end.saturating_sub(PROBE_BYTES));
        let range = (start - block.offset) as usize..(end - block.offset) as usize;
        Self { start, end, hash: hash(&block.text()[range]) }
    }

    /// One for each row. Headers have none, since they are the same in many files.
    pub fn of_rows(block: &Block) -> impl Iterator<Item = Self> {
        let notes: &[u8] = match *block.layout {
            Layout::W3c(_) => b"#",
            Layout::Spmf => b"#%@",
            _ => b"",
        };
        let rows = lines(block.text()).filter(|(_, line)| !notes.contains(&line[0]));
        rows.map(|(at, line)| {
            let start = block.offset + at as u64;
            Self::within(block, start, start + line.len() as u64)
        })
    }
}

impl Fingerprint {
    pub fn first_row(&self) -> Option<Probe> {
        self.probes.first().copied()
    }

    /// Takes in the next block of the text.
    pub fn extend(&mut self, block: &Block) {
        self.probes
            .extend(Probe::of_rows(block).take(FIRST_ROWS.saturating_sub(self.probes.len())));
        let end = block.offset + block.text().len() as u64;
        let mut last = self.probes.last().map_or(0, |probe| probe.end);
        while self.probes.len() >= FIRST_ROWS {
            let next = (last + last / SPACING).max(last + 1).max(block.offset + 1);
            if next > end {
                break;
            }
            self.probes.push(Probe::within(block, last, next));
            last = next;
        }
        self.tail = (last < end).then(|| Probe::within(block, last, end));
    }

    pub fn compare(&self, file: &LogFile) -> Result<Likeness> {
        let mut text = file.text_from(0)?;
        for probe in self.probes.iter().chain(&self.tail) {
            let span = text.span(probe.start, probe.end)?;
            if probe.start + (span.len() as u64) < probe.end {
                return Ok(Likeness::Shorter);
            }
            if hash(&span) != probe.hash {
                return Ok(Likeness::Different);
            }
        }
        Ok(Likeness::Continues)
    }
}

/// The splitter may have turned carriage returns into newlines.
fn hash(text: &[u8]) -> u64 {
    xxh3_64(&text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect::<Vec<_>>())
}
