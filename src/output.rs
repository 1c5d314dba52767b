//! Answers and sessions as JSON lines, CSV or SPMF text.

use std::io::Write;
use std::ops::Range;

use jiff::Timestamp;

use crate::answer::{Answer, Scale};
use crate::pages::{Page, PageId, Pages};
use crate::sessions::{Sessions, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    JsonLines,
    Csv,
    Spmf,
}

/// Something that is written a row to a line, in pieces that can be made side by side.
pub trait Lines: Sync {
    fn count(&self) -> usize;
    fn header(&self, out: &mut Vec<u8>);
    fn lines(&self, rows: Range<usize>, out: &mut Vec<u8>);
}

/// How each page is written, worked out once.
struct Spelling {
    format: Format,
    words: Vec<String>,
}

impl Spelling {
    fn new(pages: &Pages, format: Format) -> Self {
        let word = |id| match (pages.get(id), format) {
            (Page::Int(number), _) => number.to_string(),
            (Page::Text(name), Format::JsonLines) => {
                let quoted = serde_json::Value::from(name).to_string();
                escape_controls(&quoted, |code| format!("\\u{code:04x}"))
            }
            (Page::Text(name), Format::Csv) => plain(&name).replace('"', "\"\""),
            (Page::Text(name), Format::Spmf) => plain(&name),
        };
        Self { format, words: (0..pages.len() as PageId).map(word).collect() }
    }

    /// Starts a line with its pages.
    fn write(&self, pages: &[PageId], out: &mut Vec<u8>) {
        let is_formula = |&page: &PageId| {
            self.words[page as usize].trim_start().starts_with(['=', '+', '-', '@'])
        };
        let (open, between, close) = match self.format {
            Format::JsonLines => ("{\"pages\": [", ", ", "]"),
            Format::Csv if pages.first().is_some_and(is_formula) => ("\"'", " > ", "\""),
            Format::Csv => ("\"", " > ", "\""),
            Format::Spmf if pages.is_empty() => return,
            Format::Spmf => ("", " -1 ", " -1 "),
        };
        out.extend_from_slice(open.as_bytes());
        for (index, &page) in pages.iter().enumerate() {
            if index > 0 {
                out.extend_from_slice(between.as_bytes());
            }
            out.extend_from_slice(self.words[page as usize].as_bytes());
        }
        out.extend_from_slice(close.as_bytes());
    }
}

/// Keeps a name on its line, and a terminal from obeying it.
fn escape_controls(name: &str, escape: impl Fn(u32) -> String) -> String {
    name.chars().fold(String::with_capacity(name.len()), |mut text, character| {
        if character.is_control() {
            text.push_str(&escape(character.into()));
        } else {
            text.push(character);
        }
        text
    })
}

fn plain(name: &str) -> String {
    escape_controls(name, |code| format!("\\x{code:02x}"))
}

fn put(out: &mut Vec<u8>, text: std::fmt::Arguments) {
    out.write_fmt(text).expect("a Vec takes any number of bytes");
}

fn put_float(out: &mut Vec<u8>, number: f64) {
    serde_json::to_writer(out, &number).expect("a Vec takes any number of bytes");
}

pub struct AnswerLines<'a> {
    answer: &'a Answer,
    spelling: Spelling,
}

impl<'a> AnswerLines<'a> {
    pub fn new(answer: &'a Answer, format: Format) -> Self {
        Self { answer, spelling: Spelling::new(answer.pages(), format) }
    }

    fn put_count(&self, out: &mut Vec<u8>, label: &str, count: Option<f64>, unknown: &str) {
        out.extend_from_slice(label.as_bytes());
        match count {
            None => out.extend_from_slice(unknown.as_bytes()),
            Some(weight) if self.answer.scale == Scale::Weight => put_float(out, weight),
            Some(count) => out.extend_from_slice(itoa::Buffer::new().format(count as u64).as_ref()),
        }
    }
}

impl Lines for AnswerLines<'_> {
    fn count(&self) -> usize {
        self.answer.len()
    }

    fn header(&self, out: &mut Vec<u8>) {
        if self.spelling.format == Format::Csv {
            out.extend_from_slice(b"pages,support,error,share,confidence\n");
        }
    }

    fn lines(&self, rows: Range<usize>, out: &mut Vec<u8>) {
        let mut pages = Vec::new();
        for row in rows {
            self.answer.pages_of(row, &mut pages);
            self.spelling.write(&pages, out);
            let (support, error) = (Some(self.answer.support(row)), self.answer.error(row));
            match self.spelling.format {
                Format::JsonLines => {
                    self.put_count(out, ", \"support\": ", support, "");
                    self.put_count(out, ", \"error\": ", error, "null");
                    out.push(b'}');
                }
                Format::Csv => {
                    self.put_count(out, ",", support, "");
                    self.put_count(out, ",", error, "");
                    for ratio in [Some(self.answer.share(row)), self.answer.confidence(row)] {
                        out.push(b',');
                        ratio.inspect(|&ratio| put_float(out, ratio));
                    }
                }
                Format::Spmf => self.put_count(out, "#SUP: ", support, ""),
            }
            out.push(b'\n');
        }
    }
}

pub struct SessionLines<'a> {
    sessions: &'a Sessions,
    spelling: Spelling,
    /// The names of the items, where SPMF cannot take the pages themselves as items.
    item_names: Vec<String>,
}

impl<'a> SessionLines<'a> {
    pub fn new(sessions: &'a Sessions, format: Format) -> Self {
        let pages = &sessions.pages;
        let mut spelling = Spelling::new(pages, format);
        let is_item = |id| matches!(pages.get(id), Page::Int(0..));
        let mut item_names = Vec::new();
        if format == Format::Spmf && !(0..pages.len() as PageId).all(is_item) {
            let items = (1..=pages.len()).map(|item| item.to_string()).collect();
            item_names = std::mem::replace(&mut spelling.words, items);
        }
        Self { sessions, spelling, item_names }
    }
}

impl Lines for SessionLines<'_> {
    fn count(&self) -> usize {
        self.sessions.len()
    }

    fn header(&self, out: &mut Vec<u8>) {
        if self.spelling.format == Format::Csv {
            let times = if self.sessions.has_spans() { ",start,end" } else { "" };
            put(out, format_args!("pages{times}\n"));
        }
        if !self.item_names.is_empty() {
            out.extend_from_slice(b"@CONVERTED_FROM_TEXT\n");
        }
        for (item, name) in self.spelling.words.iter().zip(&self.item_names) {
            put(out, format_args!("@ITEM={item}={name}\n"));
        }
    }

    fn lines(&self, rows: Range<usize>, out: &mut Vec<u8>) {
        let stamp = |time: Time| {
            let nearest = if time < 0 { Timestamp::MIN } else { Timestamp::MAX };
            Timestamp::from_microsecond(time).unwrap_or(nearest)
        };
        for row in rows {
            self.spelling.write(self.sessions.get(row), out);
            let span = self.sessions.span(row).map(|span| (stamp(span.start), stamp(span.end)));
            match (self.spelling.format, span) {
                (Format::JsonLines, Some((start, end))) => {
                    put(out, format_args!(", \"start\": \"{start}\", \"end\": \"{end}\"}}"));
                }
                (Format::JsonLines, None) => out.push(b'}'),
                (Format::Csv, Some((start, end))) => put(out, format_args!(",{start},{end}")),
                (Format::Csv, None) => {}
                (Format::Spmf, _) => out.extend_from_slice(b"-2"),
            }
            out.push(b'\n');
        }
    }
}
