//! One input while it is being read: from its text to blocks, and from those to rows.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use super::file::LogFile;
use super::fingerprint::Probe;
use super::ledger::{Place, PlaceId};
use super::pipe::Pipe;
use super::queue::LOOKAHEAD;
use crate::error::{Error, Result};
use crate::pages::{Page, PageId};
use crate::read::account::Account;
use crate::read::blocks::{Block, Splitter};
use crate::read::formats::{self, Layout, Listed, Parsed, name_items};
use crate::read::options::Options;
use crate::read::rules::Rules;
use crate::read::sifter::Memo;
use crate::read::source::{self, Bytes};
use crate::sessions::Sessions;

enum Source {
    File(Bytes<'static>),
    /// With the text that has come while no row was among it.
    Pipe(Pipe, Vec<u8>),
}

pub struct Lane {
    pub name: String,
    pub place: PlaceId,
    /// The position of its file among those that are watched. A pipe has none.
    pub watched: Option<usize>,
    /// Whether a last row with no newline is whole.
    pub takes_last_row: bool,
    has_ended: bool,
    /// Of the rows that this lane has read.
    pub account: Account,
    /// That of the last block that was handed out.
    layout: Option<Arc<Layout>>,
    source: Source,
    splitter: Splitter,
    /// Cut, but not yet handed out.
    ready: Vec<Block>,
    item_names: HashMap<i64, String>,
}

impl Lane {
    fn new(name: String, source: Source, takes_last_row: bool) -> Self {
        Self {
            splitter: Splitter::new(&name),
            name,
            place: 0,
            watched: None,
            takes_last_row,
            has_ended: false,
            account: Account::default(),
            layout: None,
            source,
            ready: Vec::new(),
            item_names: HashMap::new(),
        }
    }

    pub fn of_pipe(pipe: Pipe) -> Self {
        Self::new(pipe.name.clone(), Source::Pipe(pipe, Vec::new()), true)
    }

    pub fn of_file(file: &LogFile, takes_last_row: bool) -> Result<Self> {
        Ok(Self::new(file.name(), Source::File(file.text_from(0)?.bytes), takes_last_row))
    }

    /// Reads up to the file's first row, and tells whether that is a click.
    pub fn first_row(&mut self, options: &Options) -> Result<Option<(Probe, bool)>> {
        let mut searched = 0;
        loop {
            let first = |block: &Block| {
                Some((Probe::of_rows(block).next()?, block.layout.plan().is_some()))
            };
            let found = self.ready[searched..].iter().find_map(first);
            if found.is_some() || self.has_ended {
                return Ok(found);
            }
            searched = self.ready.len();
            self.cut(options)?;
        }
    }

    /// Moves on from the file's start to `place`. The headers are read again, and never stored.
    pub fn resume(&mut self, file: &LogFile, place: &Place, rules: &Rules) -> Result<()> {
        let mut layout = None;
        'headers: while !self.is_spent() {
            for block in self.next_blocks(&rules.options)? {
                if layout.is_some() && block.offset > place.declared {
                    break 'headers;
                }
                if let Layout::Spmf = *block.layout
                    && let Parsed::Sessions(listed) =
                        formats::parse(&block, rules, &mut Memo::default())?
                {
                    self.item_names.extend(listed.item_names);
                }
                layout = Some(block.layout);
            }
        }
        let Some(layout) = layout else { return Ok(()) };
        let (mut offset, mut line) = (place.offset, place.lines + 1);
        let mut text = BufReader::new(file.text_from(offset)?.bytes);
        if place.is_mid_line {
            let rest =
                text.skip_until(b'\n').map_err(|error| source::failure(&self.name, error))?;
            (offset, line) = (offset + rest as u64, line + 1);
        }
        self.splitter = Splitter::resumed(&self.name, layout.clone(), line, offset);
        (self.source, self.layout) = (Source::File(Box::new(text)), Some(layout));
        (self.ready, self.has_ended) = (Vec::new(), false);
        Ok(())
    }

    pub fn is_pipe(&self) -> bool {
        matches!(self.source, Source::Pipe(..))
    }

    /// The clicks that stay in its queue until more are read. A pipe's may be long in coming.
    pub fn reserve(&self) -> usize {
        if self.is_pipe() { 0 } else { LOOKAHEAD }
    }

    pub fn is_spent(&self) -> bool {
        self.has_ended && self.ready.is_empty()
    }

    pub fn has_half_row(&self) -> bool {
        self.splitter.has_half_row()
    }

    pub fn stop(&self) {
        if let Source::Pipe(pipe, _) = &self.source {
            pipe.stop();
        }
    }

    /// There may be none yet, although the text goes on.
    pub fn next_blocks(&mut self, options: &Options) -> Result<Vec<Block>> {
        if self.ready.is_empty() && !self.has_ended {
            self.cut(options)?;
        }
        Ok(std::mem::take(&mut self.ready))
    }

    fn cut(&mut self, options: &Options) -> Result<()> {
        let fill = |splitter: &mut Splitter, text: &mut dyn Read| {
            splitter.fill(text).map_err(|error| source::failure(&self.name, error))
        };
        match &mut self.source {
            Source::File(text) => {
                self.has_ended = fill(&mut self.splitter, text)?;
                self.ready
                    .extend(self.splitter.take(options, self.has_ended && self.takes_last_row)?);
            }
            Source::Pipe(pipe, text) => {
                let before = text.len();
                self.has_ended = pipe.receive(text)?;
                let (mut rest, mut is_drained) =
                    (&text[..], text.len() == before && !self.has_ended);
                while !is_drained {
                    is_drained = fill(&mut self.splitter, &mut rest)?;
                    self.ready.extend(self.splitter.take(options, is_drained && self.has_ended)?);
                }
                // A header alone says too little about its columns, so it is read again later.
                if self.layout.is_none() && self.ready.is_empty() {
                    self.splitter = Splitter::new(&self.name);
                } else {
                    text.clear();
                }
            }
        }
        self.ready.retain(|block| !block.text().is_empty());
        Ok(())
    }

    /// Records that all blocks which were handed out have been taken in.
    pub fn record(&mut self, blocks: &[Block], place: &mut Place) {
        for block in blocks {
            let earlier = self.layout.replace(block.layout.clone());
            if earlier.is_some_and(|layout| !Arc::ptr_eq(&layout, &block.layout)) {
                place.declared = block.offset;
            }
            if !self.is_pipe() {
                place.fingerprint.extend(block);
            }
            place.offset = block.offset + block.text().len() as u64;
            place.is_mid_line = !block.text().ends_with(b"\n");
            place.lines = self.splitter.line() - 1;
        }
    }

    /// The sessions, with the names that an SPMF file has so far given its items.
    pub fn name_items(&mut self, listed: Listed) -> Result<Sessions> {
        if self.item_names.is_empty() && !listed.item_names.is_empty() && self.account.kept > 0 {
            let why = "a stream needs the @ITEM lines before the sequences; use `navmine paths`";
            return Err(Error::Data(why.into()).prefixed(&self.name));
        }
        self.item_names.extend(listed.item_names);
        if self.item_names.is_empty() {
            return Ok(listed.sessions);
        }
        let pages = &listed.sessions.pages;
        let named = |id| match pages.get(id) {
            Page::Int(item) => Some((item, self.item_names.get(&item)?.clone())),
            Page::Text(_) => None,
        };
        name_items(&listed.sessions, (0..pages.len() as PageId).filter_map(named).collect())
    }
}
