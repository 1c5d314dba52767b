//! The common log format, and all that servers have put before and after it.

use std::net::{IpAddr, SocketAddr};

use super::LineFormat;
use crate::error::Result;
use crate::read::escapes::Escapes;
use crate::read::options::Options;
use crate::read::plan::{Columns, Plan};
use crate::read::scan::{closing_quote, find, find_either, is_digits, rsplit_once, split_once};

const COLUMNS: [&str; 9] =
    ["vhost", "forwarded_for", "address", "user", "time", "request", "status", "referer", "agent"];

#[derive(Clone, Debug)]
pub struct Combined {
    pub plan: Plan,
}

impl Combined {
    pub fn new(options: &Options) -> Result<Self> {
        let names = &COLUMNS.map(String::from);
        let columns = Columns { names, sample: None, escapes: Escapes::Backslash };
        Ok(Self { plan: Plan::new(&columns, options)? })
    }

    /// Stricter than reading a line, so that another format that starts alike is not half read.
    pub fn fits(line: &[u8]) -> bool {
        cells(line).is_some_and(|[_, _, address, ..]| !address.contains(&b'"'))
    }
}

impl LineFormat for Combined {
    fn width(&self) -> usize {
        COLUMNS.len()
    }

    #[inline]
    fn split<'a>(&self, line: &'a [u8], row: &mut [&'a [u8]]) -> Option<()> {
        row.copy_from_slice(&cells(line)?);
        Some(())
    }

    fn complaint(&self) -> String {
        "is not in the common or combined log format; give another with log_format=".into()
    }
}

#[inline]
fn cells(line: &[u8]) -> Option<[&[u8]; COLUMNS.len()]> {
    let mut open = find(line, 1, b'[')?;
    // An IPv6 address may be in brackets too, but a time has a slash after its day.
    while !matches!(
        line.get(open - 1..open + 6)?,
        [b' ', _, b'0'..=b'9', _, b'/', ..] | [b' ', _, b'0'..=b'9', _, _, _, b'-']
    ) {
        open = find(line, open + 1, b'[')?;
    }
    let (time, rest) = split_once(&line[open + 1..], b']')?;
    let (request, rest) = quoted_field(rest)?;
    let (status, rest) = rest.strip_prefix(b" ").map(word)?;
    let (size, rest) = rest.strip_prefix(b" ").map(word)?;
    if [status, size].iter().any(|&number| !is_digits(number) && number != b"-") {
        return None;
    }
    let (vhost, forwarded, address, user) = before_time(&line[..open - 1])?;
    let [referer, agent, late_forwarded] = after_size(rest)?;
    let forwarded = if late_forwarded.is_empty() { forwarded } else { late_forwarded };
    Some([vhost, forwarded, address, user, time, request, status, referer, agent])
}

/// The referer, the agent and the forwarded list, any of which the line may lack.
#[inline]
fn after_size(mut rest: &[u8]) -> Option<[&[u8]; 3]> {
    // Some put a duration first.
    while let [b' ', b'0'..=b'9', later @ ..] = rest {
        rest = word(later).1;
    }
    let mut fields: [&[u8]; 3] = [b""; 3];
    for field in &mut fields[..2] {
        if rest.starts_with(b" \"") {
            (*field, rest) = quoted_field(rest)?;
        }
    }
    fields[2] = quoted_field(rest).map_or(b"", |(extra, _)| extra);
    let is_browser = |field: &[u8]| field.starts_with(b"Mozilla/");
    Some(match fields {
        [agent, b"", _] if is_browser(agent) => [b"", agent, b""],
        [_, referer, agent] if is_browser(agent) && !is_browser(referer) => [referer, agent, b""],
        [_, _, [_, _, ..]] if is_forwarded_list(fields[2]) => fields,
        [referer, agent, _] => [referer, agent, b""],
    })
}

type Start<'a> = (&'a [u8], &'a [u8], &'a [u8], &'a [u8]);

/// The virtual host, the forwarded list, the address and the user.
#[inline]
fn before_time(text: &[u8]) -> Option<Start<'_>> {
    let (rest, mut user) = rsplit_once(text, b' ')?;
    let (mut hosts, _identity) = rsplit_once(rest, b' ')?;
    if find(hosts, 0, b' ').is_none() {
        return Some((b"", b"", hosts, user));
    }
    // A user's name may have spaces. It starts after the dash that stands for the identity.
    if let Some(dash) = rest.windows(3).rposition(|window| window == b" - ") {
        (hosts, user) = (&text[..dash], &text[dash + 3..]);
    }
    let Some((first, others)) = split_once(hosts, b' ') else {
        return Some((b"", b"", hosts, user));
    };
    let last = rsplit_once(others, b' ').map_or(others, |parts| parts.1);
    let is_list = |word: &[u8]| word.starts_with(b"\"") || word.ends_with(b",");
    Some(if is_list(first) || parsed::<IpAddr>(first).is_some() {
        (b"", unquoted(first), last, user)
    } else if others == last || is_list(word(others).0) {
        (first, unquoted(word(others).0), last, user)
    } else {
        // Such as what syslog or a container's runtime puts before each line.
        (b"", b"", last, user)
    })
}

fn unquoted(word: &[u8]) -> &[u8] {
    let word = word.strip_prefix(b"\"").unwrap_or(word);
    word.strip_suffix(b"\"").unwrap_or(word)
}

#[inline]
fn word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|&byte| byte == b' ').unwrap_or(text.len()))
}

/// A space and a field in quotes, and what follows. Old servers leave quotes within it unescaped.
#[inline(always)]
fn quoted_field(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_prefix(b" \"")?;
    let mut end = 0;
    loop {
        end = closing_quote(text, end)?;
        if let rest @ ([] | [b' ', ..]) = &text[end + 1..] {
            return Some((&text[..end], rest));
        }
        end += 1;
    }
}

/// nginx's stock format ends with `X-Forwarded-For`. An upstream server's address may stand in
/// the same place, but that is private and has a port.
fn is_forwarded_list(field: &[u8]) -> bool {
    let first = &field[..find_either(field, 0, b',', b' ').unwrap_or(field.len())];
    let is_public = |address: SocketAddr| match address.ip() {
        IpAddr::V4(ip) => !ip.is_private() && !ip.is_loopback(),
        IpAddr::V6(ip) => !ip.is_unique_local() && !ip.is_loopback(),
    };
    parsed::<IpAddr>(first).is_some() || parsed(first).is_some_and(is_public)
}

fn parsed<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}
