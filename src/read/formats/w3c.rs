//! The W3C extended log format, as IIS and CloudFront write it.

use memchr::memmem;

use super::LineFormat;
use crate::error::Result;
use crate::limits::MAX_COLUMNS;
use crate::read::escapes::Escapes;
use crate::read::options::Options;
use crate::read::plan::{Columns, Plan};
use crate::read::scan::{find, find_either, lines, without_debris};

pub const DECLARATION: &[u8] = b"#Fields:";

#[derive(Clone, Debug)]
pub struct W3c {
    pub plan: Plan,
    declaration: Vec<u8>,
    width: usize,
}

impl W3c {
    /// Reads the `#Fields:` line that the text starts with.
    pub fn new(text: &[u8], options: &Options) -> Result<Self> {
        let declaration = first_line(text).to_vec();
        let fields = String::from_utf8_lossy(&declaration[DECLARATION.len()..]);
        let names: Vec<String> =
            fields.split_ascii_whitespace().take(MAX_COLUMNS).map(String::from).collect();
        let is_cloudfront =
            names.iter().any(|name| name.starts_with("x-edge-") || name == "x-host-header");
        let escapes = if is_cloudfront { Escapes::CloudFront } else { Escapes::Iis };
        let mut plan = Plan::new(&Columns { names: &names, sample: None, escapes }, options)?;
        plan.is_log = true;
        Ok(Self { plan, declaration, width: names.len() })
    }

    /// The offset of the first `#Fields:` line that differs from this one.
    pub fn next_change(&self, text: &[u8]) -> Option<usize> {
        memmem::find_iter(text, DECLARATION).find(|&at| {
            let before = &text[at.saturating_sub(4)..at];
            let before = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            without_debris(before).is_empty() && first_line(&text[at..]) != self.declaration
        })
    }
}

fn first_line(text: &[u8]) -> &[u8] {
    lines(text).next().map_or(b"", |(_, line)| line)
}

impl LineFormat for W3c {
    fn width(&self) -> usize {
        self.width
    }

    fn split<'a>(&self, line: &'a [u8], cells: &mut [&'a [u8]]) -> Option<()> {
        let mut at = 0;
        // The first gap shows whether this file's are tabs, within which a cell may have spaces.
        let gap = line[find_either(line, 0, b' ', b'\t').unwrap_or(0)];
        for cell in cells {
            while gap == b' ' && line.get(at) == Some(&b' ') {
                at += 1;
            }
            let is_quoted = *line.get(at)? == b'"';
            let end = is_quoted.then(|| closing_quote(line, at + 1, gap)).flatten();
            (*cell, at) = match end {
                Some(end) => (&line[at + 1..end], end + 2),
                None => {
                    let end = find(line, at, gap).unwrap_or(line.len());
                    (&line[at..end], end + 1)
                }
            };
        }
        Some(())
    }

    fn complaint(&self) -> String {
        format!("has fewer than the {} fields that #Fields names", self.width)
    }
}

fn closing_quote(line: &[u8], mut start: usize, gap: u8) -> Option<usize> {
    loop {
        let quote = find(line, start, b'"')?;
        if line.get(quote + 1).is_none_or(|&next| next == gap) {
            return Some(quote);
        }
        start = quote + 1;
    }
}
