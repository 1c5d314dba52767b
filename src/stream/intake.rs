//! All that is remembered of the inputs, and taking their blocks in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Mode;
use super::lane::Lane;
use super::ledger::{Ledger, PlaceId};
use super::queue::Queue;
use crate::error::{Error, Result};
use crate::read::account::{Account, Unreadable};
use crate::read::blocks::Block;
use crate::read::clicks::{Addresses, Clicks};
use crate::read::formats::Parsed;
use crate::read::times::{Evidence, SECOND};
use crate::sessions::{Sessions, Time};

/// Rows by which to judge a file that has not ended, or is not read from its start.
const ROWS_TO_JUDGE: u64 = 1000;
/// Clicks by which to judge how long a site's pauses are.
const CLICKS_TO_JUDGE: u64 = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Intake {
    pub ledger: Ledger,
    pub queues: BTreeMap<PlaceId, Queue>,
    /// Whether rows are clicks or whole sessions, once there is one.
    pub has_clicks: Option<bool>,
    pub pace: Pace,
    evidence: Evidence,
    pub addresses: Addresses,
    /// Never quotes a row, as that may hold an address.
    pub account: Account,
    /// This and the rest concern only the present run.
    #[serde(skip)]
    pub first_unreadable: Option<Unreadable>,
    #[serde(skip)]
    pub columns: Vec<(String, String)>,
    #[serde(skip)]
    pub notes: Vec<String>,
}

/// The pauses between clicks, by which to notice that a whole file is missing.
#[derive(Default, Serialize, Deserialize)]
pub struct Pace {
    clicks: u64,
    last: Time,
    longest_pause: Time,
}

impl Pace {
    /// Returns the pause before this click, if it is over twice as long as any before.
    #[inline]
    pub fn observe(&mut self, time: Time) -> Option<Time> {
        let pause = if self.clicks == 0 { 0 } else { time.saturating_sub(self.last) };
        let is_odd = pause / 2 > self.longest_pause && self.clicks >= CLICKS_TO_JUDGE;
        *self = Self {
            clicks: self.clicks + 1,
            last: time,
            longest_pause: self.longest_pause.max(pause),
        };
        is_odd.then_some(pause)
    }

    pub fn describe(pause: Time, file: &str) -> String {
        format!(
            "possible gap: there is no click in the {} minutes before {file} begins. \
             Is a file missing?",
            pause / (60 * SECOND)
        )
    }
}

impl Intake {
    /// Puts clicks in the lane's queue, and whole sessions in `sessions`.
    pub fn take_in(
        &mut self,
        lane: &mut Lane,
        blocks: Vec<(Block, Result<Parsed>)>,
        mode: Mode,
        sessions: &mut Vec<Sessions>,
    ) -> Result<()> {
        let (blocks, parsed): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
        let mut batches = Vec::new();
        for (block, parsed) in blocks.iter().zip(parsed) {
            let plan = block.layout.plan();
            self.check_kind(block, mode).map_err(|error| error.prefixed(&lane.name))?;
            if let Some(plan) = plan.filter(|_| self.columns.is_empty()) {
                self.columns.clone_from(&plan.chosen);
            }
            let mut account = match parsed? {
                Parsed::Sessions(mut listed) => {
                    if !listed.item_names.is_empty() {
                        let last_byte = block.offset + block.text().len() as u64 - 1;
                        self.ledger.place(lane.place).declared = last_byte;
                    }
                    let account = std::mem::take(&mut listed.account);
                    sessions.push(lane.name_items(listed)?);
                    account
                }
                Parsed::Clicks(mut clicks) => {
                    let account = std::mem::take(&mut clicks.account);
                    self.evidence.add(&clicks.evidence);
                    batches.push(clicks);
                    account
                }
            };
            lane.account.add(&account);
            let unreadable = account.first_unreadable.take();
            self.first_unreadable = self.first_unreadable.take().or(unreadable);
            self.account.add(&account);
        }
        let is_whole_file = lane.is_spent()
            && !mode.follows
            && lane.account.rows > self.ledger.place(lane.place).lines;
        lane.record(&blocks, self.ledger.place(lane.place));
        if is_whole_file || lane.account.rows >= ROWS_TO_JUDGE {
            lane.account.check_readable()?;
        }
        self.enqueue(lane, batches).map_err(|error| error.prefixed(&lane.name))
    }

    fn check_kind(&mut self, block: &Block, mode: Mode) -> Result<()> {
        let plan = block.layout.plan();
        let why = if *self.has_clicks.get_or_insert(plan.is_some()) != plan.is_some() {
            "a stream holds either clicks or whole sessions, and this is not like its earlier input"
        } else if plan.is_some_and(|plan| plan.order.is_some()) {
            "a stream is ordered by time, not by a column of numbers; use `navmine paths`"
        } else if mode.needs_times && plan.is_none_or(|plan| plan.time.is_none()) {
            "this has no times, so give window= or half_life= as a number of sessions"
        } else {
            return Ok(());
        };
        Err(Error::Data(why.into()))
    }

    fn enqueue(&mut self, lane: &Lane, mut batches: Vec<Clicks>) -> Result<()> {
        batches.retain(|batch| !batch.clicks.is_empty());
        if batches.is_empty() {
            return Ok(());
        }
        let queue = self.queues.entry(lane.place).or_default();
        queue.compact()?;
        for mut batch in batches {
            batch.settle_times(&self.evidence)?;
            self.addresses.add(batch.addresses);
            queue.all.add(&batch)?;
        }
        let first_time = &mut self.ledger.place(lane.place).first_time;
        if first_time.is_none() {
            (*first_time, queue.begins) = (queue.due(), Some(lane.name.clone()));
        }
        queue.first_time = first_time.unwrap_or_default();
        Ok(())
    }
}
