//! Sessions laid out for counting paths.
//!
//! A session's forward paths share their beginnings, and writing them all out can be quadratic. So
//! each session is kept as its own tree, in pre-order: `a b c a e` is `a b c ⊣ e ⊣`, where `b` has a
//! link to its sibling `e`. An occurrence of a path is the position of its last page.
//!
//! A short session that comes again is only counted, in the marks of the first.

use std::hint::select_unpredictable;
use std::ops::Range;

use prefetch_index::prefetch_index;
use rayon::prelude::*;

use super::batch::Batch;
use super::forward::{Counting, Walk};
use super::marks::{Coding, FIRST, FORK, Mark, STOP};
use super::stretch::Stretch;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::query::Shape;

/// The parent of a session's first position.
pub const NOWHERE: u32 = u32::MAX;

/// A position, and the mark of the next, which saves a trip to memory when the path is extended.
pub type Occurrence = [u32; 2];

/// The positions to which a path can go on.
#[derive(Clone, Copy)]
pub enum Steps<'a> {
    /// For the empty path.
    Starts(&'a [Range<u32>]),
    /// The children of these.
    After(&'a [Occurrence]),
}

#[derive(Default)]
pub struct Trails {
    marks: Vec<Mark>,
    pub coding: Coding,
    /// For a fork, its next sibling. For a stop, the parent of the next position.
    links: Vec<u32>,
    /// What an occurrence adds to a support. Empty if the marks tell that.
    weights: Vec<f64>,
    /// The positions at which a path may start.
    starts: Vec<Range<u32>>,
    is_raw: bool,
    /// Whether all of a session's occurrences count, or just its first.
    pub counts_repeats: bool,
    pub size: Size,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub longest_path: usize,
    /// Occurrences of any path, and of those that a pruned forest does not track.
    pub occurrences: usize,
    pub deep_occurrences: usize,
}

impl Size {
    #[inline]
    pub fn add(&mut self, longest_path: usize, occurrences: usize, deep_occurrences: usize) {
        self.longest_path = self.longest_path.max(longest_path);
        self.occurrences += occurrences;
        self.deep_occurrences += deep_occurrences;
    }
}

impl Trails {
    /// Leaves out what cannot be part of a path with the anchors of `shape`.
    pub fn new(
        batches: &[Batch],
        counting: Counting,
        shape: &Shape,
        page_count: usize,
        cancel: &Cancel,
    ) -> Result<Self> {
        let batches: Vec<Batch> = batches.iter().flat_map(Batch::for_threads).collect();
        let positions = batches.iter().map(Batch::positions).sum();
        let counts_repeats = counting == Counting::ForwardPaths;
        let is_raw = counting == Counting::RawSessions;
        let (mut marks, coding) = (vec![0; positions], Coding::new(page_count));
        let is_too_long = |session: &[_]| session.len() > coding.most_copies() as usize;
        let is_weighted = batches.iter().any(|batch| {
            !batch.weights.is_empty() || counts_repeats && batch.sessions().any(is_too_long)
        });
        let mut links = vec![0; if is_raw { 0 } else { positions }];
        let mut weights = vec![0.0; if is_weighted { positions } else { 0 }];

        let (mut rest, mut end) = ((&mut marks[..], &mut links[..], &mut weights[..]), 0);
        let share_out = |batch: &Batch| {
            let size = batch.positions();
            end += size;
            Stretch::new(
                (end - size) as u32,
                coding,
                rest.0.split_off_mut(..size).unwrap_or_default(),
                rest.1.split_off_mut(..size).unwrap_or_default(),
                rest.2.split_off_mut(..size).unwrap_or_default(),
            )
        };
        let mut stretches: Vec<Stretch> = batches.iter().map(share_out).collect();
        let fill = |walk: &mut Walk, (stretch, batch): (&mut Stretch, &Batch)| {
            stretch.fill(batch, counting, shape, (walk, page_count), cancel)
        };
        stretches.par_iter_mut().zip(&batches).try_for_each_init(Walk::default, fill)?;

        let (mut size, mut starts) = (Size::default(), Vec::new());
        for Stretch { size: part, starts: more, .. } in stretches {
            size.add(part.longest_path, part.occurrences, part.deep_occurrences);
            starts.extend(more);
        }
        Ok(Self { marks, coding, links, weights, starts, is_raw, counts_repeats, size })
    }

    pub fn starts(&self) -> Steps<'_> {
        Steps::Starts(&self.starts)
    }

    /// Splits `steps` between sessions, or returns nothing if that does not pay. Each part costs a
    /// table of all pages. Weights are never split, as their sums would depend on the threads.
    #[inline]
    pub fn for_threads<'a>(&self, steps: Steps<'a>, page_count: usize) -> Vec<Steps<'a>> {
        const FEWEST_STEPS: usize = 1 << 13;
        let size = match steps {
            Steps::Starts(ranges) => ranges.iter().map(Range::len).sum(),
            Steps::After(ends) => ends.len(),
        };
        let most = size / FEWEST_STEPS.max(4 * page_count);
        if most < 2 || !self.weights.is_empty() || rayon::current_num_threads() == 1 {
            return Vec::new();
        }
        let parts = most.min(rayon::current_num_threads());
        match steps {
            Steps::After(ends) => {
                split(ends, parts, |end| end[1] & FIRST != 0).map(Steps::After).collect()
            }
            Steps::Starts(ranges) => {
                let is_border =
                    |range: &Range<u32>| self.marks[range.start as usize] & (STOP | FIRST) != 0;
                split(ranges, parts, is_border).map(Steps::Starts).collect()
            }
        }
    }

    /// Visits each position of `steps` with its mark and a number for its session, from 1 up. So
    /// that loops need not branch, stops come too.
    #[inline(always)]
    pub fn each_step(&self, steps: Steps, mut visit: impl FnMut(u32, Mark, u32)) {
        let mut session = 0;
        match steps {
            Steps::Starts(ranges) => {
                for range in ranges {
                    let marks = &self.marks[range.start as usize..range.end as usize];
                    for (at, &mark) in range.clone().zip(marks) {
                        session += u32::from(mark & FIRST != 0);
                        visit(at, mark, session);
                    }
                }
            }
            // These have no forks, so prefetching would only cost.
            Steps::After(ends) if self.is_raw => {
                for &[end, mark] in ends {
                    session += u32::from(mark & FIRST != 0);
                    visit(end + 1, mark, session);
                }
            }
            Steps::After(ends) => self.each_child(ends, visit),
        }
    }

    /// As [`Self::each_step`], where sessions may fork.
    #[inline(always)]
    fn each_child(&self, ends: &[Occurrence], mut visit: impl FnMut(u32, Mark, u32)) {
        const AHEAD: usize = 32;
        let mut session = 0;
        for (index, &[end, mut mark]) in ends.iter().enumerate() {
            if let Some(&[end, mark]) = ends.get(index + AHEAD) {
                let fork = select_unpredictable(mark & FORK != 0, end as usize + 1, 0);
                prefetch_index(&self.links, fork);
                prefetch_index(&self.marks, fork);
            }
            session += u32::from(mark & FIRST != 0);
            let mut at = end + 1;
            loop {
                visit(at, mark, session);
                if mark & FORK == 0 {
                    break;
                }
                at = self.links[at as usize];
                mark = self.marks[at as usize];
            }
        }
    }

    /// An occurrence that does not have the next position's mark yet.
    #[inline(always)]
    pub fn unread(at: u32, is_first_in_session: bool) -> Occurrence {
        [at, u32::from(is_first_in_session) * FIRST]
    }

    #[inline(always)]
    pub fn read(&self, [at, first]: Occurrence) -> Occurrence {
        [at, self.marks.get(at as usize + 1).map_or(STOP, |mark| mark & !FIRST) | first]
    }

    #[inline]
    pub fn read_all(&self, occurrences: &mut [Occurrence]) {
        const PER_TASK: usize = 1 << 14;
        const AHEAD: usize = 128;
        let read = |part: &mut [Occurrence]| {
            for index in 0..part.len() {
                if let Some(&[at, _]) = part.get(index + AHEAD) {
                    prefetch_index(&self.marks, at as usize + 1);
                }
                part[index] = self.read(part[index]);
            }
        };
        if occurrences.len() <= PER_TASK {
            read(occurrences);
        } else {
            occurrences.par_chunks_mut(PER_TASK).for_each(read);
        }
    }

    /// By position, what an occurrence adds to a support, unless the marks tell that.
    pub fn weights(&self) -> Option<&[f64]> {
        (!self.weights.is_empty()).then_some(&self.weights)
    }

    /// How many of `ends`, the occurrences of a path of `length` pages, it takes to find the closed
    /// paths that begin with it. May say more than it takes.
    pub fn needed_for_closed(&self, ends: &[Occurrence], length: usize) -> usize {
        if let [[first, _], others @ ..] = ends
            && self.is_raw
            && others.iter().all(|[_, mark]| mark & FIRST == 0)
        {
            // Within one session, only the whole of it is closed.
            return usize::from(self.marks[*first as usize - length] == STOP);
        }
        if self.always_follows_one_page(ends, length) { 0 } else { ends.len() }
    }

    fn always_follows_one_page(&self, ends: &[Occurrence], length: usize) -> bool {
        // A test costs the path's length, so long paths are tested ever more rarely.
        if length > 8 && !length.is_power_of_two() {
            return false;
        }
        let up = |at, _| parent(&self.marks, &self.links, at, 0);
        let page_before = |&[end, _]: &Occurrence| {
            (0..length).try_fold(end as usize, up).map(|at| self.coding.page(self.marks[at]))
        };
        let mut before = ends.iter().map(page_before);
        before.next().flatten().is_some_and(|page| before.all(|other| other == Some(page)))
    }
}

/// Up to `parts` slices of about one size, each of which begins at a border.
fn split<T>(
    mut items: &[T],
    parts: usize,
    is_border: impl Fn(&T) -> bool,
) -> impl Iterator<Item = &[T]> {
    let size = items.len().div_ceil(parts);
    std::iter::from_fn(move || {
        let end = (size..items.len()).find(|&at| is_border(&items[at])).unwrap_or(items.len());
        items.split_off(..end).filter(|part| !part.is_empty())
    })
}

/// The parent of a click, in arrays that begin at position `base`.
#[inline]
pub fn parent(marks: &[u32], links: &[u32], at: usize, base: u32) -> Option<usize> {
    if marks[at - 1] & STOP == 0 {
        return Some(at - 1);
    }
    links.get(at - 1).filter(|&&link| link != NOWHERE).map(|link| (link - base) as usize)
}
