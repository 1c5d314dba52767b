//! Sessions that wait to be folded.

use serde::{Deserialize, Serialize};

use super::batch::Batch;
use super::clock::Moment;
use crate::pages::PageId;

#[derive(Clone, Serialize, Deserialize)]
pub struct Buffer {
    pub clicks: Vec<PageId>,
    /// Session `i` is `clicks[offsets[i]..offsets[i + 1]]`. None is empty.
    offsets: Vec<u32>,
    /// Under decay, each session's place on the clock.
    pub moments: Vec<Moment>,
}

impl Default for Buffer {
    fn default() -> Self {
        Self { clicks: Vec::new(), offsets: vec![0], moments: Vec::new() }
    }
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Adds a session that is not empty, and returns it as it is held.
    #[inline]
    pub fn push(&mut self, session: &[PageId], ids: &[PageId], keep_reloads: bool) -> &[PageId] {
        let start = self.clicks.len();
        self.clicks.extend_from_slice(session);
        let (added, mut length, mut previous) = (&mut self.clicks[start..], 0, PageId::MAX);
        for &page in session {
            added[length] = ids[page as usize];
            length += usize::from(keep_reloads | (page != previous));
            previous = page;
        }
        self.clicks.truncate(start + length);
        self.offsets.push(self.clicks.len() as u32);
        &self.clicks[start..]
    }

    pub fn batch<'a>(&'a self, weights: &'a [f64]) -> Batch<'a> {
        Batch { clicks: &self.clicks, offsets: &self.offsets, weights }
    }

    /// How many of the first sessions make up at most `entries` clicks and sessions; at least one.
    pub fn sessions_within(&self, entries: usize) -> usize {
        let fits = |&count: &usize| count == 1 || self.offsets[count] as usize + count <= entries;
        (1..=self.len()).take_while(fits).count()
    }

    pub fn drop_first(&mut self, sessions: usize) {
        let clicks = self.offsets[sessions];
        *self = Self {
            clicks: self.clicks[clicks as usize..].to_vec(),
            offsets: self.offsets[sessions..].iter().map(|offset| offset - clicks).collect(),
            moments: self.moments.get(sessions..).unwrap_or_default().to_vec(),
        };
    }

    pub fn is_sound(&self, page_count: usize, has_moments: bool) -> bool {
        self.offsets.first() == Some(&0)
            && self.offsets.is_sorted_by(|a, b| a < b)
            && self.offsets.last() == Some(&(self.clicks.len() as u32))
            && self.clicks.iter().all(|&page| (page as usize) < page_count)
            && self.moments.len() == if has_moments { self.len() } else { 0 }
    }
}
