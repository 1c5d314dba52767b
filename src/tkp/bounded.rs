//! The forest under the bounded maintenance: for each step of its window, a summary of what has been
//! folded and a buffer of what has not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::budget::{Budget, Load};
use super::buffer::Buffer;
use super::clock::{Axis, Forgetting, Moment};
use super::feed::Feed;
use super::forward::{Counting, Walk};
use super::query::Evidence;
use super::summary::{Scaled, Summary};
use super::wild::Held;
use crate::answer::Scale;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::pages::{PageId, Pages};

#[derive(Clone, Serialize, Deserialize)]
pub struct Bounded {
    pub counting: Counting,
    pub budget: Budget,
    pub forgetting: Forgetting,
    /// Those that a buffer or a summary uses, and while there is room, any that they did.
    pub pages: Pages,
    /// By their number on the clock. Without a window there is just step 0.
    pub steps: BTreeMap<i64, Step>,
    /// The highest moment so far.
    pub newest: Option<Moment>,
    /// The sessions that were ever counted, and those that were left out.
    pub sessions: u64,
    pub late: u64,
    pub folds: u64,
    /// Changes whenever the pages are renumbered.
    #[serde(skip)]
    pub numbering: u64,
    /// The latest session, if its time is in doubt.
    pub held: Option<Held>,
    /// The clicks and sessions in all buffers.
    #[serde(skip)]
    pub buffered: (usize, usize),
    #[serde(skip)]
    walk: Walk,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Step {
    /// The units counted, as they weigh at the newest moment.
    pub total: f64,
    pub summary: Summary,
    /// The moment to whose weights the summary holds.
    pub folded_at: Moment,
    pub buffer: Buffer,
}

/// A fold takes a while, so a caller that cannot wait may be told to come back with a [`Cancel`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Added {
    Yes,
    NeedsFold,
}

impl Bounded {
    pub fn new(counting: Counting, budget: Budget, forgetting: Forgetting) -> Self {
        Self {
            counting,
            budget,
            forgetting,
            pages: Pages::default(),
            steps: BTreeMap::new(),
            newest: None,
            sessions: 0,
            late: 0,
            folds: 0,
            numbering: 0,
            held: None,
            buffered: (0, 0),
            walk: Walk::default(),
        }
    }

    #[inline]
    pub fn add(
        &mut self,
        session: &[PageId],
        time: Option<Moment>,
        feed: &mut Feed,
        patience: Option<&Cancel>,
    ) -> Result<Added> {
        self.check_size(session, feed)?;
        let Some(leap) = self.forgetting.leap() else {
            return self.count(session, self.sessions as Moment, feed, patience);
        };
        let missing =
            || Error::Argument("this forest forgets by time, so it needs time= or times=".into());
        self.count_or_hold(session, time.ok_or_else(missing)?, leap, feed, patience)
    }

    #[inline]
    pub fn check_size(&self, session: &[PageId], feed: &Feed) -> Result<()> {
        let load = |names, name_bytes| Load {
            clicks: session.len(),
            sessions: 1,
            times: 0,
            names,
            name_bytes,
        };
        if self.budget.takes(&load(feed.pages.len(), feed.pages.name_bytes())) {
            return Ok(());
        }
        let mut distinct = session.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let name_bytes = feed.name_bytes(&distinct);
        if self.budget.takes(&load(distinct.len(), name_bytes)) {
            return Ok(());
        }
        Err(Error::Limit(format!(
            "a session of {} clicks and {name_bytes} bytes of page names does not fit in {} bytes; raise memory=",
            session.len(),
            self.budget.memory
        )))
    }

    #[inline]
    pub fn count(
        &mut self,
        session: &[PageId],
        moment: Moment,
        feed: &mut Feed,
        patience: Option<&Cancel>,
    ) -> Result<Added> {
        let newest = self.newest.map_or(moment, |newest| newest.max(moment));
        let number = self.forgetting.step_of(moment);
        if moment < newest && number < self.forgetting.first_step(self.forgetting.step_of(newest)) {
            self.late += 1;
            return Ok(Added::Yes);
        }
        let Some(new) = self.make_room(session, feed, patience)? else {
            return Ok(Added::NeedsFold);
        };
        self.advance_to(newest);
        let units = self.store(session, (number, moment), feed, &new)?;
        let step = self.steps.entry(number).or_default();
        step.total += units as f64 * self.forgetting.weight(newest - moment);
        self.sessions += 1;
        Ok(Added::Yes)
    }

