//! Times that are written as one number.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{DAY, Evidence, Reading, SECOND, calendar};
use crate::read::scan::leading_number;
use crate::sessions::Time;

/// Marks a count of microseconds whose unit is known, as that of a frame's timestamps is.
pub const MICROSECONDS_SUFFIX: &str = "us";

/// The years 1990 to 2099, in a spreadsheet's days since 1899-12-30.
const SPREADSHEET_DAYS: Range<i64> = 32_874..73_051;
const SPREADSHEET_EPOCH: i64 = 25_569;
const BILLION: i64 = 1_000_000_000;

/// A number, exact to nine places. Sorts by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Decimal {
    /// Both have the number's sign.
    whole: i64,
    billionths: i64,
}

impl From<i64> for Decimal {
    fn from(whole: i64) -> Self {
        Self { whole, billionths: 0 }
    }
}

impl Decimal {
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
        let (whole, rest) = leading_number(digits)?;
        let (billionths, rest) = fraction(rest);
        match rest {
            [] => Some(Self { whole: sign * whole, billionths: sign * billionths }),
            [b'e' | b'E', ..] => Self::scientific(text),
            _ => None,
        }
    }

    /// A spreadsheet saves a long number as `1.77253E+12`, which has lost the time of day.
    fn scientific(text: &[u8]) -> Option<Self> {
        if text.iter().position(|&byte| byte == b'E').is_some_and(|digits| digits < 10) {
            return None;
        }
        let value: f64 = str::from_utf8(text).ok()?.parse().ok()?;
        Some(Self { whole: value as i64, billionths: (value.fract() * 1e9) as i64 })
    }

    /// In microseconds, given the number of these units in a second.
    #[inline]
    fn time(self, per_second: i64) -> Time {
        if per_second > SECOND {
            return self.whole / (per_second / SECOND);
        }
        let whole = self.whole.saturating_mul(SECOND / per_second);
        whole.saturating_add(self.billionths / (per_second * 1000))
    }
}

/// The billionths after a decimal point or comma, if the text starts with one, and what follows.
#[inline]
pub fn fraction(text: &[u8]) -> (i64, &[u8]) {
    let [b'.' | b',', b'0'..=b'9', ..] = text else { return (0, text) };
    let (mut billionths, mut place, mut rest) = (0, BILLION, &text[1..]);
    while let [digit @ b'0'..=b'9', later @ ..] = rest {
        place /= 10;
        billionths += i64::from(digit - b'0') * place;
        rest = later;
    }
    (billionths, rest)
}

#[inline]
fn marked(text: &[u8]) -> Option<Time> {
    Some(Decimal::parse(text.strip_suffix(MICROSECONDS_SUFFIX.as_bytes())?)?.whole)
}

pub fn in_unit(text: &[u8], unit: &str) -> Option<Time> {
    if let Some(time) = marked(text) {
        return Some(time);
    }
    let power = ["s", "ms", "us", "ns"].iter().position(|&name| name == unit)?;
    Some(Decimal::parse(text)?.time(1000i64.pow(power as u32)))
}

/// Tells the unit by size: each covers the years 1973 to 5138.
#[inline]
pub fn epoch(text: &[u8], evidence: &mut Evidence) -> Option<Reading> {
    if let Some(time) = marked(text) {
        return Some(time.into());
    }
    let number = Decimal::parse(text)?;
    if SPREADSHEET_DAYS.contains(&number.whole) {
        // Seconds are not written to four places or more, but fractions of a day are.
        evidence.days |= number.billionths % 1_000_000 != 0;
        let milliseconds = (number.billionths * 86_400 + 500_000) / 1_000_000;
        let other = (number.whole - SPREADSHEET_EPOCH) * DAY + milliseconds * 1000;
        return Some(Reading { time: number.time(1), other: Some(other) });
    }
    evidence.not_days = true;
    let time = match number.whole.unsigned_abs() {
        size if size < 10u64.pow(11) => number.time(1),
        19_700_000_000_000..21_000_000_000_000 => calendar::compact(number.whole)?,
        size if size < 10u64.pow(14) => number.time(1000),
        size if size < 10u64.pow(17) => number.time(SECOND),
        _ => number.time(BILLION),
    };
    Some(time.into())
}
