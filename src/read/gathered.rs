//! Puts parsed blocks together, in the order of the input.

use std::mem;
use std::sync::Arc;

use super::account::Account;
use super::clicks::Clicks;
use super::formats::{Parsed, name_items};
use super::options::Options;
use super::visits::Visits;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::sessions::Sessions;

/// What was read, besides the sessions.
#[derive(Debug, Default)]
pub struct Summary {
    pub account: Account,
    /// Whether the rows were clicks, and not whole sessions.
    pub from_clicks: bool,
    pub visitors: Option<usize>,
    pub has_one_address: bool,
    /// The columns of the first table: see [`super::plan::Plan::chosen`].
    pub columns: Vec<(String, String)>,
}

/// The clicks, or else the whole sessions, in one part of a data set.
#[derive(Default)]
pub struct Part {
    pub clicks: Vec<Clicks>,
    pub sessions: Sessions,
    pub account: Account,
}

pub enum Done {
    Rows { input: Arc<str>, parsed: Box<Parsed>, columns: Vec<(String, String)> },
    EndOfInput,
}

#[derive(Default)]
pub struct Gathered {
    /// Only one of these two is used: inputs hold either clicks or whole sessions.
    visits: Option<Visits>,
    sessions: Sessions,
    /// If set, it takes the clicks in place of `visits`.
    loose: Option<Vec<Clicks>>,
    account: Account,
    columns: Vec<(String, String)>,
    current: Current,
}

/// What is known so far of the input that is being read.
#[derive(Default)]
struct Current {
    name: Option<Arc<str>>,
    account: Account,
    sessions: Sessions,
    item_names: Vec<(i64, String)>,
}

impl Gathered {
    /// For one part of a data set: it makes no sessions of its clicks.
    pub fn of_part() -> Self {
        Self { loose: Some(Vec::new()), ..Self::default() }
    }

    pub fn into_part(self) -> Result<Part> {
        let Self { loose, mut sessions, mut account, current, .. } = self;
        account.add(&current.account);
        sessions.append(current.sessions)?;
        Ok(Part { clicks: loose.unwrap_or_default(), sessions, account })
    }

    pub fn finish(self, options: &Options, cancel: &Cancel) -> Result<(Sessions, Summary)> {
        let Self { visits, sessions, mut account, columns, .. } = self;
        let Some(visits) = visits else {
            return Ok((sessions, Summary { account, ..Summary::default() }));
        };
        let (visitors, has_one_address) = (visits.visitors(), visits.addresses.is_one());
        let sessions = visits.finish(options, &mut account, cancel)?;
        Ok((sessions, Summary { account, from_clicks: true, visitors, has_one_address, columns }))
    }

    pub fn add(&mut self, done: Done) -> Result<()> {
        let Done::Rows { input, parsed, columns } = done else { return self.end_input() };
        if self.columns.is_empty() {
            self.columns = columns;
        }
        self.add_rows(*parsed).map_err(|error| error.prefixed(&input))?;
        self.current.name = Some(input);
        Ok(())
    }

    fn add_rows(&mut self, parsed: Parsed) -> Result<()> {
        match parsed {
            Parsed::Sessions(listed) => {
                self.current.account.add(&listed.account);
                self.current.item_names.extend(listed.item_names);
                self.current.sessions.append(listed.sessions)
            }
            Parsed::Clicks(_) if !self.sessions.is_empty() => {
                Err(mixed("clicks", "whole sessions"))
            }
            Parsed::Clicks(clicks) => {
                self.current.account.add(&clicks.account);
                let Some(loose) = &mut self.loose else {
                    return self.visits.get_or_insert_default().add(clicks);
                };
                loose.push(clicks);
                Ok(())
            }
        }
    }

    fn end_input(&mut self) -> Result<()> {
        let Current { name, account, mut sessions, item_names } = mem::take(&mut self.current);
        account.check_readable()?;
        self.account.add(&account);
        self.visits.iter_mut().for_each(Visits::end_input);
        if !item_names.is_empty() {
            sessions = name_items(&sessions, item_names)?;
        }
        self.add_sessions(sessions).map_err(|error| error.prefixed(name.unwrap_or_default()))
    }

    fn add_sessions(&mut self, sessions: Sessions) -> Result<()> {
        match self.visits {
            _ if sessions.is_empty() => Ok(()),
            Some(_) => Err(mixed("whole sessions", "clicks")),
            None => self.sessions.append(sessions),
        }
    }
}

pub fn mixed(these: &str, earlier: &str) -> Error {
    Error::Data(format!(
        "this holds {these}, but an earlier input holds {earlier}; read them apart"
    ))
}
