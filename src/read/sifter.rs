//! From rows to clicks: the one road that every log, table, frame and stream takes.

use std::borrow::Cow;

use hashbrown::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::account::{Reason, Unreadable};
use super::clicks::{Addresses, Click, Clicks, Key};
use super::plan::{Mark, Plan};
use super::rules::{Rules, Url, client_address, is_machine_query, is_probe};
use super::scan::{quoted, spell_stray_bytes, split_once};
use super::sites::spell_sited;
use super::times::{Decimal, Reading, TimeParser};
use crate::error::{Error, Result};
use crate::pages::{PageId, PageKind, Pages};

const REMEMBERED_AGENTS: usize = 50_000;

/// What one sifter leaves to the next. Keep one for as long as you can.
#[derive(Default)]
pub struct Memo {
    /// By the hash of their cells.
    agents: HashMap<u64, Agent>,
    /// The URLs that it met, so that the next one's tables need not grow.
    pages: usize,
}

#[derive(Clone, Copy, Default)]
struct Agent {
    /// Zero if the request named none.
    key: Key,
    is_bot: bool,
}

#[derive(Clone, Copy)]
struct KnownPage {
    id: PageId,
    is_probe: bool,
}

/// Why a row gives no click. Boxed where it is rare, so that the usual ways stay light.
enum Fault {
    Dropped(Reason),
    Unreadable(Box<dyn FnOnce() -> String>),
    Fatal(Box<Error>),
}

impl From<Reason> for Fault {
    fn from(reason: Reason) -> Self {
        Self::Dropped(reason)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Fatal(error.into())
    }
}

pub struct Sifter<'a> {
    rules: &'a Rules,
    plan: &'a Plan,
    memo: &'a mut Memo,
    /// Names a row for a message, given the position that it came with.
    place: &'a dyn Fn(usize) -> String,
    times: TimeParser,
    date_and_time: Vec<u8>,
    sited: String,
    /// By the hash of a URL, so that the rules run once for each.
    pages: HashMap<u64, Result<KnownPage, Reason>>,
    out: Clicks,
}

impl<'a> Sifter<'a> {
    pub fn new(
        rules: &'a Rules,
        plan: &'a Plan,
        memo: &'a mut Memo,
        place: &'a dyn Fn(usize) -> String,
    ) -> Self {
        let pages = memo.pages;
        Self {
            rules,
            plan,
            memo,
            place,
            times: TimeParser::default(),
            date_and_time: Vec::new(),
            sited: String::new(),
            pages: HashMap::with_capacity(pages),
            out: Clicks {
                pages: Pages::with_capacity(pages),
                has_times: plan.time.is_some(),
                ..Clicks::default()
            },
        }
    }

    /// Takes a row that has a cell, still escaped, for each of the plan's columns.
    #[inline]
    pub fn row(&mut self, cells: &[&[u8]], position: usize) -> Result<()> {
        match self.click(cells) {
            Ok(()) => self.out.account.keep(),
            Err(Fault::Dropped(reason)) => self.out.account.reject(reason),
            Err(Fault::Unreadable(why)) => self.unreadable(position, why),
            Err(Fault::Fatal(error)) => return Err(error.prefixed((self.place)(position))),
        }
        Ok(())
    }

    pub fn unreadable(&mut self, position: usize, why: impl FnOnce() -> String) {
        let place = self.place;
        self.out.account.reject_unreadable(|| Unreadable { place: place(position), why: why() });
    }

    pub fn finish(self) -> Clicks {
        self.memo.pages = self.pages.len();
        Clicks { evidence: self.times.evidence, ..self.out }
    }

    fn click(&mut self, cells: &[&[u8]]) -> Result<(), Fault> {
        let plan = self.plan;
        // Even a row that is then dropped may show how the column's dates are to be read.
        let time = self.time(cells)?;
        let target = self.target(cells)?;
        let page = self.page(target, cells)?;
        let agent = plan.agent.map_or(Ok(Agent::default()), |column| self.agent(cells[column]))?;
        if plan.is_log && agent.is_bot {
            return Err(Reason::Bot.into());
        }
        if page.is_probe && agent.key == 0 {
            return Err(Reason::Asset.into());
        }
        let (visitor, addresses) = self.visitor(cells, agent)?;
        let session = plan.session.map_or(Ok(0), |column| self.id(cells[column], visitor))?;
        if visitor == 0 && session == 0 {
            return Err(Reason::NoVisitor.into());
        }
        let Reading { time, other } = time.ok_or(Reason::NoTime)?;
        if let Some(column) = plan.order {
            let rank = self.rank(cells[column])?;
            self.out.ranks.push(rank);
        }
        self.out.other_times.extend(other.map(|time| (self.out.clicks.len(), time)));
        self.out.addresses.add(addresses);
        self.out.clicks.push(Click { visitor, session, time, page: page.id });
        Ok(())
    }

