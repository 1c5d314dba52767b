//! The rows that a miner found, with their supports.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::prefixes::{NO_PARENT, Prefix, spell};
use crate::query::Query;
use crate::renumbering::Renumbering;

/// The least and the most that a true support can be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub lower: f64,
    pub upper: f64,
}

/// One support for each prefix.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Supports {
    Exact(Vec<u32>),
    Bounded(Vec<Bounds>),
}

/// What kind of number a support is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scale {
    Count,
    /// A count that may be too low by an unknown amount.
    UnboundedCount,
    /// A sum of decayed weights.
    Weight,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pages: Arc<Pages>,
    prefixes: Arc<Vec<Prefix>>,
    supports: Arc<Supports>,
    /// The prefixes that are rows, best first.
    rows: Vec<u32>,
    /// The units that were counted.
    pub total: f64,
    pub scale: Scale,
    /// Whether `ties=False` cut rows that tie with the last one.
    pub more_tied: bool,
}

impl Scale {
    /// The lowest support that counts as equal to `support`: weights carry rounding errors.
    #[inline]
    pub fn lowest_equal(self, support: f64) -> f64 {
        if self == Self::Weight { support * (1.0 - 1e-9) } else { support }
    }
}

impl Answer {
    pub fn empty(total: f64, scale: Scale) -> Self {
        Self {
            pages: Arc::default(),
            prefixes: Arc::default(),
            supports: Arc::new(Supports::Exact(Vec::new())),
            rows: Vec::new(),
            total,
            scale,
            more_tied: false,
        }
    }

    /// Fills an empty answer. It keeps its own copy of the few `pages` that it uses.
    pub fn with_rows(
        self,
        pages: &Pages,
        mut prefixes: Vec<Prefix>,
        supports: Supports,
        rows: Vec<u32>,
    ) -> Result<Self> {
        let (mut used, mut ids) = (Pages::default(), Renumbering::default());
        for prefix in &mut prefixes {
            prefix.page = ids.of(prefix.page, pages, &mut used)?;
        }
        let (pages, prefixes) = (Arc::new(used), Arc::new(prefixes));
        Ok(Self { pages, prefixes, supports: Arc::new(supports), rows, ..self })
    }

    /// Applies `k` and `ties`, then `max_patterns`.
    pub fn top(mut self, query: &Query) -> Result<Self> {
        if let Some(k) = query.k.filter(|&k| k < self.len()) {
            let cut = self.scale.lowest_equal(self.support(k - 1));
            let with_ties = self.rows.partition_point(|&row| self.bounds_of(row).lower >= cut);
            self.more_tied = !query.ties && with_ties > k;
            self.rows.truncate(if query.ties { with_ties } else { k });
        }
        query.check_rows(self.len(), 0)?;
        Ok(self)
    }

    pub fn with_supports(&self, supports: Supports) -> Self {
        Self { supports: Arc::new(supports), ..self.clone() }
    }

    pub fn select(&self, indices: impl Iterator<Item = usize>) -> Self {
        Self {
            pages: Arc::clone(&self.pages),
            prefixes: Arc::clone(&self.prefixes),
            supports: Arc::clone(&self.supports),
            rows: indices.map(|index| self.rows[index]).collect(),
            more_tied: false,
            ..*self
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn pages(&self) -> &Pages {
        &self.pages
    }

    pub fn prefixes(&self) -> &[Prefix] {
        &self.prefixes
    }

    /// The prefixes that are rows, best first.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// Replaces the contents of `pages` with those of a row.
    #[inline]
    pub fn pages_of(&self, row: usize, pages: &mut Vec<PageId>) {
        spell(&self.prefixes, self.rows[row], pages);
    }

    #[inline]
    pub fn support(&self, row: usize) -> f64 {
        self.bounds_of(self.rows[row]).lower
    }

    /// The most by which the support can be too low, if that is known.
    #[inline]
    pub fn error(&self, row: usize) -> Option<f64> {
        let bounds = self.bounds_of(self.rows[row]);
        (self.scale != Scale::UnboundedCount).then_some(bounds.upper - bounds.lower)
    }

    pub fn share(&self, row: usize) -> f64 {
        self.support(row) / self.total
    }

    /// The row's support over that of the row without its last page.
    pub fn confidence(&self, row: usize) -> Option<f64> {
        let parent = self.prefixes[self.rows[row] as usize].parent;
        (parent != NO_PARENT).then(|| self.support(row) / self.bounds_of(parent).lower)
    }

    #[inline]
    pub fn bounds_of(&self, prefix: u32) -> Bounds {
        match &*self.supports {
            Supports::Bounded(bounds) => bounds[prefix as usize],
            Supports::Exact(counts) => {
                let count = f64::from(counts[prefix as usize]);
                Bounds { lower: count, upper: count }
            }
        }
    }
}