    /// Folds if `session` would overfill the buffers. Returns its pages that are new to the forest.
    #[inline]
    pub fn make_room(
        &mut self,
        session: &[PageId],
        feed: &mut Feed,
        patience: Option<&Cancel>,
    ) -> Result<Option<Vec<PageId>>> {
        let new = feed.look_up(session, &self.pages, self.numbering);
        let mut load = self.load();
        load.clicks += session.len();
        load.sessions += 1;
        load.names += new.len();
        load.name_bytes += feed.name_bytes(&new);
        if session.is_empty() || self.budget.buffers(&load, self.folds == 0) {
            return Ok(Some(new));
        }
        let Some(cancel) = patience else { return Ok(None) };
        self.fold(cancel)?;
        Ok(Some(feed.look_up(session, &self.pages, self.numbering)))
    }

    /// Buffers a session for which there is room, and returns how many units it is.
    #[inline]
    pub fn store(
        &mut self,
        session: &[PageId],
        (step, moment): (i64, Moment),
        feed: &mut Feed,
        new: &[PageId],
    ) -> Result<usize> {
        if session.is_empty() {
            return Ok(self.walk.units(session, 0, self.counting));
        }
        feed.introduce(new, &mut self.pages)?;
        let buffer = &mut self.steps.entry(step).or_default().buffer;
        if self.forgetting.decays() {
            buffer.moments.push(moment);
        }
        let stored = buffer.push(session, feed.ids(), self.counting == Counting::RawSessions);
        self.buffered = (self.buffered.0 + stored.len(), self.buffered.1 + 1);
        Ok(self.walk.units(stored, self.pages.len(), self.counting))
    }

    /// Moves the clock on, so that totals decay and steps leave the window.
    #[inline]
    pub fn advance_to(&mut self, newest: Moment) {
        let Some(before) = self.newest.replace(newest) else { return };
        if self.forgetting.decays() {
            let weight = self.forgetting.weight(newest - before);
            self.steps.values_mut().for_each(|step| step.total *= weight);
        } else if self.forgetting != Forgetting::Never {
            let first = self.forgetting.first_step(self.forgetting.step_of(newest));
            while let Some(oldest) = self.steps.first_entry()
                && *oldest.key() < first
            {
                let buffer = oldest.remove().buffer;
                self.buffered =
                    (self.buffered.0 - buffer.clicks.len(), self.buffered.1 - buffer.len());
            }
        }
    }

    pub fn recount_buffers(&mut self) {
        let buffers = || self.steps.values().map(|step| &step.buffer);
        self.buffered = (buffers().map(|b| b.clicks.len()).sum(), buffers().map(Buffer::len).sum());
    }

    #[inline]
    pub fn load(&self) -> Load {
        let (clicks, sessions) = self.buffered;
        let times = if self.forgetting.decays() { sessions } else { 0 };
        Load {
            clicks,
            sessions,
            times,
            names: self.pages.len(),
            name_bytes: self.pages.name_bytes(),
        }
    }

    pub fn nodes(&self) -> usize {
        self.steps.values().map(|step| step.summary.nodes.len()).sum()
    }

    pub fn total(&self) -> f64 {
        self.steps.values().fold(0.0, |total, step| total + step.total)
    }

    pub fn scale(&self) -> Scale {
        if self.forgetting.decays() { Scale::Weight } else { Scale::Count }
    }

    pub fn weight_of(&self, moment: Moment) -> f64 {
        self.forgetting.weight(self.newest.map_or(0.0, |newest| (newest - moment).max(0.0)))
    }

    pub fn scaled<'a>(&self, step: &'a Step) -> Scaled<'a> {
        Scaled { summary: &step.summary, scale: self.weight_of(step.folded_at) }
    }

    pub fn weights(&self, buffer: &Buffer) -> Vec<f64> {
        buffer.moments.iter().map(|&moment| self.weight_of(moment)).collect()
    }

    pub fn ask<T>(&self, question: impl FnOnce(&Evidence) -> Result<T>) -> Result<T> {
        let steps = || self.steps.values();
        let weights: Vec<Vec<f64>> = steps().map(|step| self.weights(&step.buffer)).collect();
        question(&Evidence {
            summaries: steps().map(|step| self.scaled(step)).collect(),
            batches: steps()
                .zip(&weights)
                .map(|(step, weights)| step.buffer.batch(weights))
                .collect(),
            pages: &self.pages,
            counting: self.counting,
            scale: self.scale(),
            total: self.total(),
        })
    }

    pub fn counts_sessions(&self) -> bool {
        self.forgetting.axis() == Some(Axis::Sessions)
    }
}
