//! From clicks to sessions as they come, in bounded memory.
//!
//! A click waits until the clock has passed it by `lateness`. Clicks leave that queue in order of
//! time, and so join their sessions just as they would in [`super::visits`].

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use hashlink::LinkedHashMap;
use hashlink::linked_hash_map::Entry;
use serde::{Deserialize, Serialize};

use super::account::{Account, Reason};
use super::clicks::{Addresses, CLICKS_PER_CHECK, Clicks, Key};
use super::clock::Clock;
use super::options::Options;
use super::sites::{Tally, intern_final};
use super::times::Evidence;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::pages::PageKind;
use crate::sessions::{Sessions, Span, Time};

/// Page views by which a stream decides whether pages keep their hosts.
pub const VIEWS_TO_DECIDE: u64 = 10_000;
/// With fewer sessions open and clicks waiting than this, long pauses are to be expected.
const QUIET: usize = 64;
/// Bytes, rounded up for the slack of containers and of the allocator.
const WAITING_BYTES: usize = 2 * size_of::<Waiting>() + 32;
const OPEN_BYTES: usize = size_of::<Open>() + 104;
/// Holds a short session without growing, and fits within the slack of `OPEN_BYTES`.
const FIRST_PAGES_BYTES: usize = 48;

/// Its state holds visitors only as hashes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sessionizer {
    timeout: Time,
    keep_reloads: bool,
    keep_host: Option<bool>,
    memory: usize,

    clock: Clock,
    /// Clicks that came in order, and those that did not.
    in_order: VecDeque<Waiting>,
    out_of_order: BinaryHeap<Reverse<Waiting>>,
    /// The longest idle comes first.
    open: LinkedHashMap<Key, Open>,
    waiting_bytes: usize,
    open_bytes: usize,

    kind: Option<PageKind>,
    tally: Tally,
    evidence: Evidence,
    pub addresses: Addresses,
    pub account: Account,
    /// Sessions that were ended early to stay within the memory.
    pub evicted: u64,
}

/// Sorts by time, and then by arrival.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Waiting {
    time: Time,
    arrival: u64,
    key: Key,
    page: Arc<[u8]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Open {
    start: Time,
    end: Time,
    arrival: u64,
    /// Each page's length in four bytes, and its sited name. Nothing is shared between sessions, so
    /// a name is gone when the last session that has it ends.
    pages: Vec<u8>,
    last_page: usize,
}

impl Open {
    fn bytes(&self) -> usize {
        OPEN_BYTES + 2 * self.pages.len()
    }

    fn pages(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.pages[..];
        std::iter::from_fn(move || {
            let (length, after) = rest.split_first_chunk()?;
            let page;
            (page, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            Some(page)
        })
    }
}

impl Sessionizer {
    pub fn new(options: &Options, lateness: Time, memory: usize) -> Self {
        Self {
            timeout: options.longest_gap(),
            keep_reloads: options.keep_reloads,
            keep_host: options.keep_host,
            memory,
            clock: Clock::new(lateness, options.longest_gap()),
            in_order: VecDeque::new(),
            out_of_order: BinaryHeap::new(),
            open: LinkedHashMap::new(),
            waiting_bytes: 0,
            open_bytes: 0,
            kind: None,
            tally: Tally::default(),
            evidence: Evidence::default(),
            addresses: Addresses::None,
            account: Account::default(),
            evicted: 0,
        }
    }

    /// Sessions that have not ended. A visitor whose clicks all still wait has one too.
    pub fn open_sessions(&self) -> usize {
        let waiting = self.in_order.iter().chain(self.out_of_order.iter().map(|click| &click.0));
        let unopened = waiting.map(|click| click.key).filter(|key| !self.open.contains_key(key));
        self.open.len() + unopened.collect::<hashbrown::HashSet<Key>>().len()
    }

    /// Takes clicks, and returns the sessions that have ended. After an error nothing has changed.
    pub fn push(&mut self, batch: Clicks) -> Result<Sessions> {
        self.take(batch, &Cancel::default())
    }

    /// As [`Self::push`], but on a copy of the state, so that a cancel changes nothing either.
    pub fn push_cancellable(&mut self, batch: Clicks, cancel: &Cancel) -> Result<Sessions> {
        let mut copy = self.clone();
        let ended = copy.take(batch, cancel)?;
        cancel.check()?;
        *self = copy;
        Ok(ended)
    }

    fn take(&mut self, mut batch: Clicks, cancel: &Cancel) -> Result<Sessions> {
        self.admit(&mut batch)?;
        let names: Vec<Arc<[u8]>> =
            (0..).take(batch.pages.len()).map(|page| batch.pages.key(page).into()).collect();
        let first_arrival = self.account.rows;
        self.account.add(&batch.account);
        self.addresses.add(batch.addresses);
        let mut ended = Vec::new();
        for (arrival, click) in (first_arrival..).zip(&batch.clicks) {
            if arrival.is_multiple_of(CLICKS_PER_CHECK as u64) {
                cancel.check()?;
            }
            let is_quiet = self.open.len() + self.in_order.len() + self.out_of_order.len() < QUIET;
            if !self.clock.observe(click.time, is_quiet) {
                self.account.retract(Reason::Late);
                continue;
            }
            let page = names[click.page as usize].clone();
            self.enqueue(Waiting { time: click.time, arrival, key: click.key(), page });
            self.catch_up(self.clock.horizon(), &mut ended);
            self.make_room(&mut ended);
        }
        self.sessions_of(ended, cancel)
    }

