//! Sessions laid out for counting paths.
//!
//! A session's forward paths share their beginnings, and writing them all out can be quadratic. So
//! each session is kept as its own tree, in pre-order: `a b c a e` is `a b c ⊣ e ⊣`, where `b` has a
//! link to its sibling `e`. An occurrence of a path is the position of its last page.

use std::ops::Range;

use rayon::prelude::*;

use super::forward::{Counting, Walk};
use super::summary::MAX_PRUNED_DEPTH;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::PageId;
use crate::query::Shape;

/// Marks a position that holds no click. Its owner is the parent of the next position.
const STOP: u32 = 1 << 31;
/// Marks a position that has a later sibling.
const FORK: u32 = 1 << 30;
/// Marks a click whose page came earlier in its session, where that makes a path count only once.
const REPEAT: u32 = 1 << 29;
const FLAGS: u32 = FORK | REPEAT;
/// The parent of a session's first position.
const NOWHERE: u32 = u32::MAX;

/// A position, and the mark of the next, which saves a trip to memory when the path is extended.
pub type Occurrence = [u32; 2];

/// Some sessions: `offsets` has their borders within `clicks`.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub clicks: &'a [PageId],
    pub offsets: &'a [u32],
    /// One for each session, or none if all weigh 1.
    pub weights: &'a [f64],
}

impl<'a> Batch<'a> {
    pub fn len(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let weights = self.weights.get(range.clone()).unwrap_or_default();
        Self { offsets: &self.offsets[range.start..=range.end], weights, ..*self }
    }

    pub fn sessions(self) -> impl Iterator<Item = &'a [PageId]> {
        self.offsets.windows(2).map(|ends| &self.clicks[ends[0] as usize..ends[1] as usize])
    }

    fn for_threads(&self) -> impl Iterator<Item = Self> {
        const FEWEST_SESSIONS: usize = 1 << 11;
        let size = self.len().div_ceil(rayon::current_num_threads()).max(FEWEST_SESSIONS);
        (0..self.len())
            .step_by(size)
            .map(move |start| self.slice(start..self.len().min(start + size)))
    }

    /// The most positions that it takes: each fork's stop is paid for by a step back.
    fn positions(&self) -> usize {
        let clicks = self.offsets.last().map_or(0, |last| last - self.offsets[0]);
        clicks as usize + self.len() + 1
    }
}

#[derive(Default)]
pub struct Trails {
    marks: Vec<u32>,
    /// For a click, the first position of its session.
    owners: Vec<u32>,
    siblings: Vec<u32>,
    /// What an occurrence adds to a support. Empty if that is always 1.
    weights: Vec<f64>,
    /// The positions at which a path may start.
    starts: Vec<Range<u32>>,
    is_raw: bool,
    pub size: Size,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub longest_path: usize,
    /// Occurrences of any path, and of those that a pruned forest does not track.
    pub occurrences: usize,
    pub deep_occurrences: usize,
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
        let is_weighted =
            counting == Counting::ForwardPaths || batches.iter().any(|b| !b.weights.is_empty());
        let [mut marks, mut owners, mut siblings] = std::array::from_fn(|_| vec![0; positions]);
        let mut weights = vec![0.0; if is_weighted { positions } else { 0 }];

        let mut rest = (&mut marks[..], &mut owners[..], &mut siblings[..], &mut weights[..]);
        let mut base = 0;
        let share_out = |batch: &Batch| {
            let size = batch.positions();
            base += size;
            Part {
                base: (base - size) as u32,
                marks: rest.0.split_off_mut(..size).unwrap_or_default(),
                owners: rest.1.split_off_mut(..size).unwrap_or_default(),
                siblings: rest.2.split_off_mut(..size).unwrap_or_default(),
                weights: rest.3.split_off_mut(..size).unwrap_or_default(),
                ..Part::default()
            }
        };
        let mut parts: Vec<Part> = batches.iter().map(share_out).collect();
        // By page, the owner of its latest click.
        let scratch = || (Walk::default(), vec![0; page_count]);
        parts
            .par_iter_mut()
            .zip(&batches)
            .try_for_each_init(scratch, |scratch, (part, batch)| {
                part.fill(batch, counting, shape, scratch, cancel)
            })?;

