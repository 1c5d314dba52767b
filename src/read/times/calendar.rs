//! Times that are written as a date, a time of day and a zone.

use jiff::civil::Date;

use super::numbers::fraction;
use super::{Reading, SECOND};
use crate::read::scan::leading_number;
use crate::sessions::Time;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// Abbreviations that stand for one offset only, in hours.
#[rustfmt::skip]
const ZONES: [(&str, i64); 15] = [
    ("z", 0), ("utc", 0), ("gmt", 0), ("cet", 1), ("cest", 2), ("eet", 2), ("eest", 3), ("jst", 9),
    ("est", -5), ("edt", -4), ("cdt", -5), ("mst", -7), ("mdt", -6), ("pst", -8), ("pdt", -7),
];

/// A date's midnight, and what its spelling shows about the order of day and month.
#[derive(Clone, Copy)]
pub enum Day {
    Certain(Time),
    OnlyDayFirst(Time),
    OnlyMonthFirst(Time),
    Either { day_first: Time, month_first: Time },
}

impl Day {
    #[inline]
    pub fn at(self, clock: Time) -> Reading {
        match self {
            Self::Certain(day) | Self::OnlyDayFirst(day) | Self::OnlyMonthFirst(day) => {
                (day + clock).into()
            }
            Self::Either { day_first, month_first } => {
                Reading { time: day_first + clock, other: Some(month_first + clock) }
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Part {
    Number { value: i64, digits: usize },
    Month(i64),
}

/// The date that the text starts with, and what follows it.
pub fn date(text: &[u8]) -> Option<(Day, &[u8])> {
    use Part::{Month, Number};
    let (first, after_first) = part(text)?;
    if let Number { value, digits: 8 } = first {
        return Some((Day::Certain(compact(value * 1_000_000)?), after_first));
    }
    let (second, rest) = part(after_first)?;
    let (third, rest) = part(rest)?;
    let Number { value: last, digits: last_digits @ (1 | 2 | 4) } = third else { return None };
    let year = match last {
        _ if last_digits == 4 => last,
        ..69 => 2000 + last,
        _ => 1900 + last,
    };
    let day = match (first, second) {
        (Number { value: year, digits: 4 }, Number { value: month, .. } | Month(month)) => {
            Day::Certain(midnight(year, month, last)?)
        }
        _ if last_digits == 1 => return None,
        (Number { value: day, .. }, Month(month)) | (Month(month), Number { value: day, .. }) => {
            Day::Certain(midnight(year, month, day)?)
        }
        (Number { value: a, .. }, Number { value: b, .. }) => {
            // Where dates are written with dots, the day comes first.
            let is_dotted = after_first.starts_with(b".");
            match (midnight(year, b, a), midnight(year, a, b)) {
                (Some(day), _) if a == b => Day::Certain(day),
                (Some(day_first), Some(month_first)) if !is_dotted => {
                    Day::Either { day_first, month_first }
                }
                (Some(day), _) => Day::OnlyDayFirst(day),
                (None, day) => Day::OnlyMonthFirst(day?),
            }
        }
        (Month(_), Month(_)) => return None,
    };
    Some((day, rest))
}

/// The next number or month, past punctuation, a weekday and the end of `3rd`.
fn part(mut text: &[u8]) -> Option<(Part, &[u8])> {
    loop {
        text =
            &text[text.iter().position(|byte| !b" -/.,[".contains(byte) && byte.is_ascii())?..];
        if let Some((value, rest)) = leading_number(text) {
            return Some((Part::Number { value, digits: text.len() - rest.len() }, rest));
        }
        let (name, rest) = word(text);
        let is = |start: &&str| name[..name.len().min(3)].eq_ignore_ascii_case(start.as_bytes());
        if let Some(month) = MONTHS.iter().position(is) {
            return Some((Part::Month(month as i64 + 1), rest));
        }
        WEEKDAYS.iter().chain(&["st", "nd", "rd", "th"]).position(is)?;
        text = rest;
    }
}

fn midnight(year: i64, month: i64, day: i64) -> Option<Time> {
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
    Some(date.ok()?.duration_since(Date::constant(1970, 1, 1)).as_secs() * SECOND)
}

/// `YYYYMMDDhhmmss` as one number.
pub fn compact(digits: i64) -> Option<Time> {
    let pair = |place: u32| digits / 100i64.pow(place) % 100;
    let day = midnight(digits / 100i64.pow(5), pair(4), pair(3))?;
    Some(day + seconds(pair(2), pair(1), pair(0))? * SECOND)
}

#[inline]
fn seconds(hour: i64, minute: i64, second: i64) -> Option<i64> {
    (hour <= 24 && minute < 60 && second <= 60).then(|| hour * 3600 + minute * 60 + second)
}

/// Whether the text has a time of day with no date before it.
pub fn is_time_of_day(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', b':', b'0'..=b'9', ..] | [b'0'..=b'2', b'0'..=b'9', b':', ..])
}

/// The time after midnight UTC that all that follows a date stands for.
#[inline]
pub fn time_of_day(text: &[u8]) -> Option<Time> {
    in_usual_spelling(text).or_else(|| in_any_spelling(text))
}

/// As in ISO 8601 and in logs: `Thh:mm:ss` and its kin, perhaps a fraction, and a zone in digits.
#[inline]
fn in_usual_spelling(text: &[u8]) -> Option<Time> {
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() & ones.is_ascii_digit())
            .then(|| i64::from((tens & 15) * 10 + (ones & 15)))
    };
    let &[b'T' | b' ' | b':', h, hh, b':', m, mm, b':', s, ss, ref rest @ ..] = text else {
        return None;
    };
    let (billionths, rest) = fraction(rest);
    let ahead = match *rest {
        [] | [b'Z'] => 0,
        [b' ', sign @ (b'+' | b'-'), h, hh, m, mm] | [sign @ (b'+' | b'-'), h, hh, b':', m, mm] => {
            seconds(pair(h, hh)?, pair(m, mm)?, 0)? * if sign == b'+' { 1 } else { -1 }
        }
        _ => return None,
    };
    Some((seconds(pair(h, hh)?, pair(m, mm)?, pair(s, ss)?)? - ahead) * SECOND + billionths / 1000)
}

fn in_any_spelling(text: &[u8]) -> Option<Time> {
    let is_filler =
        |byte: &u8| matches!(byte, b'T' | b' ' | b':' | b',' | b'a' | b't' | b'-' | b'_' | 0x80..);
    let Some(start) = text.iter().position(|byte| !is_filler(byte)) else { return Some(0) };
    let text = &text[start..];
    let (mut hour, minute, second, rest) = match leading_number(text)? {
        (hour, [mark @ (b':' | b'.'), rest @ ..]) if hour < 100 => match leading_number(rest)? {
            (minute, [next, rest @ ..]) if next == mark => {
                let (second, rest) = leading_number(rest)?;
                (hour, minute, second, rest)
            }
            (minute, rest) => (hour, minute, 0, rest),
        },
        (all, rest) if text.len() - rest.len() == 6 => {
            (all / 10_000, all / 100 % 100, all % 100, rest)
        }
        _ => return None,
    };
    let (billionths, rest) = fraction(rest);
    let mut rest = without_spaces(rest);
    if let [half @ (b'A' | b'a' | b'P' | b'p'), b'M' | b'm', later @ ..]
    | [half @ (b'A' | b'a' | b'P' | b'p'), b'.', b'M' | b'm', b'.', later @ ..] = rest
    {
        hour = hour % 12 + if half.eq_ignore_ascii_case(&b'p') { 12 } else { 0 };
        rest = without_spaces(later);
    }
    Some((seconds(hour, minute, second)? - zone(rest)?) * SECOND + billionths / 1000)
}

/// Seconds ahead of UTC: nothing, `Z`, `+01`, `+0100`, `+01:00`, `CET`, `GMT+0100 (a comment)`.
#[inline]
fn zone(text: &[u8]) -> Option<i64> {
    let (name, rest) = word(text);
    let named = || ZONES.iter().find(|zone| name.eq_ignore_ascii_case(zone.0.as_bytes()));
    let base = if name.is_empty() { 0 } else { named()?.1 * 3600 };
    let (sign, digits) = match rest {
        [b'+', digits @ ..] => (1, digits),
        [b'-', digits @ ..] => (-1, digits),
        [] | [b']' | b'[' | b' ', ..] => return Some(base),
        _ => return None,
    };
    let (hours, minutes) = match leading_number(digits)? {
        (hours, [b':', rest @ ..]) => (hours, leading_number(rest)?.0),
        (both, rest) if digits.len() - rest.len() > 2 => (both / 100, both % 100),
        (hours, _) => (hours, 0),
    };
    Some(sign * seconds(hours, minutes, 0)?)
}

#[inline]
fn word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count())
}

/// Takes off no-break spaces too, which some systems put before `PM`.
#[inline]
fn without_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ' | 0x80.., rest @ ..] = text {
        text = rest;
    }
    text
}