    /// Ends all sessions. Clicks may then start again from any time.
    pub fn flush(&mut self) -> Result<Sessions> {
        let mut ended = Vec::new();
        self.catch_up(Time::MAX, &mut ended);
        while self.end_longest_idle(&mut ended) {}
        self.clock.reset();
        ended.sort_unstable_by_key(|session| (session.start, session.arrival));
        self.sessions_of(ended, &Cancel::default())
    }

    /// Checks a batch, settles its doubtful times, and counts its views by site.
    fn admit(&mut self, batch: &mut Clicks) -> Result<()> {
        if !batch.has_times && !batch.clicks.is_empty() || !batch.ranks.is_empty() {
            return Err(Error::Data(
                "a stream is ordered by time; name that column with time=".into(),
            ));
        }
        let mut evidence = self.evidence.clone();
        evidence.add(&batch.evidence);
        batch.settle_times(&evidence)?;
        batch.pages.kind().map(|kind| kind.join(&mut self.kind)).transpose()?;
        self.evidence = evidence;
        if let (None, Some(kind)) = (self.keep_host, self.kind) {
            for click in batch.clicks.iter().take((VIEWS_TO_DECIDE - self.tally.total) as usize) {
                self.tally.add(kind, batch.pages.key(click.page), 1);
            }
            if self.tally.total == VIEWS_TO_DECIDE {
                self.keep_host = Some(std::mem::take(&mut self.tally).needs_hosts());
            }
        }
        Ok(())
    }

    #[inline]
    fn enqueue(&mut self, click: Waiting) {
        self.waiting_bytes += WAITING_BYTES + click.page.len();
        // A click from the far future would send all after it the slow way.
        let is_ahead = click.time > self.clock.now();
        if is_ahead || self.in_order.back().is_some_and(|last| last.time > click.time) {
            self.out_of_order.push(Reverse(click));
        } else {
            self.in_order.push_back(click);
        }
    }

    /// The earliest waiting click, unless it is after `horizon`.
    #[inline]
    fn dequeue(&mut self, horizon: Time) -> Option<Waiting> {
        let click = match (self.in_order.front(), self.out_of_order.peek()) {
            (first, Some(Reverse(other))) if first.is_none_or(|first| other < first) => {
                (other.time <= horizon).then(|| self.out_of_order.pop())??.0
            }
            _ => self.in_order.pop_front_if(|first| first.time <= horizon)?,
        };
        self.waiting_bytes -= WAITING_BYTES + click.page.len();
        Some(click)
    }

    #[inline]
    fn catch_up(&mut self, horizon: Time, ended: &mut Vec<Open>) {
        while let Some(click) = self.dequeue(horizon) {
            self.join(click, ended);
        }
        let timeout = self.timeout;
        while self.open.front().is_some_and(|(_, idle)| horizon.saturating_sub(idle.end) > timeout)
        {
            self.end_longest_idle(ended);
        }
    }

    fn make_room(&mut self, ended: &mut Vec<Open>) {
        while self.waiting_bytes + self.open_bytes > self.memory {
            if self.waiting_bytes <= self.memory / 2 && self.end_longest_idle(ended) {
                self.evicted += 1;
            } else if let Some(click) = self.dequeue(Time::MAX) {
                self.join(click, ended);
            } else {
                return;
            }
        }
    }

    #[inline]
    fn join(&mut self, click: Waiting, ended: &mut Vec<Open>) {
        let Waiting { time, arrival, key, page } = click;
        let new = || Open {
            start: time,
            end: time,
            arrival,
            pages: Vec::with_capacity(FIRST_PAGES_BYTES),
            last_page: 0,
        };
        let session = match self.open.entry(key) {
            Entry::Vacant(entry) => entry.insert(new()),
            Entry::Occupied(mut entry) => {
                entry.to_back();
                let session = entry.into_mut();
                self.open_bytes -= session.bytes();
                if time.abs_diff(session.end) > self.timeout.unsigned_abs() {
                    ended.push(std::mem::replace(session, new()));
                }
                session
            }
        };
        (session.start, session.end) = (session.start.min(time), session.end.max(time));
        let last_page = session.pages.get(session.last_page..).filter(|_| session.last_page > 0);
        if last_page == Some(&page) && !self.keep_reloads {
            self.account.retract(Reason::Reload);
        } else {
            session.pages.extend((page.len() as u32).to_le_bytes());
            session.last_page = session.pages.len();
            session.pages.extend_from_slice(&page);
        }
        self.open_bytes += session.bytes();
    }

    fn end_longest_idle(&mut self, ended: &mut Vec<Open>) -> bool {
        let Some((_, session)) = self.open.pop_front() else { return false };
        self.open_bytes -= session.bytes();
        ended.push(session);
        true
    }

    fn sessions_of(&mut self, ended: Vec<Open>, cancel: &Cancel) -> Result<Sessions> {
        // The first name that is handed out binds all the later ones.
        if self.keep_host.is_none() && self.tally.has_sites() && !ended.is_empty() {
            self.keep_host = Some(std::mem::take(&mut self.tally).needs_hosts());
        }
        let (kind, keep_host) = (self.kind.unwrap_or(PageKind::Text), self.keep_host == Some(true));
        let mut sessions = Sessions::default();
        for session in ended {
            cancel.check()?;
            let mut last = None;
            for name in session.pages() {
                let page = intern_final(&mut sessions.pages, kind, name, keep_host)?;
                // Without their hosts, two pages may turn out to be one.
                if last.replace(page) == Some(page) && !self.keep_reloads {
                    self.account.retract(Reason::Reload);
                } else {
                    sessions.push_click(page);
                }
            }
            sessions.end_session(Some(Span { start: session.start, end: session.end }))?;
        }
        Ok(sessions)
    }
}