        let size = parts.iter().fold(Size::default(), |sum, Part { size, .. }| Size {
            longest_path: sum.longest_path.max(size.longest_path),
            occurrences: sum.occurrences + size.occurrences,
            deep_occurrences: sum.deep_occurrences + size.deep_occurrences,
        });
        let starts = parts.into_iter().flat_map(|part| part.starts).collect();
        let is_raw = counting == Counting::RawSessions;
        Ok(Self { marks, owners, siblings, weights, starts, is_raw, size })
    }

    /// Visits each position that follows one of `ends`, or each start if there are none, with its
    /// page and whether that is a repeat. So that loops need not branch, stops come too, with a page
    /// that is out of all range.
    #[inline(always)]
    pub fn each_step(&self, ends: Option<&[Occurrence]>, mut visit: impl FnMut(u32, PageId, bool)) {
        let Some(ends) = ends else {
            for range in &self.starts {
                let marks = &self.marks[range.start as usize..range.end as usize];
                for (at, mark) in range.clone().zip(marks) {
                    visit(at, mark & !FLAGS, mark & REPEAT != 0);
                }
            }
            return;
        };
        for &[end, mut mark] in ends {
            let mut at = end + 1;
            loop {
                visit(at, mark & !FLAGS, mark & REPEAT != 0);
                if mark & FORK == 0 {
                    break;
                }
                at = self.siblings[at as usize];
                mark = self.marks[at as usize];
            }
        }
    }

    #[inline(always)]
    pub fn occurrence(&self, at: u32) -> Occurrence {
        [at, self.marks[at as usize + 1]]
    }

    #[inline]
    pub fn owner(&self, at: u32) -> u32 {
        self.owners[at as usize]
    }

    /// By position, what an occurrence adds to a support, unless that is always 1.
    pub fn weights(&self) -> Option<&[f64]> {
        (!self.weights.is_empty()).then_some(&self.weights)
    }

    /// How many of `ends`, the occurrences of a path of `length` pages, it takes to find the closed
    /// paths that begin with it. May say more than it takes.
    pub fn needed_for_closed(&self, ends: &[Occurrence], length: usize) -> usize {
        if let [[first, _], .., [last, _]] = *ends
            && self.is_raw
            && self.owner(first) == self.owner(last)
        {
            // Within one session, only the whole of it is closed.
            return usize::from(self.marks[first as usize - length] == STOP);
        }
        if self.always_follows_one_page(ends, length) { 0 } else { ends.len() }
    }

    fn always_follows_one_page(&self, ends: &[Occurrence], length: usize) -> bool {
        // A test costs the path's length, so long paths are tested ever more rarely.
        if length > 8 && !length.is_power_of_two() {
            return false;
        }
        let up = |at: u32, _| Some(parent(&self.marks, &self.owners, at as usize, 0)? as u32);
        let mut before = ends.iter().map(|&[end, _]| {
            (0..length).try_fold(end, up).map(|at| self.marks[at as usize] & !FLAGS)
        });
        before.next().flatten().is_some_and(|page| before.all(|other| other == Some(page)))
    }
}

/// The parent of a click, in arrays that begin at position `base`.
#[inline]
fn parent(marks: &[u32], owners: &[u32], at: usize, base: u32) -> Option<usize> {
    if marks[at - 1] & STOP == 0 {
        return Some(at - 1);
    }
    (owners[at - 1] != NOWHERE).then(|| (owners[at - 1] - base) as usize)
}

/// One batch's stretch of the arrays.
#[derive(Default)]
struct Part<'a> {
    base: u32,
    marks: &'a mut [u32],
    owners: &'a mut [u32],
    siblings: &'a mut [u32],
    weights: &'a mut [f64],
    starts: Vec<Range<u32>>,
    size: Size,
    used: usize,
    /// By depth, the latest position in the current session.
    latest: Vec<usize>,
    notes: Vec<Note>,
}

