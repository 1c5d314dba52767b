//! Page views that are not yet in sessions.

use serde::{Deserialize, Serialize};

use super::account::Account;
use super::times::{Decimal, Evidence};
use crate::error::{Error, Result};
use crate::pages::{PageId, Pages};
use crate::sessions::Time;

/// How often long work looks whether it was cancelled.
pub const CLICKS_PER_CHECK: usize = 1 << 16;

/// A hash that stands for a visitor or a session, the same in every process. Zero is nobody.
pub type Key = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Click {
    pub visitor: Key,
    /// Covers the visitor too, since two may use the same session id.
    pub session: Key,
    /// Zero where the input has no times.
    pub time: Time,
    pub page: PageId,
}

impl Click {
    /// What the clicks of a session have in common.
    #[inline]
    pub fn key(&self) -> Key {
        if self.session == 0 { self.visitor } else { self.session }
    }
}

/// Whether all clicks come from one address, as they do behind a proxy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Addresses {
    #[default]
    None,
    One(Key),
    Many,
}

impl Addresses {
    pub fn is_one(self) -> bool {
        matches!(self, Self::One(_))
    }

    #[inline]
    pub fn add(&mut self, other: Addresses) {
        *self = match (*self, other) {
            (Self::None, only) | (only, Self::None) => only,
            (mine, _) if mine == other => mine,
            _ => Self::Many,
        };
    }
}

/// What gives clicks their order. With neither, they keep that of the input.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub has_times: bool,
    pub has_ranks: bool,
}

impl Order {
    /// Makes this the order of a data set, unless that has another.
    pub fn join(self, data_set: &mut Option<Order>) -> Result<()> {
        if *data_set.get_or_insert(self) != self {
            let why = "its clicks and the earlier ones are not both ordered by time";
            return Err(Error::Data(format!("{why}; read them apart")));
        }
        Ok(())
    }
}

/// The page views among some consecutive rows, in their order.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Clicks {
    pub clicks: Vec<Click>,
    /// Text pages still have their sites: see [`super::sites`]. Some may have no click.
    pub pages: Pages,
    /// One for each click, if a column gives the order.
    pub ranks: Vec<Decimal>,
    /// Positions in `clicks`, each with the time that it has if the evidence favours the other.
    pub other_times: Vec<(usize, Time)>,
    pub evidence: Evidence,
    pub has_times: bool,
    pub addresses: Addresses,
    pub account: Account,
}

impl Clicks {
    pub fn order(&self) -> Order {
        Order { has_times: self.has_times, has_ranks: !self.ranks.is_empty() }
    }

    /// Reads the doubtful times as `evidence`, which covers this batch, has them.
    pub fn settle_times(&mut self, evidence: &Evidence) -> Result<()> {
        if evidence.favours_other()? {
            self.other_times.iter().for_each(|&(at, time)| self.clicks[at].time = time);
        }
        Ok(())
    }
}
