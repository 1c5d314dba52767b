//! Writes one batch of sessions into its stretch of the trails.

use std::ops::Range;

use super::batch::Batch;
use super::copies::{Original, Originals, Seen};
use super::forward::{Counting, Walk};
use super::marks::{Coding, FIRST, FORK, STOP};
use super::summary::MAX_PRUNED_DEPTH;
use super::trails::{NOWHERE, Size, parent};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::PageId;
use crate::query::Shape;

#[derive(Default)]
pub struct Stretch<'a> {
    /// The position at which it begins.
    base: u32,
    coding: Coding,
    marks: &'a mut [u32],
    links: &'a mut [u32],
    weights: &'a mut [f64],
    pub starts: Vec<Range<u32>>,
    pub size: Size,
    used: usize,
    /// By depth, the latest position in the current session.
    latest: Vec<usize>,
    notes: Vec<Note>,
}

impl<'a> Stretch<'a> {
    pub fn new(
        base: u32,
        coding: Coding,
        marks: &'a mut [u32],
        links: &'a mut [u32],
        weights: &'a mut [f64],
    ) -> Self {
        Self { base, coding, marks, links, weights, ..Self::default() }
    }

    pub fn fill(
        &mut self,
        batch: &Batch,
        counting: Counting,
        shape: &Shape,
        (walk, page_count): (&mut Walk, usize),
        cancel: &Cancel,
    ) -> Result<()> {
        let is_anchored = shape.anchors().count() > 0;
        let needs_weighing = counting == Counting::ForwardPaths || !self.weights.is_empty();
        let mut originals = Originals::new(batch.len(), self.coding.most_copies());
        self.push_stop(NOWHERE);
        for (index, session) in batch.sessions().enumerate() {
            cancel.check()?;
            if session.is_empty()
                || is_anchored && !shape.anchors().all(|page| session.contains(&page))
            {
                continue;
            }
            let seen = if needs_weighing { Seen::First(None) } else { originals.see(session) };
            let Seen::First(slot) = seen else { continue };
            let (start, occurrences) = (self.used, self.size.occurrences);
            if counting == Counting::RawSessions {
                self.push_raw(session);
            } else {
                self.latest.resize(self.latest.len().max(session.len() + 1), 0);
                walk.run(session, page_count, |stack, branches| self.push_forward(stack, branches));
            }
            if is_anchored || needs_weighing {
                let weight = batch.weights.get(index).copied().unwrap_or(1.0);
                self.weigh(start, weight, counting, shape);
            }
            if !is_anchored {
                self.marks[start] |= FIRST;
            }
            if let Some(slot) = slot {
                let clicks = start as u32..self.used as u32;
                let occurrences = (self.size.occurrences - occurrences) as u32;
                let original = Original { session, clicks, occurrences, copies: 0 };
                self.add_copies(&std::mem::replace(slot, original));
            }
            self.push_stop(NOWHERE);
        }
        originals.iter().for_each(|original| self.add_copies(original));
        if !is_anchored {
            self.starts.push(self.base..self.base + self.used as u32);
        }
        Ok(())
    }

    /// The size counts copies too, or it would depend on how the sessions were shared out.
    #[inline]
    fn add_copies(&mut self, &Original { ref clicks, occurrences, copies, .. }: &Original) {
        if copies > 0 {
            let marks = &mut self.marks[clicks.start as usize..clicks.end as usize];
            marks.iter_mut().for_each(|mark| *mark = self.coding.with_copies(*mark, copies));
            self.size.occurrences += copies as usize * occurrences as usize;
        }
    }

    #[inline]
    fn push_stop(&mut self, parent_of_next: u32) {
        self.marks[self.used] = STOP;
        if let Some(link) = self.links.get_mut(self.used) {
            *link = parent_of_next;
        }
        self.used += 1;
    }

    #[inline]
    fn push_raw(&mut self, session: &[PageId]) {
        let (length, paths_in) = (session.len(), |length: usize| length * (length + 1) / 2);
        self.marks[self.used..][..length].copy_from_slice(session);
        self.used += length;
        self.size.add(length, paths_in(length), paths_in(length.saturating_sub(MAX_PRUNED_DEPTH)));
    }

    #[inline]
    fn push_forward(&mut self, stack: &[PageId], branches: bool) {
        let depth = stack.len();
        if branches {
            self.push_stop(self.base + self.latest[depth - 1] as u32);
            let sibling = self.latest[depth];
            self.marks[sibling] |= FORK;
            self.links[sibling] = self.base + self.used as u32;
        }
        self.latest[depth] = self.used;
        self.marks[self.used] = stack[depth - 1];
        self.used += 1;
        self.size.add(depth, depth, depth.saturating_sub(MAX_PRUNED_DEPTH));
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
                note.below = anchors(self.coding.page(self.marks[at]));
                note.parent = parent(self.marks, self.links, at, self.base).map(|at| at - start);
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

        let mut first = FIRST;
        for (at, note) in (start..).zip(&self.notes) {
            let position = self.base + at as u32;
            if note.paths == 0 || note.below & END == 0 {
                self.marks[at] = STOP | self.marks[at] & FORK;
                continue;
            }
            let units = if counting == Counting::ForwardPaths { note.paths } else { 1 };
            match self.weights.get_mut(at) {
                Some(slot) => *slot = weight * f64::from(units),
                None => self.marks[at] = self.coding.with_copies(self.marks[at], units - 1),
            }
            let may_start =
                shape.allows_step(0, self.coding.page(self.marks[at])) && note.below == ALL;
            if may_start && shape.anchors().count() > 0 {
                self.marks[at] |= std::mem::take(&mut first);
                match self.starts.last_mut() {
                    Some(last) if last.end == position => last.end += 1,
                    _ => self.starts.push(position..position + 1),
                }
            }
        }
    }
}

/// What [`Stretch::weigh`] knows of a position.
#[derive(Clone, Copy, Default)]
struct Note {
    parent: Option<usize>,
    /// A bit for each anchor that is not asked for, or lies here or above; here or below.
    above: u8,
    below: u8,
    /// The forward paths through here that have all anchors.
    paths: u32,
}