impl Part<'_> {
    fn fill(
        &mut self,
        batch: &Batch,
        counting: Counting,
        shape: &Shape,
        (walk, seen_in): &mut (Walk, Vec<u32>),
        cancel: &Cancel,
    ) -> Result<()> {
        let is_anchored = shape.anchors().count() > 0;
        let page_count = seen_in.len();
        self.push(STOP, NOWHERE);
        for (index, session) in batch.sessions().enumerate() {
            cancel.check()?;
            if is_anchored && !shape.anchors().all(|anchor| session.contains(&anchor)) {
                continue;
            }
            let start = self.used;
            let owner = self.base + start as u32;
            if counting == Counting::RawSessions {
                for (depth, &page) in (1..).zip(session) {
                    self.push_click(page, owner, depth, seen_in);
                }
            } else {
                self.latest.resize(self.latest.len().max(session.len() + 1), 0);
                walk.run(session, page_count, |stack, branches| {
                    self.push_forward(stack, branches, owner, seen_in);
                });
            }
            if is_anchored || !self.weights.is_empty() {
                let weight = batch.weights.get(index).copied().unwrap_or(1.0);
                self.weigh(start, weight, counting, shape);
            }
            self.push(STOP, NOWHERE);
        }
        if !is_anchored {
            self.starts.push(self.base..self.base + self.used as u32);
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, mark: u32, owner: u32) {
        self.marks[self.used] = mark;
        self.owners[self.used] = owner;
        self.used += 1;
    }

    #[inline]
    fn push_click(&mut self, page: PageId, owner: u32, depth: usize, seen_in: &mut [u32]) {
        let is_repeat = std::mem::replace(&mut seen_in[page as usize], owner) == owner;
        self.push(page | (u32::from(is_repeat) * REPEAT), owner);
        self.size.longest_path = self.size.longest_path.max(depth);
        self.size.occurrences += depth;
        self.size.deep_occurrences += depth.saturating_sub(MAX_PRUNED_DEPTH);
    }

    #[inline]
    fn push_forward(&mut self, stack: &[PageId], branches: bool, owner: u32, seen_in: &mut [u32]) {
        let depth = stack.len();
        if branches {
            self.push(STOP, self.base + self.latest[depth - 1] as u32);
            let sibling = self.latest[depth];
            self.marks[sibling] |= FORK;
            self.siblings[sibling] = self.base + self.used as u32;
        }
        self.latest[depth] = self.used;
        self.push_click(stack[depth - 1], owner, depth, seen_in);
    }

    /// Gives the clicks from `start` on their weights, and holds them to the anchors.
    fn weigh(&mut self, start: usize, weight: f64, counting: Counting, shape: &Shape) {
        let bit =
            |anchor: Option<PageId>, page, bit| u8::from(anchor.is_none_or(|a| a == page)) << bit;
        let anchors = |page| {
            bit(shape.start, page, 0) | bit(shape.end, page, 1) | bit(shape.through, page, 2)
        };
        const ALL: u8 = 0b111;
        const END: u8 = 0b010;

        self.notes.clear();
        for at in start..self.used {
            let mut note = Note::default();
            if self.marks[at] != STOP {
                note.below = anchors(self.marks[at] & !FLAGS);
                note.parent = parent(self.marks, self.owners, at, self.base).map(|at| at - start);
                note.above = note.below | note.parent.map_or(0, |parent| self.notes[parent].above);
                let is_leaf = at + 1 == self.used || self.marks[at + 1] == STOP;
                note.paths = u32::from(is_leaf && note.above == ALL);
            }
            self.notes.push(note);
        }
        for index in (0..self.notes.len()).rev() {
            let Note { parent, below, paths, .. } = self.notes[index];
            if let Some(parent) = parent {
                self.notes[parent].below |= below;
                self.notes[parent].paths += paths;
            }
        }

        for (at, note) in (start..).zip(&self.notes) {
            let position = self.base + at as u32;
            if note.paths == 0 || note.below & END == 0 {
                self.marks[at] = STOP | self.marks[at] & FORK;
                continue;
            }
            if counting == Counting::ForwardPaths {
                self.marks[at] &= !REPEAT;
                self.weights[at] = weight * f64::from(note.paths);
            } else if let Some(slot) = self.weights.get_mut(at) {
                *slot = weight;
            }
            let may_start = shape.allows_step(0, self.marks[at] & !FLAGS) && note.below == ALL;
            if may_start && shape.anchors().count() > 0 {
                match self.starts.last_mut() {
                    Some(last) if last.end == position => last.end += 1,
                    _ => self.starts.push(position..position + 1),
                }
            }
        }
    }
}

/// What [`Part::weigh`] knows of a position.
#[derive(Clone, Copy, Default)]
struct Note {
    parent: Option<usize>,
    /// A bit for each anchor that is not asked for, or lies here or above; here or below.
    above: u8,
    below: u8,
    /// The forward paths through here that have all anchors.
    paths: u32,
}
