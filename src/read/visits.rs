//! From all the clicks of an input, in any order, to its sessions.

use std::ops::Range;

use hashbrown::{HashSet, HashTable};
use rayon::prelude::*;

use super::account::{Account, Reason};
use super::clicks::{Addresses, CLICKS_PER_CHECK, Clicks, Key, Order};
use super::options::Options;
use super::sites::{Tally, intern_final};
use super::times::{Decimal, Evidence};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::limits::MAX_CLICKS;
use crate::pages::{PageId, PageKind, Pages};
use crate::sessions::{Sessions, Span, Time};

const NONE: u32 = u32::MAX;
const CLICKS_PER_CHUNK: usize = 1 << 18;

/// A click in 16 bytes.
#[derive(Clone, Copy)]
struct Stored {
    time: Time,
    /// The number of its key. [`Visits::cut`] makes it that of its session.
    group: u32,
    /// `NONE` once it is found to be a reload.
    page: PageId,
}

#[derive(Default)]
pub struct Visits {
    /// Until the end, all but the latest clicks wait in `chunks`: an array that doubles is held twice.
    clicks: Vec<Stored>,
    chunks: Vec<Vec<Stored>>,
    count: usize,
    ranks: Vec<Decimal>,
    other_times: Vec<(usize, Time)>,
    evidence: Evidence,
    /// Where each input but the last ends in `clicks`.
    input_ends: Vec<usize>,
    pages: Pages,
    groups: Groups,
    /// Set by the first click.
    order: Option<Order>,
    pub addresses: Addresses,
}

impl Visits {
    pub fn add(&mut self, batch: Clicks) -> Result<()> {
        self.evidence.add(&batch.evidence);
        if batch.clicks.is_empty() {
            return Ok(());
        }
        batch.order().join(&mut self.order)?;
        if self.count + batch.clicks.len() > MAX_CLICKS {
            return Err(Error::Limit(format!(
                "a data set holds at most {MAX_CLICKS} clicks; use `navmine stream` or navmine.spark"
            )));
        }
        let start = self.count;
        self.count += batch.clicks.len();
        if self.clicks.len() + batch.clicks.len() > CLICKS_PER_CHUNK {
            let next = Vec::with_capacity(CLICKS_PER_CHUNK.max(batch.clicks.len()));
            self.chunks.push(std::mem::replace(&mut self.clicks, next));
        }
        self.other_times.extend(batch.other_times.iter().map(|&(at, time)| (start + at, time)));
        self.ranks.extend(batch.ranks);
        self.addresses.add(batch.addresses);
        let mut ids = vec![NONE; batch.pages.len()];
        batch.clicks.iter().for_each(|click| ids[click.page as usize] = 0);
        // One table at a time, so that the processor overlaps the waits for memory.
        for (page, id) in (0..).zip(&mut ids).filter(|(_, id)| **id != NONE) {
            *id = self.pages.intern_from(&batch.pages, page)?;
        }
        self.clicks.extend(batch.clicks.iter().map(|click| Stored {
            time: click.time,
            group: self.groups.number(click.key(), click.visitor),
            page: ids[click.page as usize],
        }));
        Ok(())
    }

