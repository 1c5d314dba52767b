//! Times as logs, databases and spreadsheets spell them. One with no offset is taken as UTC.

mod calendar;
mod numbers;

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

pub use self::calendar::is_time_of_day;
use self::calendar::{Day, time_of_day};
pub use self::numbers::{Decimal, MICROSECONDS_SUFFIX};
use super::scan::quoted;
use crate::error::{Error, Result};
use crate::sessions::Time;

pub const SECOND: Time = 1_000_000;
pub const DAY: Time = 86_400 * SECOND;

/// A time, and what it is instead if its column turns out to put months first or to count days.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub time: Time,
    pub other: Option<Time>,
}

impl From<Time> for Reading {
    fn from(time: Time) -> Self {
        Self { time, other: None }
    }
}

/// What a column's values say about how its doubtful ones are to be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// One date of each kind: readable only with the day first, only with the month first, both.
    day_first: Option<String>,
    month_first: Option<String>,
    either_first: Option<String>,
    /// Whether some number looks like a spreadsheet's count of days, and whether some cannot be.
    days: bool,
    not_days: bool,
}

impl Evidence {
    pub fn add(&mut self, later: &Evidence) {
        let keep_first = |mine: &mut Option<String>, theirs: &Option<String>| {
            *mine = mine.take().or_else(|| theirs.clone());
        };
        keep_first(&mut self.day_first, &later.day_first);
        keep_first(&mut self.month_first, &later.month_first);
        keep_first(&mut self.either_first, &later.either_first);
        self.days |= later.days;
        self.not_days |= later.not_days;
    }

    /// Whether [`Reading::other`] is the right one.
    pub fn favours_other(&self) -> Result<bool> {
        match (&self.day_first, &self.month_first, &self.either_first) {
            (Some(day), Some(month), _) => Err(Error::Data(format!(
                "the date {day} has its day first, but {month} has its month first; \
                 say which is right with time_format=, such as \"%d/%m/%Y %H:%M:%S\""
            ))),
            (None, None, Some(date)) => Err(Error::Data(format!(
                "no date tells whether {date} has its day or its month first; say which with \
                 time_format=, such as \"%d/%m/%Y %H:%M:%S\" or \"%m/%d/%Y %H:%M:%S\""
            ))),
            (None, None, None) => Ok(self.days && !self.not_days),
            (_, month_first, _) => Ok(month_first.is_some()),
        }
    }
}

/// Reads the values of one column.
#[derive(Default)]
pub struct TimeParser {
    pub evidence: Evidence,
    /// The last date as it was spelled, since the next is nearly always the same.
    last: Option<(Vec<u8>, Day)>,
}

impl TimeParser {
    /// `format` is a `strftime` pattern or the unit of an epoch.
    #[inline(always)]
    pub fn parse(&mut self, text: &[u8], format: Option<&str>) -> Option<Reading> {
        match format {
            None => match self.on_last_date(text) {
                Some((day, clock)) => Some(day.at(clock)),
                None => self.in_any_spelling(text),
            },
            Some(format) => numbers::in_unit(text, format)
                .or_else(|| formatted(text, format))
                .map(Reading::from),
        }
    }

    #[inline]
    fn on_last_date(&self, text: &[u8]) -> Option<(&Day, Time)> {
        let (date, day) = self.last.as_ref()?;
        let rest = text.strip_prefix(&date[..])?;
        if rest.first().is_none_or(u8::is_ascii_digit) {
            return None;
        }
        Some((day, time_of_day(rest)?))
    }

    fn in_any_spelling(&mut self, text: &[u8]) -> Option<Reading> {
        if let Some(reading) = numbers::epoch(text, &mut self.evidence) {
            return Some(reading);
        }
        if is_time_of_day(text) {
            return time_of_day(text).map(Reading::from);
        }
        let (day, rest) = calendar::date(text)?;
        let reading = day.at(time_of_day(rest)?);
        let example = match day {
            Day::Certain(_) => &mut Some(String::new()),
            Day::OnlyDayFirst(_) => &mut self.evidence.day_first,
            Day::OnlyMonthFirst(_) => &mut self.evidence.month_first,
            Day::Either { .. } => &mut self.evidence.either_first,
        };
        example.get_or_insert_with(|| quoted(text));
        self.last = Some((text[..text.len() - rest.len()].to_vec(), day));
        Some(reading)
    }
}

fn formatted(text: &[u8], format: &str) -> Option<Time> {
    let parts = BrokenDownTime::parse(format, text).ok()?;
    if let Some(instant) = parts.timestamp() {
        return Some(instant.as_microsecond());
    }
    let date = if parts.year().is_some() {
        parts.to_date().ok()?
    } else {
        jiff::civil::Date::new(1972, parts.month().unwrap_or(1), parts.day().unwrap_or(1)).ok()?
    };
    let clock = if parts.hour().is_some() { parts.to_time().ok()? } else { Default::default() };
    let offset = parts.offset().unwrap_or(Offset::UTC);
    Some(offset.to_timestamp(date.to_datetime(clock)).ok()?.as_microsecond())
}
