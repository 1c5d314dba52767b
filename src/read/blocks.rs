//! Cuts a file's text into blocks of whole rows, which can then be parsed in any order.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr, memrchr};

use super::formats::{self, Layout};
use super::options::Options;
use super::scan::count_newlines;
use crate::error::{Error, Result};
use crate::limits::MAX_LINE_BYTES;

/// Small enough to stay in a core's cache between being read and being parsed.
const BLOCK_BYTES: usize = 512 << 10;

pub struct Block {
    pub layout: Arc<Layout>,
    pub file: Arc<str>,
    pub first_line: u64,
    /// Of its start, in the file's text.
    pub offset: u64,
    buffer: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl Block {
    pub fn text(&self) -> &[u8] {
        &self.buffer[self.range.clone()]
    }

    /// The file and the line of an offset into the text.
    pub fn place(&self, offset: usize) -> String {
        format!("{}, line {}", self.file, self.first_line + count_newlines(&self.text()[..offset]))
    }
}

/// Holds all that must be remembered of one file between its blocks.
pub struct Splitter {
    file: Arc<str>,
    /// `None` until the first rows have shown it.
    layout: Option<Arc<Layout>>,
    /// Text that is in no block yet, the number of its first line, and its offset.
    pending: Vec<u8>,
    line: u64,
    offset: u64,
}

impl Splitter {
    pub fn new(file: &str) -> Self {
        Self { file: file.into(), layout: None, pending: Vec::new(), line: 1, offset: 0 }
    }

    /// For text that starts in the middle of a file, at a row.
    pub fn resumed(file: &str, layout: Arc<Layout>, line: u64, offset: u64) -> Self {
        Self { layout: Some(layout), line, offset, ..Self::new(file) }
    }

    /// The number of the first line that is in no block yet.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn has_half_row(&self) -> bool {
        !self.pending.trim_ascii().is_empty()
    }

    /// Reads about a block's worth. Returns whether the text has ended, for now at least.
    pub fn fill(&mut self, text: impl Read) -> io::Result<bool> {
        // Doubling keeps the search for the end of a very long row linear.
        let room = (MAX_LINE_BYTES + 1).saturating_sub(self.pending.len());
        let wanted = self.pending.len().min(room).max(BLOCK_BYTES);
        self.pending.reserve_exact(wanted);
        Ok(text.take(wanted as u64).read_to_end(&mut self.pending)? < wanted)
    }

    /// The whole rows so far. With `is_last`, a row needs no newline to be whole.
    pub fn take(&mut self, options: &Options, is_last: bool) -> Result<Vec<Block>> {
        self.mend_line_ends();
        let mut start = 0;
        if self.layout.is_none() {
            let lines = &self.pending[..self.end_of_lines(is_last)];
            let found = formats::detect(lines, &self.file, options);
            if let Some((layout, header_end)) = found.map_err(|error| error.prefixed(&self.file))? {
                self.layout = Some(layout.into());
                self.line += count_newlines(&lines[..header_end]);
                start = header_end;
            } else {
                let blank = lines.len() - lines.trim_ascii_start().len();
                self.line += count_newlines(&lines[..blank]);
                self.pending.drain(..blank);
            }
        }
        let end = match self.layout.as_deref() {
            None => 0,
            Some(Layout::Delimited(table)) if !is_last => {
                start + table.end_of_rows(&self.pending[start..])
            }
            Some(_) => self.end_of_lines(is_last),
        };
        let rest = self.pending[end..].to_vec();
        let mut whole = std::mem::replace(&mut self.pending, rest);
        whole.truncate(end);
        let blocks = self.blocks_of(whole.into(), start, options)?;
        self.offset += end as u64;
        if self.pending.len() > MAX_LINE_BYTES {
            let hint = if self.pending.contains(&b'\n') { "; is a quote left open?" } else { "" };
            let why = format!("a row may take at most {} MB{hint}", MAX_LINE_BYTES / 1_000_000);
            return Err(Error::Limit(why).prefixed(self.place()));
        }
        Ok(blocks)
    }

    fn place(&self) -> String {
        format!("{}, line {}", self.file, self.line)
    }

    fn end_of_lines(&self, is_last: bool) -> usize {
        if is_last {
            self.pending.len()
        } else {
            memrchr(b'\n', &self.pending).map_or(0, |at| at + 1)
        }
    }

    /// Spreadsheets on a Mac can end lines with a carriage return alone.
    fn mend_line_ends(&mut self) {
        let is_bare = |at: usize| self.pending.get(at + 1).is_some_and(|&next| next != b'\n');
        let fresh = &self.pending[self.pending.len().saturating_sub(BLOCK_BYTES)..];
        let fresh = fresh.strip_suffix(b"\n").unwrap_or(fresh);
        if memchr(b'\n', fresh).is_none() && memchr(b'\r', &self.pending).is_some_and(is_bare) {
            self.pending.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
    }

    /// One block, or more if the layout changes on the way.
    fn blocks_of(
        &mut self,
        buffer: Arc<Vec<u8>>,
        mut start: usize,
        options: &Options,
    ) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        while let Some(layout) = self.layout.clone().filter(|_| start < buffer.len()) {
            let change = layout.next_change(&buffer[start..]);
            let end = change.map_or(buffer.len(), |offset| start + offset);
            let (file, first_line) = (self.file.clone(), self.line);
            blocks.push(Block {
                layout,
                file,
                first_line,
                offset: self.offset + start as u64,
                buffer: buffer.clone(),
                range: start..end,
            });
            self.line += count_newlines(&buffer[start..end]);
            if change.is_some() {
                let layout = Layout::declared(&buffer[end..], options);
                self.layout = Some(layout.map_err(|error| error.prefixed(self.place()))?.into());
            }
            start = end;
        }
        Ok(blocks)
    }
}
