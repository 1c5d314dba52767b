//! What became of each row: it was kept, or dropped for one reason.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Unreadable,
    Method,
    Status,
    NoPage,
    Asset,
    Excluded,
    Bot,
    NoVisitor,
    NoTime,
    Late,
    Reload,
}

/// The keys of `report.dropped`, in the order of [`Reason`].
const REASON_NAMES: [&str; 11] = [
    "unreadable",
    "method",
    "status",
    "no_page",
    "assets",
    "excluded",
    "bots",
    "no_visitor",
    "no_time",
    "late",
    "reloads",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unreadable {
    /// Such as `access.log, line 7`.
    pub place: String,
    pub why: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub rows: u64,
    pub kept: u64,
    dropped: [u64; REASON_NAMES.len()],
    pub first_unreadable: Option<Unreadable>,
}

impl Account {
    pub fn of_kept(rows: usize) -> Self {
        Self { rows: rows as u64, kept: rows as u64, ..Self::default() }
    }

    #[inline]
    pub fn keep(&mut self) {
        self.rows += 1;
        self.kept += 1;
    }

    #[inline]
    pub fn reject(&mut self, reason: Reason) {
        self.rows += 1;
        self.dropped[reason as usize] += 1;
    }

    pub fn reject_unreadable(&mut self, describe: impl FnOnce() -> Unreadable) {
        self.reject(Reason::Unreadable);
        self.first_unreadable.get_or_insert_with(describe);
    }

    /// Drops a row that an earlier step kept.
    #[inline]
    pub fn retract(&mut self, reason: Reason) {
        self.retract_many(reason, 1);
    }

    #[inline]
    pub fn retract_many(&mut self, reason: Reason, rows: u64) {
        self.kept -= rows;
        self.dropped[reason as usize] += rows;
    }

    pub fn count(&self, reason: Reason) -> u64 {
        self.dropped[reason as usize]
    }

    pub fn dropped(&self) -> impl Iterator<Item = (&'static str, u64)> {
        REASON_NAMES.into_iter().zip(self.dropped).filter(|&(_, count)| count > 0)
    }

    /// Adds the account of later rows.
    pub fn add(&mut self, later: &Account) {
        self.rows += later.rows;
        self.kept += later.kept;
        for (total, count) in self.dropped.iter_mut().zip(later.dropped) {
            *total += count;
        }
        if self.first_unreadable.is_none() {
            self.first_unreadable.clone_from(&later.first_unreadable);
        }
    }

    pub fn check_readable(&self) -> Result<()> {
        let Some(first) = self.mostly_unreadable() else { return Ok(()) };
        let (bad, all) = (self.count(Reason::Unreadable), self.rows);
        let why = format!("{}. Most rows are unreadable: {bad} of {all}", first.why);
        Err(Error::Data(why).prefixed(&first.place))
    }

    /// The first unreadable row, if most are.
    pub fn mostly_unreadable(&self) -> Option<&Unreadable> {
        self.first_unreadable.as_ref().filter(|_| self.count(Reason::Unreadable) * 2 > self.rows)
    }
}
