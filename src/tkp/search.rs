//! Finds the top k paths best first: a path is never more frequent than its prefix, so the search
//! can go down one level of support at a time, and stop at the level of the k-th row.

use std::cmp::Ordering;
use std::collections::{BTreeSet, BinaryHeap};

use hashbrown::HashMap;

use super::expand::{Expander, Place};
use super::summary::MAX_PRUNED_DEPTH;
use crate::answer::{Bounds, Scale};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::prefixes::{NO_PARENT, Prefix, spell};
use crate::query::{Kind, Query, Shape};

/// The k-th path is seldom in fewer than one of so many times k units.
const RARITY: f64 = 64.0;

/// The paths that a search went through. Supports never rise along `rows`.
#[derive(Default)]
pub struct Visited {
    pub prefixes: Vec<Prefix>,
    pub bounds: Vec<Bounds>,
    pub rows: Vec<u32>,
    /// Whether these are provably the rows that exact counts would give.
    pub is_exact: bool,
}

struct Waiting {
    place: Place,
    parent: u32,
    went_through: bool,
}

impl Ord for Waiting {
    fn cmp(&self, other: &Self) -> Ordering {
        self.place.bounds.lower.total_cmp(&other.place.bounds.lower)
    }
}

impl PartialOrd for Waiting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Waiting {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Waiting {}

pub struct Search<'a> {
    expander: Expander<'a>,
    pages: &'a Pages,
    query: &'a Query,
    shape: Shape,
    scale: Scale,
    k: usize,
    visited: Visited,
    heap: BinaryHeap<Waiting>,
    /// What waits at the current level.
    level: Vec<Waiting>,
    children: Vec<Place>,
    /// The bits of the k highest supports among paths of the right shape. Each has a row, closed or
    /// not, so nothing below them all is needed.
    best_supports: BTreeSet<u64>,
    /// Finds a visited path by its parent and page, to tell what is closed.
    edges: HashMap<(u32, PageId), u32>,
    pages_in_rows: usize,
    /// The most support that a path can have whose true support the search does not know.
    doubt: f64,
}

impl<'a> Search<'a> {
    pub fn new(
        expander: Expander<'a>,
        pages: &'a Pages,
        query: &'a Query,
        shape: Shape,
        scale: Scale,
    ) -> Self {
        Self {
            doubt: expander.missed.short,
            expander,
            pages,
            query,
            shape,
            scale,
            k: query.k.unwrap_or(usize::MAX),
            visited: Visited::default(),
            heap: BinaryHeap::new(),
            level: Vec::new(),
            children: Vec::new(),
            best_supports: BTreeSet::new(),
            edges: HashMap::new(),
            pages_in_rows: 0,
        }
    }

    /// `total` is the number of units that were counted.
    pub fn run(mut self, total: f64, cancel: &Cancel) -> Result<Visited> {
        // Most pages are too rare to begin a row, so their trees are left until one is needed.
        let root = Waiting { place: self.expander.root(), parent: NO_PARENT, went_through: false };
        let (common, mut rare) = (total / RARITY / self.k as f64, None::<Bounds>);
        self.expand(&root, NO_PARENT, f64::INFINITY, |Bounds { lower, upper }| {
            if lower < common {
                let most = rare.get_or_insert_default();
                *most = Bounds { lower: most.lower.max(lower), upper: most.upper.max(upper) };
            }
            lower >= common
        });
        let mut last_support = 0.0;
        while self.visited.rows.len() < self.k {
            let best = self.heap.peek().map(|best| best.place.bounds.lower);
            let lowest = self.scale.lowest_equal(best.unwrap_or(0.0));
            if rare.take_if(|rare| rare.lower >= lowest).is_some() {
                self.expand(&root, NO_PARENT, f64::INFINITY, |bounds| bounds.lower < common);
                continue;
            }
            let Some(support) = best else { break };
            self.visit_level(support, cancel)?;
            last_support = support;
        }
        let unvisited = self.heap.iter().chain(&self.level).map(|waiting| waiting.place.bounds);
        let doubt = unvisited.chain(rare).map(|bounds| bounds.upper).fold(self.doubt, f64::max);
        self.visited.is_exact = self.expander.missed.is_nothing()
            || (self.visited.rows.len() >= self.k && doubt < last_support);
        Ok(self.visited)
    }

