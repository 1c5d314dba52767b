//! Parses blocks on all cores.

use std::io::Read;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::file::LogFile;
use super::lane::Lane;
use super::queue::LOOKAHEAD;
use crate::error::Result;
use crate::read::blocks::{Block, Splitter};
use crate::read::formats::{self, Parsed};
use crate::read::rules::Rules;
use crate::read::sifter::Memo;
use crate::sessions::Time;

/// How much of a file is read for its first time. More is tried while that shows too few clicks.
const PEEKED_BYTES: [u64; 3] = [4 << 10, 32 << 10, 512 << 10];

pub struct Parser {
    pub rules: Arc<Rules>,
    memos: Mutex<Vec<Memo>>,
}

impl Parser {
    pub fn new(rules: Arc<Rules>) -> Self {
        Self { rules, memos: Mutex::default() }
    }

    /// About `wanted` blocks of a file, or whatever a pipe has brought. One is cut while others
    /// are parsed.
    pub fn read(&self, lane: &mut Lane, wanted: usize) -> Result<Vec<(Block, Result<Parsed>)>> {
        let (mut cuts, mut failure) = (if lane.is_pipe() { 1 } else { wanted }, None);
        let cut = || {
            cuts = cuts.checked_sub(1).filter(|_| !lane.is_spent() && failure.is_none())?;
            lane.next_blocks(&self.rules.options).map_err(|error| failure = Some(error)).ok()
        };
        let parse = |block| {
            let parsed = self.parse(&block);
            (block, parsed)
        };
        let mut blocks: Vec<_> =
            std::iter::from_fn(cut).flatten().par_bridge().map(parse).collect();
        blocks.sort_unstable_by_key(|(block, _)| block.offset);
        failure.map_or(Ok(blocks), Err)
    }

    /// The earliest time at a file's start. Any fault is left for the real reading to find.
    pub fn first_time(&self, file: &LogFile) -> Option<Time> {
        let mut earliest = None;
        for length in PEEKED_BYTES {
            let mut splitter = Splitter::new("");
            splitter.fill(file.text_from(0).ok()?.bytes.take(length)).ok()?;
            let mut times = Vec::new();
            for block in splitter.take(&self.rules.options, false).unwrap_or_default() {
                block.layout.plan()?.time?;
                let Parsed::Clicks(batch) = self.parse(&block).ok()? else { return None };
                times.extend(batch.clicks.iter().map(|click| click.time));
                times.extend(batch.other_times.iter().map(|&(_, time)| time));
            }
            earliest = times.iter().min().copied();
            if times.len() > LOOKAHEAD || file.is_plain && file.stamp.size <= length {
                break;
            }
        }
        earliest
    }

    fn parse(&self, block: &Block) -> Result<Parsed> {
        let mut memo = self.memos.lock().pop().unwrap_or_default();
        let parsed = formats::parse(block, &self.rules, &mut memo);
        self.memos.lock().push(memo);
        parsed
    }
}
