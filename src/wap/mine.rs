//! From sessions and a question to an answer.

use super::bag::{Bag, Branches, Code, HOLE, Recoding};
use super::closure::Closure;
use super::found::{Found, Listing};
use super::gapped::Gapped;
use super::probe::probe;
use super::search::{Held, Search};
use super::space::{Narrowed, Plan, Rebuild};
use super::subsumed;
use super::top::Bar;
use super::trimmed::Trimmed;
use crate::answer::{Answer, Scale, Supports};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::query::{Kind, Query, Shape};
use crate::sessions::Sessions;

/// The threshold of a top-k search is guessed from this many of the most frequent pages.
const PROBED_PAGES: usize = 64;
/// It is guessed from a sample of about so many sessions, if its support there is high enough to
/// go by.
const SAMPLED_SESSIONS: usize = 1 << 13;
const LEAST_SAMPLED_SUPPORT: u32 = 16;
const LONGEST_STRIDE: usize = 16;

/// With `end` or `through`, sessions that lack the page are never looked at, so only the rows have
/// their true supports: [`super::recount_prefixes`] finds those of the shorter prefixes.
pub fn frequent_patterns(
    sessions: &Sessions,
    query: &Query,
    rebuild: Rebuild,
    cancel: &Cancel,
) -> Result<Answer> {
    mine(sessions, &sessions.pages, sessions.len(), query, rebuild, cancel)
}

/// Mines `source`, whose steps are ids of `pages` and which stands for `total` sessions.
pub fn mine(
    source: &impl Branches,
    pages: &Pages,
    total: usize,
    query: &Query,
    rebuild: Rebuild,
    cancel: &Cancel,
) -> Result<Answer> {
    let empty = Answer::empty(total as f64, Scale::Count);
    let Some(shape) = query.shape.resolve(pages) else { return Ok(empty) };
    let source = Trimmed { source, shape, stride: 1 };
    let supports = source.page_supports(pages.len(), cancel)?;
    let miner = Miner { source, pages, supports, query, rebuild, cancel };
    let found = match query.rows_wanted() {
        Some(k) if query.kind != Kind::Maximal => miner.best(k)?,
        _ => miner.all()?,
    };
    let Some((mut listing, page_ids)) = found else { return Ok(empty) };
    let rows = listing.ranked_rows();
    for prefix in &mut listing.prefixes {
        prefix.page = page_ids[prefix.page as usize];
    }
    empty.with_rows(pages, listing.prefixes, Supports::Exact(listing.supports), rows)?.top(query)
}

/// Rows whose pages are codes, and the page for each code.
type Coded = Option<(Listing, Vec<PageId>)>;

struct Miner<'a, B> {
    source: Trimmed<'a, B>,
    pages: &'a Pages,
    /// By page.
    supports: Vec<u32>,
    query: &'a Query,
    rebuild: Rebuild,
    cancel: &'a Cancel,
}

/// The sessions, cut down to the pages that reach some threshold.
struct Ground {
    /// By code.
    page_ids: Vec<PageId>,
    shape: Shape,
    layout: Layout,
    closure: Option<Closure>,
}

enum Layout {
    Free(Narrowed),
    Gapped(Bag, usize),
}

/// Evaluates `$job` with `$space` bound to the ground's space, whatever its type.
macro_rules! in_space {
    ($ground:expr, |$space:ident| $job:expr) => {
        match &$ground.layout {
            Layout::Free(Narrowed::Tree($space)) => $job,
            Layout::Free(Narrowed::Flat($space)) => $job,
            Layout::Free(Narrowed::Bitsets($space)) => $job,
            &Layout::Gapped(ref bag, max_gap) => {
                let $space = &Gapped { bag, max_gap };
                $job
            }
        }
    };
}

