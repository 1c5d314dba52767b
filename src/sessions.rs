//! Sessions, stored end to end as page ids.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::limits::MAX_CLICKS;
use crate::pages::{PageId, Pages};

const MAX_GUESSED_CLICKS: usize = 1 << 25;

/// Microseconds since 1970-01-01 UTC.
pub type Time = i64;

/// The times of a session's first and last click.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sessions {
    pub pages: Pages,
    clicks: Vec<PageId>,
    /// Session `i` is `clicks[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<u32>,
    /// One for each session, or none at all.
    spans: Vec<Span>,
}

impl Default for Sessions {
    fn default() -> Self {
        Self::over(Pages::default())
    }
}

impl Sessions {
    /// No sessions yet, over pages that are already numbered.
    pub fn over(pages: Pages) -> Self {
        Self { pages, clicks: Vec::new(), offsets: vec![0], spans: Vec::new() }
    }

    /// Session `i` is `clicks[offsets[i]..offsets[i + 1]]`. There is a span for each, or none.
    pub fn from_parts(
        pages: Pages,
        clicks: Vec<PageId>,
        offsets: Vec<u32>,
        spans: Vec<Span>,
    ) -> Self {
        debug_assert_eq!(offsets.last(), Some(&(clicks.len() as u32)));
        Self { pages, clicks, offsets, spans }
    }

    /// Adds a click to the session that [`Sessions::end_session`] will finish.
    #[inline]
    pub fn push_click(&mut self, page: PageId) {
        self.clicks.push(page);
    }

    /// The pages, and the clicks so far, to add to the session that is not yet finished.
    #[inline]
    pub fn open(&mut self) -> (&mut Pages, &mut Vec<PageId>) {
        (&mut self.pages, &mut self.clicks)
    }

    #[inline]
    pub fn push_clicks(&mut self, pages: &[PageId]) {
        self.clicks.extend_from_slice(pages);
    }

    #[inline]
    pub fn end_session(&mut self, span: Option<Span>) -> Result<()> {
        check_size(self.clicks.len(), self.len() + 1)?;
        self.offsets.push(self.clicks.len() as u32);
        self.spans.extend(span);
        Ok(())
    }

    /// Makes room for `sessions` in all, if they are like those so far. An array that doubles
    /// its way there leaves as much again behind.
    pub fn expect(&mut self, sessions: usize) {
        let more = sessions.min(MAX_CLICKS).saturating_sub(self.len());
        let clicks = self.clicks.len().saturating_mul(more) / self.len().max(1);
        // It is only a guess, so it need not be granted.
        let _ = self.offsets.try_reserve_exact(more);
        let _ = self.clicks.try_reserve_exact((clicks + clicks / 8).min(MAX_GUESSED_CLICKS));
    }

    /// Forgets the sessions, but not their pages.
    #[inline]
    pub fn clear(&mut self) {
        self.clicks.clear();
        self.offsets.truncate(1);
        self.spans.clear();
    }

    /// Finishes several sessions without times, at the given numbers of clicks.
    pub fn end_sessions_at(&mut self, ends: impl Iterator<Item = u32>) {
        self.offsets.extend(ends);
    }

    /// Adds the sessions of `other`, which may number its pages differently.
    pub fn append(&mut self, other: Sessions) -> Result<()> {
        if self.is_empty() && self.pages.is_empty() {
            *self = other;
            return Ok(());
        }
        check_size(self.clicks.len() + other.clicks.len(), self.len() + other.len())?;
        let ids: Vec<PageId> = (0..other.pages.len() as PageId)
            .map(|id| self.pages.intern_from(&other.pages, id))
            .collect::<Result<_>>()?;
        let before = self.clicks.len() as u32;
        self.clicks.extend(other.clicks().iter().map(|&page| ids[page as usize]));
        self.offsets.extend(other.offsets[1..].iter().map(|offset| before + offset));
        self.spans.extend(other.spans);
        Ok(())
    }

    /// A copy of some of the sessions, with only the pages that they use.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Result<Sessions> {
        let mut chosen = Sessions::default();
        for index in indices {
            for &page in self.get(index) {
                let page = chosen.pages.intern_from(&self.pages, page)?;
                chosen.push_click(page);
            }
            chosen.end_session(self.span(index))?;
        }
        Ok(chosen)
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[PageId] {
        &self.clicks[self.offsets[index] as usize..self.offsets[index + 1] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[PageId]> + Clone {
        self.offsets.windows(2).map(|ends| &self.clicks[ends[0] as usize..ends[1] as usize])
    }

    /// The clicks of all finished sessions, end to end.
    pub fn clicks(&self) -> &[PageId] {
        &self.clicks[..self.offsets[self.len()] as usize]
    }

    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// Whether the times of all sessions are known.
    #[inline]
    pub fn has_spans(&self) -> bool {
        !self.is_empty() && self.spans.len() == self.len()
    }

    #[inline]
    pub fn span(&self, index: usize) -> Option<Span> {
        self.has_spans().then(|| self.spans[index])
    }

    /// The time of a session's last click, as a forest takes it.
    #[inline]
    pub fn end_in_seconds(&self, index: usize) -> Option<f64> {
        self.span(index).map(|span| span.end as f64 / 1e6)
    }
}

#[inline]
pub fn check_size(clicks: usize, sessions: usize) -> Result<()> {
    if clicks.max(sessions) > MAX_CLICKS {
        return Err(Error::Limit(format!(
            "a data set holds at most {MAX_CLICKS} clicks; use TKPForest or navmine.spark"
        )));
    }
    Ok(())
}
