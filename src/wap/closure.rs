//! Tests one pattern for closedness against the sessions themselves.
//!
//! A top-k search must know at once whether a row counts, and cannot wait to compare candidates.

use hashbrown::HashSet;

use super::bag::{Bag, Branches, Code, HOLE};
use super::embed::{contains, ends, within_reach};
use crate::query::Shape;

pub struct Closure {
    bag: Bag,
    /// By page, the branches that have it.
    branches_with: Vec<Vec<u32>>,
    shape: Shape,
    max_gap: Option<usize>,
}

impl Closure {
    pub fn new(bag: Bag, shape: Shape, max_gap: Option<usize>) -> Self {
        let mut branches_with = vec![Vec::new(); bag.alphabet];
        for (index, branch) in (0..).zip(bag.iter()) {
            for &code in branch.steps.iter().filter(|&&code| code != HOLE) {
                let branches = &mut branches_with[code as usize];
                if branches.last() != Some(&index) {
                    branches.push(index);
                }
            }
        }
        Self { bag, branches_with, shape, max_gap }
    }

    pub fn is_closed(&self, pattern: &[Code]) -> bool {
        let room = self.shape.max_length - pattern.len();
        if room == 0 {
            return true;
        }
        let lists = pattern.iter().map(|&code| &self.branches_with[code as usize]);
        let shortest = lists.min_by_key(|list| list.len()).expect("a pattern has a page");
        let sessions = shortest.iter().map(|&index| self.bag.branch(index as usize).steps);
        let Some(gap) = self.max_gap else {
            return !self.takes_a_page(pattern, sessions.filter(|steps| contains(steps, pattern)));
        };
        // If a longer row holds the pattern as a path, so does one that is longer at one end only.
        let reversed = |steps: &[Code]| steps.iter().rev().copied().collect::<Vec<_>>();
        !goes_on(pattern, sessions.clone(), gap, self.shape.end, room)
            && !goes_on(&reversed(pattern), sessions.map(reversed), gap, self.shape.start, room)
    }

    /// Whether one page can be put somewhere into `pattern` in all of its `sessions`.
    fn takes_a_page<'a>(
        &self,
        pattern: &[Code],
        sessions: impl Iterator<Item = &'a [Code]>,
    ) -> bool {
        // For each place in the pattern, the pages that every session so far has there, sorted.
        let mut common: Vec<(usize, Vec<Code>)> = Vec::new();
        for (index, session) in sessions.enumerate() {
            let periods = periods(pattern, session);
            if index == 0 {
                common.extend(periods.iter().enumerate().map(|(place, period)| {
                    let first = self.shape.start.filter(|_| place == 0);
                    let last = self.shape.end.filter(|_| place == pattern.len());
                    let fits = |&page: &Code| first.or(last).is_none_or(|anchor| anchor == page);
                    (place, sorted_set(period.iter().copied().filter(fits)))
                }));
            }
            common.retain_mut(|(place, pages)| {
                let shared =
                    periods[*place].iter().filter(|page| pages.binary_search(page).is_ok());
                *pages = sorted_set(shared.copied());
                !pages.is_empty()
            });
            if common.is_empty() {
                return false;
            }
        }
        true
    }
}

/// For each place in `pattern`, the widest part of `session` that can lie there.
fn periods<'a>(pattern: &[Code], session: &'a [Code]) -> Vec<&'a [Code]> {
    let mut stops = vec![session.len(); pattern.len() + 1];
    for (place, page) in pattern.iter().enumerate().rev() {
        stops[place] =
            session[..stops[place + 1]].iter().rposition(|step| step == page).unwrap_or(0);
    }
    let mut start = 0;
    let period = |(place, &stop): (usize, &usize)| {
        let period = &session[start..stop];
        let next = session[start..].iter().position(|step| Some(step) == pattern.get(place));
        start += next.map_or(0, |offset| offset + 1);
        period
    };
    stops.iter().enumerate().map(period).collect()
}

/// Whether `pattern` goes on to `anchor`, or without one by any page, in all sessions that have it.
fn goes_on<S: AsRef<[Code]>>(
    pattern: &[Code],
    sessions: impl Iterator<Item = S>,
    gap: usize,
    anchor: Option<Code>,
    room: usize,
) -> bool {
    let next_pages = |session: &S, ends: &[usize]| {
        let session = session.as_ref();
        sorted_set(within_reach(ends, gap, session.len()).map(|at| session[at]))
    };
    let narrow = |common: &mut Option<Vec<Code>>, pages: Vec<Code>| {
        let common = common.get_or_insert_with(|| pages.clone());
        common.retain(|page| *page != HOLE && pages.binary_search(page).is_ok());
        !common.is_empty()
    };

    // Most patterns are settled by their first few sessions.
    let (mut supporters, mut start, mut common) = (Vec::new(), Vec::new(), None);
    for session in sessions {
        let ends = ends(session.as_ref(), pattern, gap);
        if !ends.is_empty() {
            if !narrow(&mut common, next_pages(&session, &ends)) {
                return false;
            }
            supporters.push(session);
            start.push(ends);
        }
    }
    let Some(anchor) = anchor else { return true };

    let mut seen = HashSet::new();
    let mut states = vec![start];
    for _ in 0..room {
        for state in std::mem::take(&mut states) {
            let each = || supporters.iter().zip(&state);
            let mut common = None;
            if !each().all(|(session, ends)| narrow(&mut common, next_pages(session, ends))) {
                continue;
            }
            for page in common.into_iter().flatten() {
                if page == anchor {
                    return true;
                }
                let step = |(session, ends): (&S, &Vec<usize>)| {
                    let reached = within_reach(ends, gap, session.as_ref().len());
                    reached.filter(|&at| session.as_ref()[at] == page).collect()
                };
                let next: Vec<Vec<usize>> = each().map(step).collect();
                if seen.insert(next.clone()) {
                    states.push(next);
                }
            }
        }
        if states.is_empty() {
            break;
        }
    }
    false
}

fn sorted_set(pages: impl Iterator<Item = Code>) -> Vec<Code> {
    let mut pages: Vec<Code> = pages.collect();
    pages.sort_unstable();
    pages.dedup();
    pages
}