impl<B: Branches> Miner<'_, B> {
    fn all(&self) -> Result<Coded> {
        let floor = self.query.min_support;
        let Some(ground) = self.ground(floor)? else { return Ok(None) };
        let mut listing = self.search(&ground, &Bar::fixed(floor))?.into_listing();
        drop(ground.layout);
        subsumed::sift(&mut listing, self.query, self.cancel)?;
        Ok(Some((listing, ground.page_ids)))
    }

    /// Starts from a guess at the threshold, and lowers it until there are `k` rows.
    fn best(&self, k: usize) -> Result<Coded> {
        let lowest = self.query.min_support;
        let (mut floor, mut ground) = match self.guess_from_sample(k)? {
            Some(floor) => (floor, None),
            None => self.guess(k, lowest)?,
        };
        loop {
            floor = floor.max(lowest);
            let page_count = self.supports.iter().filter(|&&support| support >= floor).count();
            if ground.as_ref().is_none_or(|ground| ground.page_ids.len() < page_count) {
                drop(ground);
                ground = self.ground(floor)?;
            }
            let bar =
                Bar::rising(floor, k, k.saturating_add(if self.query.ties { 10_000 } else { 100 }));
            let found = ground.as_ref().map(|ground| self.search(ground, &bar)).transpose()?;
            if bar.kth().is_none() && floor > lowest {
                floor = bar.next_floor();
                continue;
            }
            let Some((ground, mut found)) = ground.zip(found) else { return Ok(None) };
            if let Some(kth) = bar.kth().filter(|_| bar.skipped_ties()) {
                let bar = if self.query.ties { Bar::fixed(kth) } else { Bar::first_come(kth, k) };
                drop(found);
                found = self.search(&ground, &bar)?;
            }
            return Ok(Some((found.into_listing(), ground.page_ids)));
        }
    }

    fn guess_from_sample(&self, k: usize) -> Result<Option<u32>> {
        let stride = (self.source.len() / SAMPLED_SESSIONS).min(LONGEST_STRIDE);
        if stride < 2 {
            return Ok(None);
        }
        let source = Trimmed { stride, ..self.source };
        let supports = source.page_supports(self.pages.len(), self.cancel)?;
        let (support, _) = Miner { source, supports, ..*self }.guess(k, 1)?;
        // A guess that is too high costs a second search, so it allows for the sample's error.
        let floor = (support - support.isqrt() / 2).saturating_mul(stride as u32);
        Ok((support >= LEAST_SAMPLED_SUPPORT).then_some(floor))
    }

    /// The k-th support among the pages and the best longer patterns, and where those were sought.
    fn guess(&self, k: usize, lowest: u32) -> Result<(u32, Option<Ground>)> {
        let mut ranked = self.supports.clone();
        ranked.sort_unstable_by(|a, b| b.cmp(a));
        let ground =
            self.ground(ranked.get(PROBED_PAGES).map_or(0, |next| next + 1).max(lowest))?;
        let (bar, shape) = (Bar::rising(1, k, usize::MAX), self.source.shape);
        if shape.min_length == 1 && shape.anchors().count() == 0 {
            ranked.iter().take(k).for_each(|&support| bar.offer(support));
        }
        let reached = match &ground {
            Some(ground) => {
                in_space!(ground, |space| probe(space, &ground.shape, k, &bar, self.cancel))?
            }
            None => ranked.first().copied().unwrap_or(0),
        };
        Ok((bar.kth().unwrap_or(reached / 2), ground))
    }

    /// `None` if an anchor falls short of `floor`.
    fn ground(&self, floor: u32) -> Result<Option<Ground>> {
        let is_frequent = |&page: &PageId| self.supports[page as usize] >= floor;
        let shape = self.source.shape;
        if !shape.anchors().all(|page| is_frequent(&page)) {
            return Ok(None);
        }
        let frequent = (0..self.pages.len() as PageId).filter(is_frequent);
        let (page_ids, codes) = code_in_order(self.pages, frequent);
        let shape = shape.map(|page| codes[page as usize]);
        let recoding = Recoding { codes: &codes, keep_holes: self.query.max_gap.is_some() };
        let bag = Bag::gather(&self.source, &recoding, page_ids.len(), self.cancel)?;

        let is_closed = self.query.kind == Kind::Closed;
        let closure = (is_closed && self.query.k.is_some())
            .then(|| Closure::new(bag.clone(), shape, self.query.max_gap));
        let layout = if let Some(max_gap) = self.query.max_gap {
            Layout::Gapped(bag, max_gap)
        } else {
            let plan = Plan { rebuild: self.rebuild, signatures: is_closed && closure.is_none() };
            let codes = (0..page_ids.len() as Code).collect();
            Layout::Free(Narrowed::new(bag, codes, plan, self.cancel)?)
        };
        Ok(Some(Ground { page_ids, shape, layout, closure }))
    }

    fn search(&self, ground: &Ground, bar: &Bar) -> Result<Found> {
        let search = Search {
            query: self.query,
            shape: ground.shape,
            bar,
            closure: ground.closure.as_ref(),
            cancel: self.cancel,
            held: Held::default(),
        };
        in_space!(ground, |space| search.run(space))
    }
}

/// Numbers `chosen` in page order. Returns the page for each code, and the code for each page.
pub fn code_in_order(
    pages: &Pages,
    chosen: impl Iterator<Item = PageId>,
) -> (Vec<PageId>, Vec<Code>) {
    let mut page_ids: Vec<PageId> = chosen.collect();
    page_ids.sort_unstable_by_key(|&page| pages.key(page));
    let mut codes = vec![HOLE; pages.len()];
    for (code, &page) in (0..).zip(&page_ids) {
        codes[page as usize] = code;
    }
    (page_ids, codes)
}
