//! The question that a miner is asked.

use crate::error::{Error, Result};
use crate::limits::{MAX_ANSWER_PAGES, MIN_CANDIDATES};
use crate::pages::{Page, PageId, Pages};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    All,
    Closed,
    Maximal,
}

/// What a row must look like, with anchors named by `P`.
#[derive(Clone, Copy, Debug)]
pub struct Shape<P = PageId> {
    pub min_length: usize,
    pub max_length: usize,
    pub start: Option<P>,
    pub end: Option<P>,
    pub through: Option<P>,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: Kind,
    pub shape: Shape<Page<'static>>,
    pub min_support: u32,
    pub k: Option<usize>,
    pub ties: bool,
    pub max_gap: Option<usize>,
    pub max_patterns: usize,
}

impl<P> Shape<P> {
    /// Whether a search passes over sessions that hold a row's prefix, whose support is then too low.
    pub fn hides_prefixes(&self) -> bool {
        self.end.is_some() || self.through.is_some()
    }
}

impl<P> Default for Shape<P> {
    fn default() -> Self {
        Self { min_length: 1, max_length: usize::MAX, start: None, end: None, through: None }
    }
}

impl Shape<Page<'_>> {
    /// `None` if an anchor names none of `pages`, so that nothing has this shape.
    pub fn resolve(&self, pages: &Pages) -> Option<Shape> {
        let find = |anchor: &Option<Page>| match anchor {
            Some(page) => pages.find(page).map(Some),
            None => Some(None),
        };
        Some(Shape {
            min_length: self.min_length,
            max_length: self.max_length,
            start: find(&self.start)?,
            end: find(&self.end)?,
            through: find(&self.through)?,
        })
    }
}

impl Shape {
    pub fn anchors(&self) -> impl Iterator<Item = PageId> + use<> {
        [self.start, self.end, self.through].into_iter().flatten()
    }

    pub fn map(self, rename: impl Fn(PageId) -> PageId) -> Self {
        let [start, end, through] = [self.start, self.end, self.through].map(|a| a.map(&rename));
        Self { start, end, through, ..self }
    }

    /// Whether the search may step to `page` from a prefix of `length` pages.
    #[inline]
    pub fn allows_step(&self, length: usize, page: PageId) -> bool {
        length < self.max_length && (length > 0 || self.start.is_none_or(|start| start == page))
    }

    /// Whether a prefix that was reached by allowed steps is a row.
    #[inline]
    pub fn admits(&self, length: usize, last: PageId, went_through: bool) -> bool {
        length >= self.min_length
            && self.end.is_none_or(|end| end == last)
            && (went_through || self.through.is_none())
    }

    /// The part of a session, or of a forward path, in which a row can lie.
    #[inline]
    pub fn trim<'a>(&self, mut pages: &'a [PageId]) -> Option<&'a [PageId]> {
        if let Some(start) = self.start {
            pages = &pages[pages.iter().position(|&page| page == start)?..];
        }
        if let Some(end) = self.end {
            pages = &pages[..=pages.iter().rposition(|&page| page == end)?];
        }
        self.through.is_none_or(|through| pages.contains(&through)).then_some(pages)
    }
}

impl Query {
    /// Rows to find so as to tell whether `ties=False` cuts through a tie.
    pub fn rows_wanted(&self) -> Option<usize> {
        self.k.map(|k| k.saturating_add(usize::from(!self.ties)))
    }

    /// Fails if a search holds too much. A small `max_patterns` is left to judge the answer alone,
    /// as the number of candidates is no business of the user's.
    pub fn check_candidates(&self, candidates: usize, pages: usize) -> Result<()> {
        let all_are_rows = self.kind == Kind::All && self.k.is_none();
        let least = if all_are_rows { 0 } else { MIN_CANDIDATES };
        self.check(candidates > self.max_patterns.max(least), pages)
    }

    /// The same for all else that a search holds: prefixes, and branches yet to be visited.
    pub fn check_scratch(&self, items: usize) -> Result<()> {
        self.check(items > self.max_patterns.max(MIN_CANDIDATES), 0)
    }

    pub fn check_rows(&self, rows: usize, pages: usize) -> Result<()> {
        self.check(rows > self.max_patterns, pages)
    }

    fn check(&self, too_many_rows: bool, pages: usize) -> Result<()> {
        let excess = if too_many_rows {
            format!("there are more than max_patterns={} results", self.max_patterns)
        } else if pages > MAX_ANSWER_PAGES {
            format!("the results hold more than {MAX_ANSWER_PAGES} pages")
        } else {
            return Ok(());
        };
        let advice = [
            (self.kind == Kind::All, "kind=\"closed\""),
            (self.k.is_none(), "a higher min_support="),
            (self.k.is_some() && self.ties, "ties=False"),
            (self.k.is_some(), "a lower k="),
            (true, "a max_length="),
        ];
        let advice: Vec<_> = advice.iter().filter(|row| row.0).map(|row| row.1).collect();
        Err(Error::Limit(format!("{excess}; try {}", advice.join(", or "))))
    }
}
