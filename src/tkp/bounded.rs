//! The forest under the bounded maintenance: for each step of its window, a summary of what has been
//! folded and a buffer of what has not.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::budget::{Budget, Load};
use super::buffer::Buffer;
use super::clock::{Axis, Forgetting, MAX_MOMENT};
use super::forward::{Counting, Walk};
use super::query::Evidence;
use super::summary::{Scaled, Summary};
use crate::answer::Scale;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::pages::{PageId, Pages};
use crate::sessions::{Sessions, Time};

#[derive(Clone, Serialize, Deserialize)]
pub struct Bounded {
    pub counting: Counting,
    pub budget: Budget,
    pub forgetting: Forgetting,
    /// Those that a buffer or a summary uses, and until the next fold, any that they did.
    pub pages: Pages,
    /// By their number on the clock. Without a window there is just step 0.
    pub steps: BTreeMap<i64, Step>,
    /// The highest moment so far.
    pub newest: Option<i64>,
    /// The sessions that were ever counted, and those that were left out.
    pub sessions: u64,
    pub late: u64,
    /// How often the pages were renumbered.
    pub folds: u64,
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
    pub folded_at: i64,
    pub buffer: Buffer,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    pub time: Time,
    pub pages: Pages,
    pub clicks: Vec<PageId>,
}

/// Sessions come with pages of their own. This remembers what a forest calls them.
pub struct Feed<'a> {
    pub pages: &'a Pages,
    pub ids: Vec<PageId>,
    /// The forest's `folds` for which `ids` hold.
    folds: u64,
}

const UNKNOWN: PageId = PageId::MAX;

impl<'a> Feed<'a> {
    pub fn new(pages: &'a Pages) -> Self {
        Self { pages, ids: vec![UNKNOWN; pages.len()], folds: 0 }
    }

    /// Looks up the pages of `session` in `known`, and lists those that are not there.
    #[inline]
    pub fn look_up(&mut self, session: &[PageId], known: &Pages, folds: u64) -> Vec<PageId> {
        if std::mem::replace(&mut self.folds, folds) != folds {
            self.ids.fill(UNKNOWN);
        }
        let mut new = Vec::new();
        for &page in session {
            if self.ids[page as usize] == UNKNOWN {
                match known.find_from(self.pages, page) {
                    Some(id) => self.ids[page as usize] = id,
                    None => new.push(page),
                }
            }
        }
        if new.len() > 1 {
            new.sort_unstable();
            new.dedup();
        }
        new
    }

    #[inline]
    pub fn introduce(&mut self, new: &[PageId], known: &mut Pages) -> Result<()> {
        for &page in new {
            self.ids[page as usize] = known.intern_from(self.pages, page)?;
        }
        Ok(())
    }