    /// `None` if the cell is empty.
    #[inline]
    fn time(&mut self, cells: &[&[u8]]) -> Result<Option<Reading>, Fault> {
        let Some(column) = self.plan.time else { return Ok(Some(0.into())) };
        let mut text = cells[column];
        if let Some(date) = self.plan.date {
            if cells[date].is_empty() || text.is_empty() {
                return Ok(None);
            }
            self.date_and_time.clear();
            for part in [cells[date], b" ", text] {
                self.date_and_time.extend_from_slice(part);
            }
            text = &self.date_and_time;
        }
        let format = self.plan.time_format.as_deref();
        if let Some(reading) = self.times.parse(text, format) {
            return Ok(Some(reading));
        }
        match self.times.parse(&self.plan.escapes.undo(text), format) {
            None if !is_missing(text) => Err(unreadable(
                text,
                match format {
                    Some(_) => "does not fit time_format=",
                    None => "is no time that navmine knows; spell its form with time_format=",
                },
            )),
            reading => Ok(reading),
        }
    }

    fn rank(&mut self, cell: &[u8]) -> Result<Decimal, Fault> {
        if is_missing(cell) {
            return Err(Reason::NoTime.into());
        }
        let as_time = || match self.times.parse(cell, self.plan.time_format.as_deref())? {
            Reading { time, other: None } => Some(time.into()),
            _ => None,
        };
        let rank = Decimal::parse(cell).or_else(as_time);
        rank.ok_or_else(|| unreadable(cell, "is no number, as the column of order= must hold"))
    }

