//! The short closed paths to and from many pages at once.
//!
//! The rows are those of `top_paths` with an `end` or a `start` and a `max_length`. That would take
//! two passes over the sessions for each page; so few pages fit a hash key, and then one will do.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use super::first_by;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::sessions::Sessions;
use crate::tkp::Walk;

const LONGEST: usize = 4;
const NO_PAGE: PageId = PageId::MAX;

/// A path of at most [`LONGEST`] pages.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route([PageId; LONGEST]);

impl Route {
    #[inline]
    fn new(pages: &[PageId]) -> Self {
        Self(std::array::from_fn(|index| pages.get(index).copied().unwrap_or(NO_PAGE)))
    }

    pub fn pages(&self) -> &[PageId] {
        &self.0[..self.0.partition_point(|&page| page != NO_PAGE)]
    }
}

/// The best routes that end at a page and that start at it, with the sessions that take them.
pub struct Surroundings {
    pub to: Vec<(Route, u32)>,
    pub from: Vec<(Route, u32)>,
}

#[derive(Default)]
struct Tally {
    sessions: u32,
    last_seen_in: u32,
}

/// The `k` best routes to and from each of `centres`.
pub fn surroundings(
    sessions: &Sessions,
    centres: &[PageId],
    k: usize,
    keep_backtracks: bool,
    cancel: &Cancel,
) -> Result<Vec<Surroundings>> {
    let (mut ending, mut starting) = (HashMap::new(), HashMap::new());
    for (route, tally) in count(sessions, centres, keep_backtracks, cancel)? {
        let (first, last) = (route.0[0], route.0[route.pages().len() - 1]);
        for (groups, page) in [(&mut ending, last), (&mut starting, first)] {
            groups.entry(page).or_insert_with(Vec::new).push((route, tally.sessions));
        }
    }
    let best = |group: Option<Vec<_>>| best_closed(group.unwrap_or_default(), k, &sessions.pages);
    let around = |centre| {
        cancel.check()?;
        Ok(Surroundings { to: best(ending.remove(centre)), from: best(starting.remove(centre)) })
    };
    centres.iter().map(around).collect()
}

/// Counts every route that has one of `centres` at either end.
fn count(
    sessions: &Sessions,
    centres: &[PageId],
    keep_backtracks: bool,
    cancel: &Cancel,
) -> Result<HashMap<Route, Tally>> {
    let mut is_centre = vec![false; sessions.pages.len()];
    centres.iter().for_each(|&page| is_centre[page as usize] = true);
    let (mut tallies, mut walk) = (HashMap::<Route, Tally>::new(), Walk::default());
    for (number, session) in (1..).zip(sessions.iter()) {
        cancel.check()?;
        let mut count_endings = |trail: &[PageId]| {
            for length in 2..=trail.len().min(LONGEST) {
                let pages = &trail[trail.len() - length..];
                if is_centre[pages[0] as usize] || is_centre[pages[length - 1] as usize] {
                    let tally = tallies.entry(Route::new(pages)).or_default();
                    tally.sessions += u32::from(tally.last_seen_in != number);
                    tally.last_seen_in = number;
                }
            }
        };
        if keep_backtracks {
            (1..=session.len()).for_each(|end| count_endings(&session[..end]));
        } else {
            walk.run(session, is_centre.len(), |stack, _| count_endings(stack));
        }
    }
    Ok(tallies)
}

/// The first `k` of the routes that no longer one with the same support contains.
fn best_closed(mut routes: Vec<(Route, u32)>, k: usize, pages: &Pages) -> Vec<(Route, u32)> {
    // Best first, a support at a time: most routes are rare, and are never looked at.
    routes.sort_unstable_by_key(|&(_, support)| Reverse(support));
    let mut best = Vec::new();
    for tied in routes.chunk_by(|a, b| a.1 == b.1) {
        if best.len() == k {
            break;
        }
        let mut contained = HashSet::new();
        for (route, _) in tied {
            let whole = route.pages();
            contained.extend((2..whole.len()).flat_map(|n| whole.windows(n)).map(Route::new));
        }
        let closed = tied.iter().copied().filter(|(route, _)| !contained.contains(route));
        let names = |(route, _): &(Route, u32)| {
            route.0.map(|page| (page != NO_PAGE).then(|| pages.key(page)))
        };
        best.extend(first_by(closed.collect(), k - best.len(), names));
    }
    best
}