    fn name_bytes(&self, pages: &[PageId]) -> usize {
        pages.iter().map(|&page| self.pages.key(page).len()).sum()
    }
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
            held: None,
            buffered: (0, 0),
            walk: Walk::default(),
        }
    }

    #[inline]
    pub fn add(
        &mut self,
        session: &[PageId],
        time: Option<Time>,
        feed: &mut Feed,
        patience: Option<&Cancel>,
    ) -> Result<Added> {
        self.check_size(session, feed)?;
        let Some(leap) = self.forgetting.leap() else {
            return self.count(session, self.sessions as i64, feed, patience);
        };
        let missing = || Error::Argument("a forest that forgets by time needs each session's time".into());
        let time = time.ok_or_else(missing)?.clamp(-MAX_MOMENT, MAX_MOMENT);
        if self.judge_held(time, leap, patience)? == Added::NeedsFold {
            return Ok(Added::NeedsFold);
        }
        let ahead = self.newest.map_or(0, |newest| time - newest);
        if ahead >= leap || (-ahead >= leap && self.sessions == 1) {
            let mut alone = Sessions::default();
            for &page in session {
                let page = alone.pages.intern_from(feed.pages, page)?;
                alone.push_click(page);
            }
            alone.end_session(None)?;
            self.held = Some(Held { time, clicks: alone.clicks().to_vec(), pages: alone.pages });
            return Ok(Added::Yes);
        }
        self.count(session, time, feed, patience)
    }

    /// Counts or drops the held session, by whether the next one's time bears it out.
    fn judge_held(&mut self, next: Time, leap: i64, patience: Option<&Cancel>) -> Result<Added> {
        let Some(held) = &self.held else { return Ok(Added::Yes) };
        if let Some(newest) = self.newest {
            let is_near = (next - held.time).abs() < leap;
            let leapt_ahead = held.time > newest && next - newest >= leap && (is_near || next > held.time);
            let started_wild = held.time < newest && newest - next >= leap && is_near;
            if started_wild {
                self.steps.clear();
                (self.newest, self.sessions, self.buffered) = (None, 0, (0, 0));
                self.late += 1;
            } else if !leapt_ahead {
                self.held = None;
                self.late += 1;
            }
        }
        self.count_held(patience)
    }

    fn count_held(&mut self, patience: Option<&Cancel>) -> Result<Added> {
        let Some(held) = self.held.take() else { return Ok(Added::Yes) };
        let added = self.count(&held.clicks, held.time, &mut Feed::new(&held.pages), patience);
        if !matches!(added, Ok(Added::Yes)) {
            self.held = Some(held);
        }
        added
    }

    /// The forest as answers see it: with the held session counted, or else dropped.
    pub fn settled(&self, cancel: &Cancel) -> Result<Cow<'_, Self>> {
        let Some(held) = &self.held else { return Ok(Cow::Borrowed(self)) };
        let mut settled = self.clone();
        if self.newest.is_none_or(|newest| Forgetting::is_plausible(held.time - newest)) {
            let _ = settled.count_held(Some(cancel))?;
        } else {
            settled.held = None;
            settled.late += 1;
        }
        Ok(Cow::Owned(settled))
    }

    #[inline]
    pub fn check_size(&self, session: &[PageId], feed: &Feed) -> Result<()> {
        let load = |names, name_bytes| Load { clicks: session.len(), sessions: 1, times: 0, names, name_bytes };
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
    fn count(&mut self, session: &[PageId], moment: i64, feed: &mut Feed, patience: Option<&Cancel>) -> Result<Added> {
        let newest = self.newest.map_or(moment, |newest| newest.max(moment));
        if self.forgetting.step_of(moment) < self.forgetting.oldest_step(newest) {
            self.late += 1;
            return Ok(Added::Yes);
        }
        let Some(new) = self.make_room(session, feed, patience)? else { return Ok(Added::NeedsFold) };
        self.advance_to(newest);
        let units = self.store(session, moment, feed, &new)?;
        let step = self.steps.entry(self.forgetting.step_of(moment)).or_default();
        step.total += units as f64 * self.forgetting.weight(newest - moment);
        self.sessions += 1;
        Ok(Added::Yes)
    }

    /// Folds if `session` would overfill the buffers. Returns its pages that are new to the forest.
    #[inline]
    pub fn make_room(&mut self, session: &[PageId], feed: &mut Feed, patience: Option<&Cancel>) -> Result<Option<Vec<PageId>>> {
        let new = feed.look_up(session, &self.pages, self.folds);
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
        Ok(Some(feed.look_up(session, &self.pages, self.folds)))
    }

    /// Buffers a session for which there is room, and returns how many units it is.
    #[inline]
    pub fn store(&mut self, session: &[PageId], moment: i64, feed: &mut Feed, new: &[PageId]) -> Result<usize> {
        if session.is_empty() {
            return Ok(self.walk.units(session, 0, self.counting));
        }
        feed.introduce(new, &mut self.pages)?;
        let buffer = &mut self.steps.entry(self.forgetting.step_of(moment)).or_default().buffer;
        if self.forgetting.decays() {
            buffer.moments.push(moment);
        }
        let stored = buffer.push(session, &feed.ids, self.counting == Counting::RawSessions);
        self.buffered = (self.buffered.0 + stored.len(), self.buffered.1 + 1);
        Ok(self.walk.units(stored, self.pages.len(), self.counting))
    }

    /// Moves the clock on, so that totals decay and steps leave the window.
    #[inline]
    pub fn advance_to(&mut self, newest: i64) {
        let Some(before) = self.newest.replace(newest) else { return };
        if self.forgetting.decays() {
            let weight = self.forgetting.weight(newest - before);
            self.steps.values_mut().for_each(|step| step.total *= weight);
        } else if self.forgetting.step_of(newest) > self.forgetting.step_of(before) {
            while let Some(oldest) = self.steps.first_entry()
                && *oldest.key() < self.forgetting.oldest_step(newest)
            {
                let buffer = oldest.remove().buffer;
                self.buffered = (self.buffered.0 - buffer.clicks.len(), self.buffered.1 - buffer.len());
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
        Load { clicks, sessions, times, names: self.pages.len(), name_bytes: self.pages.name_bytes() }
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

    pub fn weight_of(&self, moment: i64) -> f64 {
        self.forgetting.weight(self.newest.map_or(0, |newest| (newest - moment).max(0)))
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
            batches: steps().zip(&weights).map(|(step, weights)| step.buffer.batch(weights)).collect(),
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
