//! Answers questions about paths from summaries and fresh sessions.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::batch::Batch;
use super::expand::Expander;
use super::forward::{Counting, Walk};
use super::search::{Search, Visited};
use super::summary::{Missed, Scaled};
use super::trails::Trails;
use crate::answer::{Answer, Bounds, Scale, Supports};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{Page, PageId, Pages};
use crate::prefixes::{Children, NO_PARENT, lead_to};
use crate::query::{Query, Shape};
use crate::sessions::Sessions;

/// An answer, and how far it can be trusted.
pub struct Ranking {
    pub answer: Answer,
    pub is_exact: bool,
    /// The most support that an untracked path could have, if that is known.
    pub missed: Option<f64>,
}

/// All that is known of the paths.
pub struct Evidence<'a> {
    pub summaries: Vec<Scaled<'a>>,
    pub batches: Vec<Batch<'a>>,
    pub pages: &'a Pages,
    pub counting: Counting,
    pub scale: Scale,
    pub total: f64,
}

/// The exact answer. Each session stands for as many as its `weights` say, or else for one.
pub fn top_paths(
    sessions: &Sessions,
    weights: &[f64],
    counting: Counting,
    query: &Query,
    cancel: &Cancel,
) -> Result<Answer> {
    let (pages, mut walk) = (&sessions.pages, Walk::default());
    let units = sessions.iter().map(|session| walk.units(session, pages.len(), counting) as f64);
    let total = match (weights, counting) {
        ([], Counting::ForwardPaths) => units.fold(0.0, |total, units| total + units),
        ([], _) => sessions.len() as f64,
        _ => units.zip(weights).map(|(units, weight)| units * weight).sum(),
    };
    let batches = vec![Batch { clicks: sessions.clicks(), offsets: sessions.offsets(), weights }];
    let evidence =
        Evidence { summaries: Vec::new(), batches, pages, counting, scale: Scale::Count, total };
    Ok(evidence.top(query, cancel)?.answer)
}

impl Evidence<'_> {
    pub fn top(&self, query: &Query, cancel: &Cancel) -> Result<Ranking> {
        let missed = Missed::of_all(&self.summaries);
        let mut answer = Answer::empty(self.total, self.scale);
        let mut is_exact = missed.is_nothing();
        if let Some(shape) = query.shape.resolve(self.pages) {
            let trails = self.trails(&shape, cancel)?;
            let mut visited =
                Search::new(self.expander(&trails), self.pages, query, shape, self.scale)
                    .run(self.total, cancel)?;
            drop(trails);
            is_exact = visited.is_exact;
            if shape.hides_prefixes() {
                self.recount_prefixes(&mut visited, shape.start, cancel)?;
            }
            self.sort_ties(&mut visited);
            let supports = Supports::Bounded(visited.bounds);
            answer = answer.with_rows(self.pages, visited.prefixes, supports, visited.rows)?;
        }
        Ok(Ranking {
            answer: answer.top(query)?,
            is_exact: is_exact && self.scale == Scale::Count,
            missed: (self.scale != Scale::UnboundedCount).then_some(missed.long),
        })
    }

    /// The bounds of any path of at least one page.
    pub fn bounds(&self, path: &[Page], cancel: &Cancel) -> Result<Bounds> {
        let path: Vec<Option<PageId>> = path.iter().map(|page| self.pages.find(page)).collect();
        let trails = match path.first() {
            Some(&start @ Some(_)) => self.trails(&Shape { start, ..Shape::default() }, cancel)?,
            _ => Trails::default(),
        };
        let mut expander = self.expander(&trails);
        let (mut place, mut children) = (expander.root(), Vec::new());
        for (length, page) in (1..).zip(path) {
            cancel.check()?;
            expander.expand(&place, |child, _| Some(child) == page, &mut children);
            let Some(child) = children.pop() else {
                let upper = expander.missed.at(length).min(place.bounds.upper);
                return Ok(Bounds { lower: 0.0, upper });
            };
            place = child;
        }
        Ok(place.bounds)
    }

    fn trails(&self, shape: &Shape, cancel: &Cancel) -> Result<Trails> {
        Trails::new(&self.batches, self.counting, shape, self.pages.len(), cancel)
    }

    fn expander<'a>(&'a self, trails: &'a Trails) -> Expander<'a> {
        Expander::new(&self.summaries, trails, self.pages.len())
    }

    /// An anchored search sees only what leads to its anchors, which is too little for confidences.
    fn recount_prefixes(
        &self,
        visited: &mut Visited,
        start: Option<PageId>,
        cancel: &Cancel,
    ) -> Result<()> {
        let parent = |&row: &u32| visited.prefixes[row as usize].parent;
        let leads_to_row = lead_to(&visited.prefixes, visited.rows.iter().map(parent));
        let wanted = (0..).zip(&visited.prefixes).filter(|&(id, _)| leads_to_row[id as usize]);
        let wanted: HashMap<(u32, PageId), u32> =
            wanted.map(|(id, prefix)| ((prefix.parent, prefix.page), id)).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let trails = self.trails(&Shape { start, ..Shape::default() }, cancel)?;
        let mut expander = self.expander(&trails);
        let (mut waiting, mut children) = (vec![(NO_PARENT, expander.root())], Vec::new());
        while let Some((parent, place)) = waiting.pop() {
            cancel.check()?;
            expander.expand(&place, |page, _| wanted.contains_key(&(parent, page)), &mut children);
            for child in children.drain(..) {
                let id = wanted[&(parent, child.page)];
                let known = &mut visited.bounds[id as usize];
                if self.scale.lowest_equal(child.bounds.lower) > known.lower {
                    *known = child.bounds;
                }
                waiting.push((id, child));
            }
        }
        Ok(())
    }

    /// Puts rows of equal support in page order.
    fn sort_ties(&self, Visited { prefixes, bounds, rows, .. }: &mut Visited) {
        let children = Children::new(prefixes);
        let mut order = vec![0; prefixes.len()];
        let (mut waiting, mut next) = (vec![NO_PARENT], 0_u32);
        while let Some(id) = waiting.pop() {
            if let Some(place) = order.get_mut(id as usize) {
                *place = next;
                next += 1;
            }
            let first_child = waiting.len();
            waiting.extend_from_slice(children.of(id));
            let key = |&id: &u32| Reverse(self.pages.key(prefixes[id as usize].page));
            waiting[first_child..].sort_unstable_by_key(key);
        }
        for tie in rows.chunk_by_mut(|&a, &b| bounds[a as usize].lower == bounds[b as usize].lower)
        {
            tie.sort_unstable_by_key(|&row| order[row as usize]);
        }
    }
}
