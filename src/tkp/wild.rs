//! Keeps one wild time from emptying a window, or from making all later sessions late.
//!
//! A session that is far from the newest is held aside until the next one shows whether the clock
//! really moved.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::bounded::{Added, Bounded};
use super::clock::{Forgetting, Moment};
use super::feed::{Feed, Glossary};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{PageId, Pages};

#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    pub time: Moment,
    pub pages: Pages,
    pub clicks: Vec<PageId>,
}

impl Bounded {
    /// Counts a session, unless its time is `leap` or more from the newest.
    pub fn count_or_hold(
        &mut self,
        session: &[PageId],
        time: Moment,
        leap: Moment,
        feed: &mut Feed,
        patience: Option<&Cancel>,
    ) -> Result<Added> {
        if self.judge_held(time, leap, patience)? == Added::NeedsFold {
            return Ok(Added::NeedsFold);
        }
        let ahead = self.newest.map_or(0.0, |newest| time - newest);
        let may_have_started_wild = -ahead >= leap && self.sessions == 1;
        if ahead < leap && !may_have_started_wild {
            return self.count(session, time, feed, patience);
        }
        let mut pages = Pages::default();
        let clicks = session.iter().map(|&page| pages.intern_from(feed.pages, page));
        self.held = Some(Held { time, clicks: clicks.collect::<Result<_>>()?, pages });
        Ok(Added::Yes)
    }

    /// Counts or drops the held session, by whether the next one's time bears it out.
    fn judge_held(
        &mut self,
        next: Moment,
        leap: Moment,
        patience: Option<&Cancel>,
    ) -> Result<Added> {
        let Some(held) = &self.held else { return Ok(Added::Yes) };
        if let Some(newest) = self.newest {
            let is_near = (next - held.time).abs() < leap;
            let leapt_ahead =
                held.time > newest && next - newest >= leap && (is_near || next > held.time);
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
        let added = self.count(
            &held.clicks,
            held.time,
            &mut Feed::new(&held.pages, &mut Glossary::default()),
            patience,
        );
        if !matches!(added, Ok(Added::Yes)) {
            self.held = Some(held);
        }
        added
    }

    /// The forest as answers see it.
    pub fn settled(&self, cancel: &Cancel) -> Result<Cow<'_, Self>> {
        let mut settled = Cow::Borrowed(self);
        if self.held.is_some() {
            settled.to_mut().settle(cancel)?;
        }
        Ok(settled)
    }

    /// Counts or drops the held session without waiting for the next.
    pub fn settle(&mut self, cancel: &Cancel) -> Result<()> {
        let is_wild = |held: &mut Held| {
            self.newest.is_some_and(|newest| !Forgetting::is_plausible(held.time - newest))
        };
        self.late += u64::from(self.held.take_if(is_wild).is_some());
        self.count_held(Some(cancel)).map(drop)
    }
}
