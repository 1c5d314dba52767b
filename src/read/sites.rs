//! Whether pages are named with their sites.
//!
//! That is known only once many clicks have been seen. Until then the name of every text page is
//! *sited*: its site (which may be empty), a newline, and the rest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scan::split_once;
use crate::error::Result;
use crate::pages::{PageId, PageKind, Pages};

/// Replaces the contents of `name`.
#[inline]
pub fn spell_sited(site: &str, page: &str, name: &mut String) {
    name.clear();
    name.extend([site, "\n", page]);
}

/// Interns a sited page under its final name.
#[inline]
pub fn intern_final(
    pages: &mut Pages,
    kind: PageKind,
    key: &[u8],
    keep_host: bool,
) -> Result<PageId> {
    match split_once(key, b'\n').filter(|_| kind == PageKind::Text) {
        Some((site, page)) if keep_host => pages.intern_key(kind, &[site, page].concat()),
        Some((_, page)) => pages.intern_key(kind, page),
        None => pages.intern_key(kind, key),
    }
}

/// Page views by site.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    by_site: BTreeMap<Vec<u8>, u64>,
    pub total: u64,
}

impl Tally {
    pub fn of(pages: &Pages, viewed: impl Iterator<Item = PageId>) -> Self {
        let (mut tally, mut views) = (Self::default(), vec![0; pages.len()]);
        viewed.for_each(|page| views[page as usize] += 1);
        let kind = pages.kind().unwrap_or(PageKind::Text);
        (0..).zip(views).for_each(|(page, views)| tally.add(kind, pages.key(page), views));
        tally
    }

    pub fn add(&mut self, kind: PageKind, key: &[u8], views: u64) {
        self.total += views;
        let (PageKind::Text, Some((site @ [_, ..], _))) = (kind, split_once(key, b'\n')) else {
            return;
        };
        match self.by_site.get_mut(site) {
            Some(count) => *count += views,
            None => drop(self.by_site.insert(site.to_vec(), views)),
        }
    }

    pub fn merge(&mut self, other: &Tally) {
        self.total += other.total;
        for (site, views) in &other.by_site {
            *self.by_site.entry(site.clone()).or_default() += views;
        }
    }

    pub fn has_sites(&self) -> bool {
        !self.by_site.is_empty()
    }

    /// Whether a second site has over 1% of the page views.
    pub fn needs_hosts(&self) -> bool {
        self.by_site.values().filter(|&&views| views * 100 > self.total).count() > 1
    }
}