    pub fn end_input(&mut self) {
        self.input_ends.push(self.count);
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// `None` if there were only session ids.
    pub fn visitors(&self) -> Option<usize> {
        Some(self.groups.visitors()).filter(|&count| count > 0 || self.is_empty())
    }

    /// Sessions come in the order of their first clicks.
    pub fn finish(
        mut self,
        options: &Options,
        account: &mut Account,
        cancel: &Cancel,
    ) -> Result<Sessions> {
        let is_session = std::mem::take(&mut self.groups).is_session;
        if !self.chunks.is_empty() {
            let latest = std::mem::replace(&mut self.clicks, Vec::with_capacity(self.count));
            self.chunks.drain(..).chain([latest]).for_each(|chunk| self.clicks.extend(chunk));
        }
        let use_other = self.evidence.favours_other()?;
        for (at, time) in std::mem::take(&mut self.other_times).into_iter().filter(|_| use_other) {
            self.clicks[at].time = time;
        }
        self.sort();
        let pages = self.name_pages(options)?;
        let lengths = self.cut(&is_session, options, account, cancel)?;
        Ok(self.gather(pages, lengths))
    }

    fn sort(&mut self) {
        if !self.ranks.is_empty() {
            let ranks = std::mem::take(&mut self.ranks);
            let mut order: Vec<u32> = (0..ranks.len() as u32).collect();
            order.sort_by_key(|&at| ranks[at as usize]);
            self.clicks = order.into_iter().map(|at| self.clicks[at as usize]).collect();
            return;
        }
        // Equal times keep their order, so rotated logs are first put in theirs.
        let starts = std::iter::once(0).chain(self.input_ends.iter().copied());
        let mut inputs: Vec<Range<usize>> =
            starts.zip(&self.input_ends).map(|(a, &b)| a..b).collect();
        inputs.retain(|input| !input.is_empty());
        inputs.sort_by_cached_key(|input| {
            let times = || self.clicks[input.clone()].iter().map(|click| click.time);
            (times().min(), times().max())
        });
        if !inputs.is_sorted_by_key(|input| input.start) {
            let parts: Vec<&[Stored]> =
                inputs.into_iter().map(|input| &self.clicks[input]).collect();
            self.clicks = parts.concat();
        }
        if !self.clicks.is_sorted_by_key(|click| click.time) {
            self.clicks.par_sort_by_key(|click| click.time);
        }
    }

    /// Gives the pages their final names, numbered in the order of their first clicks.
    fn name_pages(&mut self, options: &Options) -> Result<Pages> {
        let sited = std::mem::take(&mut self.pages);
        let kind = sited.kind().unwrap_or(PageKind::Text);
        let keep_host = options.keep_host.unwrap_or_else(|| {
            Tally::of(&sited, self.clicks.iter().map(|click| click.page)).needs_hosts()
        });
        let (mut pages, mut ids) = (Pages::with_capacity(sited.len()), vec![NONE; sited.len()]);
        for click in &mut self.clicks {
            let id = &mut ids[click.page as usize];
            if *id == NONE {
                *id = intern_final(&mut pages, kind, sited.key(click.page), keep_host)?;
            }
            click.page = *id;
        }
        Ok(pages)
    }

    /// Gives each click its session, marks reloads, and returns the lengths of the sessions.
    fn cut(
        &mut self,
        is_session: &[bool],
        options: &Options,
        account: &mut Account,
        cancel: &Cancel,
    ) -> Result<Vec<u32>> {
        let mut lengths = Vec::new();
        // For each key, the position and the page of its last click.
        let mut last = vec![(NONE, NONE); is_session.len()];
        for at in 0..self.clicks.len() {
            if at % CLICKS_PER_CHECK == 0 {
                cancel.check()?;
            }
            let Stored { time, group, page } = self.clicks[at];
            let (last_at, last_page) =
                std::mem::replace(&mut last[group as usize], (at as u32, page));
            let is_timed = !is_session[group as usize] || options.timeout.is_some();
            let earlier = self.clicks.get(last_at as usize).filter(|earlier| {
                !is_timed || time.saturating_sub(earlier.time) <= options.longest_gap()
            });
            let session = earlier.map_or(lengths.len() as u32, |earlier| earlier.group);
            if earlier.is_none() {
                lengths.push(1);
            } else if page == last_page && !options.keep_reloads {
                self.clicks[at].page = NONE;
                account.retract(Reason::Reload);
            } else {
                lengths[session as usize] += 1;
            }
            self.clicks[at].group = session;
        }
        Ok(lengths)
    }

    fn gather(self, pages: Pages, lengths: Vec<u32>) -> Sessions {
        // Each offset starts at the end of its session, and is moved back as that is filled.
        let mut offsets = lengths;
        let mut total = 0;
        for offset in &mut offsets {
            total += *offset;
            *offset = total;
        }
        let has_times = self.order.is_some_and(|order| order.has_times);
        let empty = Span { start: Time::MAX, end: Time::MIN };
        let mut spans = vec![empty; if has_times { offsets.len() } else { 0 }];
        let mut clicks = vec![0; total as usize];
        for &Stored { time, group, page } in self.clicks.iter().rev() {
            if let Some(span) = spans.get_mut(group as usize) {
                *span = Span { start: span.start.min(time), end: span.end.max(time) };
            }
            if page != NONE {
                offsets[group as usize] -= 1;
                clicks[offsets[group as usize] as usize] = page;
            }
        }
        offsets.push(total);
        Sessions::from_parts(pages, clicks, offsets, spans)
    }
}

/// Numbers the keys of visitors and of sessions that the input names.
#[derive(Default)]
struct Groups {
    keys: Vec<Key>,
    /// Keys are hashes already.
    index: HashTable<u32>,
    is_session: Vec<bool>,
    visitors_of_sessions: HashSet<Key>,
}

impl Groups {
    #[inline]
    fn number(&mut self, key: Key, visitor: Key) -> u32 {
        if let Some(&number) = self.index.find(key, |&number| self.keys[number as usize] == key) {
            return number;
        }
        let number = self.keys.len() as u32;
        self.keys.push(key);
        self.is_session.push(key != visitor);
        if key != visitor && visitor != 0 {
            self.visitors_of_sessions.insert(visitor);
        }
        self.index.insert_unique(key, number, |&number| self.keys[number as usize]);
        number
    }

    fn visitors(&self) -> usize {
        let alone =
            self.keys.iter().zip(&self.is_session).filter(|&(key, &is_session)| {
                !is_session && !self.visitors_of_sessions.contains(key)
            });
        alone.count() + self.visitors_of_sessions.len()
    }
}