    /// Visits all paths with the given support.
    fn visit_level(&mut self, support: f64, cancel: &Cancel) -> Result<()> {
        let lowest = self.scale.lowest_equal(support);
        while self.heap.peek().is_some_and(|best| best.place.bounds.lower >= lowest) {
            self.level.extend(self.heap.pop());
        }
        // A tie among all paths can be quadratic, so if it is to be cut, go through it in order.
        let stops_early = self.query.kind == Kind::All && !self.query.ties;
        if stops_early {
            self.sort_level();
        }
        let first_row = self.visited.rows.len();
        while let Some(mut waiting) = self.level.pop() {
            cancel.check()?;
            let Bounds { lower, upper } = waiting.place.bounds;
            if upper > lower {
                self.doubt = self.doubt.max(upper);
            }
            if self.may_skip_open_paths() && !waiting.place.narrow_to_closed(self.expander.trails) {
                continue;
            }
            let Place { page, depth, .. } = waiting.place;
            let id = self.visited.prefixes.len() as u32;
            self.visited.prefixes.push(Prefix { parent: waiting.parent, page });
            // Supports that count as equal are made so.
            self.visited.bounds.push(Bounds { lower: support, upper: upper - lower + support });
            let first_child = self.level.len();
            self.expand(&waiting, id, lowest, |_| true);

            let mut is_row = self.is_row(&waiting);
            if self.query.kind == Kind::Closed {
                self.edges.insert((waiting.parent, page), id);
                is_row &= !self.level[first_child..].iter().any(|child| self.is_row(child));
            }
            if is_row {
                self.visited.rows.push(id);
                self.pages_in_rows += depth as usize;
            }
            let held = self.visited.prefixes.len() + self.heap.len() + self.level.len();
            self.query.check_candidates(held, self.pages_in_rows)?;
            if stops_early {
                let key = |child: &Waiting| self.pages.key(child.place.page);
                self.level[first_child..].sort_unstable_by(|a, b| key(b).cmp(key(a)));
                if self.visited.rows.len() > self.k {
                    break;
                }
            }
        }
        if self.query.kind == Kind::Closed {
            self.drop_contained(first_row, cancel)?;
        }
        Ok(())
    }

    fn is_row(&self, Waiting { place, went_through, .. }: &Waiting) -> bool {
        self.shape.admits(place.depth as usize, place.page, *went_through)
    }

    /// A path that always follows one page is not closed, as long as the longer one is allowed.
    fn may_skip_open_paths(&self) -> bool {
        self.query.kind == Kind::Closed
            && self.shape.start.is_none()
            && self.shape.max_length >= self.expander.trails.size.longest_path
    }

    /// Of the children that are `due`, those with a support of at least `lowest` join the level.
    fn expand(
        &mut self,
        parent: &Waiting,
        id: u32,
        lowest: f64,
        mut due: impl FnMut(Bounds) -> bool,
    ) {
        let (shape, length) = (self.shape, parent.place.depth as usize);
        if length == shape.max_length {
            return;
        }
        if length >= MAX_PRUNED_DEPTH {
            self.doubt = self.doubt.max(self.expander.missed.long);
        }
        let went_through = |page| parent.went_through || shape.through == Some(page);
        let best = &mut self.best_supports;
        let bar_of = |best: &BTreeSet<u64>| best.first().filter(|_| best.len() == self.k).copied();
        let mut bar = bar_of(best).unwrap_or(0);
        let too_few = f64::from(self.query.min_support.saturating_sub(1));
        let keep = |page, bounds @ Bounds { lower, upper }| {
            if lower <= too_few || !shape.allows_step(length, page) || !due(bounds) {
                return false;
            }
            if lower.to_bits() < bar {
                self.doubt = self.doubt.max(upper);
                return false;
            }
            if self.scale != Scale::Weight && shape.admits(length + 1, page, went_through(page)) {
                if best.insert(lower.to_bits()) && best.len() > self.k {
                    best.pop_first();
                }
                bar = bar_of(best).unwrap_or(0);
            }
            true
        };
        self.expander.expand(&parent.place, keep, &mut self.children);
        for place in self.children.drain(..) {
            let child = Waiting { went_through: went_through(place.page), parent: id, place };
            if child.place.bounds.lower >= lowest {
                self.level.push(child)
            } else {
                self.heap.push(child)
            }
        }
    }

    /// Puts the level's first path in page order last, where it is taken first.
    fn sort_level(&mut self) {
        let mut path = Vec::new();
        self.level.sort_by_cached_key(|waiting| {
            spell(&self.visited.prefixes, waiting.parent, &mut path);
            let pages = path.iter().chain([&waiting.place.page]);
            std::cmp::Reverse(pages.map(|&page| self.pages.key(page)).collect::<Vec<_>>())
        });
    }

    /// Drops the rows from `first_row` on, which share one support, that lie within another.
    fn drop_contained(&mut self, first_row: usize, cancel: &Cancel) -> Result<()> {
        let Visited { prefixes, rows, .. } = &mut self.visited;
        let Some(&first_id) = rows.get(first_row) else { return Ok(()) };
        let mut path = Vec::new();
        let measure = |row| {
            spell(prefixes, row, &mut path);
            (path.len(), row)
        };
        let candidates: Vec<(usize, u32)> = rows.drain(first_row..).map(measure).collect();
        let mut lengths: Vec<usize> = candidates.iter().map(|candidate| candidate.0).collect();
        lengths.sort_unstable();
        let mut is_contained = vec![false; prefixes.len() - first_id as usize];
        for &(length, row) in &candidates {
            let shorter = &lengths[..lengths.partition_point(|&other| other < length)];
            let (Some(&shortest), Some(&longest)) = (shorter.first(), shorter.last()) else {
                continue;
            };
            spell(prefixes, row, &mut path);
            for start in 0..=length - shortest {
                cancel.check()?;
                let mut id = NO_PARENT;
                for &page in path[start..].iter().take(longest) {
                    let Some(&child) = self.edges.get(&(id, page)) else { break };
                    id = child;
                    if let Some(index) = id.checked_sub(first_id) {
                        is_contained[index as usize] = true;
                    }
                }
            }
        }
        for (length, row) in candidates {
            if is_contained[(row - first_id) as usize] {
                self.pages_in_rows -= length
            } else {
                rows.push(row)
            }
        }
        Ok(())
    }
}