    /// What was asked for, if the method and the status are those of a page view.
    #[inline]
    fn target<'c>(&self, cells: &[&'c [u8]]) -> Result<&'c [u8], Reason> {
        let plan = self.plan;
        let mut target = cells[plan.page];
        let mut method = plan.method.map(|column| cells[column]);
        if let Some(column) = plan.request {
            let (verb, rest) = split_once(cells[column], b' ').unwrap_or((b"-", b""));
            method = method.or(Some(verb));
            if column == plan.page {
                target = match rest {
                    [target @ .., b' ', b'H', b'T', b'T', b'P', b'/', _, b'.', _]
                    | [target @ .., b' ', b'H', b'T', b'T', b'P', b'/', _] => target,
                    _ => rest,
                }
                .trim_ascii();
            }
        }
        if target.is_empty() && plan.request != Some(plan.page) {
            Err(Reason::NoPage)
        } else if method.is_some_and(|method| !self.rules.allows_method(method)) {
            Err(Reason::Method)
        } else if plan.status.is_some_and(|column| !self.rules.allows_status(cells[column])) {
            Err(Reason::Status)
        } else {
            Ok(target)
        }
    }

    #[inline]
    fn page(&mut self, target: &[u8], cells: &[&[u8]]) -> Result<KnownPage, Fault> {
        let (plan, options) = (self.plan, &self.rules.options);
        let target = plan.escapes.undo(target);
        if matches!(&*target, b"" | b"\\N" | b"NULL") || plan.is_log && *target == *b"-" {
            return Err(Reason::NoPage.into());
        }
        let mut url = Url::parse(&target).or_else(|| plan.is_log.then(|| Url::relative(&target)));
        let mut query = Cow::default();
        if let (Some(url), Some(column)) = (&url, plan.query)
            && url.query.is_empty()
            && cells[column] != b"-"
        {
            query = plan.escapes.undo(cells[column].strip_prefix(b"?").unwrap_or(cells[column]));
        }
        let hash = match &mut url {
            None => xxh3_64(&target),
            Some(url) => {
                if url.query.is_empty() {
                    url.query = &query;
                }
                if plan.is_log && !options.keep_assets && is_machine_query(url.query) {
                    return Err(Reason::Asset.into());
                }
                if !options.keep_query {
                    url.query = b"";
                }
                if let (b"", Some(column)) = (url.host, plan.host) {
                    url.host = cells[column];
                }
                hash_url(url)
            }
        };
        if let Some(&known) = self.pages.get(&hash) {
            return Ok(known?);
        }
        let known = self.new_page(&target, url.as_ref())?;
        self.pages.insert(hash, known);
        Ok(known?)
    }

    /// The outcome is remembered by the hash, so it must depend only on what that covers.
    #[inline(never)]
    fn new_page(&mut self, target: &[u8], url: Option<&Url>) -> Result<Result<KnownPage, Reason>> {
        let (rules, plan) = (self.rules, self.plan);
        let parts = url.map_or([target, b"", b""], |url| [url.host, url.path, url.query]);
        if !plan.is_log && parts.iter().any(|part| str::from_utf8(part).is_err()) {
            return Err(super::not_utf8());
        }
        let text = spell_stray_bytes(url.map_or(target, |url| url.path));
        if plan.pages_are_integers {
            let not_whole =
                |_| Error::Type(format!("a page is a str or an int of 64 bits, not {text}"));
            let id = self.out.pages.intern_int(text.parse().map_err(not_whole)?)?;
            return Ok(rules.check_wanted("", &text).map(|()| KnownPage { id, is_probe: false }));
        }
        let site = url.filter(|url| !url.host.is_empty()).map(Url::site).unwrap_or_default();
        let name = match url {
            Some(url) => rules.page_at(&site, &text, &spell_stray_bytes(url.query), plan.is_log),
            None => rules.page_called(&text),
        };
        let name = match name {
            Ok(name) => name,
            Err(reason) => return Ok(Err(reason)),
        };
        spell_sited(&site, &name, &mut self.sited);
        Ok(Ok(KnownPage {
            id: self.out.pages.intern_key(PageKind::Text, self.sited.as_bytes())?,
            is_probe: plan.is_log && !rules.options.keep_assets && is_probe(&name),
        }))
    }

    #[inline]
    fn agent(&mut self, cell: &[u8]) -> Result<Agent> {
        if matches!(cell, b"" | b"-") {
            return Ok(Agent::default());
        }
        let kind = (self.plan.escapes as u64) << 1 | u64::from(self.plan.is_log);
        let hash = xxh3_64(cell) ^ kind;
        if let Some(&agent) = self.memo.agents.get(&hash) {
            return Ok(agent);
        }
        let text = self.plan.escapes.undo_in_agent(cell);
        let drops_bots = self.plan.is_log && !self.rules.options.keep_bots;
        let agent =
            Agent { key: xxh3_64(&text), is_bot: drops_bots && self.rules.bots.is_bot(&text)? };
        if self.memo.agents.len() >= REMEMBERED_AGENTS {
            self.memo.agents.clear();
        }
        self.memo.agents.insert(hash, agent);
        Ok(agent)
    }

    #[inline(always)]
    fn visitor(&self, cells: &[&[u8]], agent: Agent) -> Result<(Key, Addresses), Fault> {
        let (mut key, mut addresses): (Key, _) = (0, Addresses::None);
        for mark in &self.plan.visitor {
            let part = match *mark {
                Mark::Id(column) => self.id(cells[column], 0)?,
                Mark::Client => {
                    let client = self.client(cells);
                    addresses = if client == 0 { Addresses::None } else { Addresses::One(client) };
                    client
                }
                // An agent tells visitors apart, but where the rest is missing it makes none.
                Mark::Agent if key == 0 && self.plan.visitor[0] != Mark::Agent => 0,
                Mark::Agent => agent.key,
            };
            key = key.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) ^ part;
        }
        Ok((key, addresses))
    }

    #[inline]
    fn client(&self, cells: &[&[u8]]) -> Key {
        let plan = self.plan;
        let forwarded = plan.forwarded.map(|column| client_address(cells[column], false));
        let direct = || Some(client_address(cells[plan.address?], plan.address_has_port));
        match forwarded.filter(|address| !address.is_empty()).or_else(direct) {
            None | Some(b"") => 0,
            Some(address) => xxh3_64(address),
        }
    }

    #[inline(always)]
    fn id(&self, cell: &[u8], seed: Key) -> Result<Key, Fault> {
        match cell {
            _ if is_missing(cell) => Ok(0),
            // Many long ids come out of a spreadsheet as the one `1.23457E+18`.
            [b'1'..=b'9', b'.' | b',', .., b'E', b'+', b'1'..=b'9', _] if cell.len() <= 11 => {
                Err(unreadable(cell, "is an id that a spreadsheet has rounded; export it as text"))
            }
            _ => Ok(xxh3_64_with_seed(&self.plan.escapes.undo(cell), seed)),
        }
    }
}

#[inline]
fn hash_url(url: &Url) -> u64 {
    let extend =
        |hash, part: &[u8]| if part.is_empty() { hash } else { xxh3_64_with_seed(part, hash) };
    extend(!extend(!xxh3_64(url.path), url.host), url.query).rotate_left(1)
}

/// How logs, databases, R, pandas and analytics tools write that there is no value.
#[inline]
#[rustfmt::skip]
fn is_missing(cell: &[u8]) -> bool {
    matches!(
        cell,
        b"" | b"-" | b"\\N" | b"NULL" | b"null" | b"NA" | b"N/A" | b"#N/A" | b"NaN" | b"nan" | b"NaT"
        | b"None" | b"undefined" | b"(not set)"
    )
}

fn unreadable(cell: &[u8], why: &'static str) -> Fault {
    let cell = cell.to_vec();
    Fault::Unreadable(Box::new(move || format!("{} {why}", quoted(&cell))))
}
