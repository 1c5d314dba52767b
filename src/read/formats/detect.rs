//! Tells a file's format from its first lines.

use std::collections::HashSet;

use memchr::memmem;

use super::combined::Combined;
use super::delimited::{Delimited, Header};
use super::json::Json;
use super::sequences::{is_spmf_note, json_list_key, spmf_words};
use super::template::{ELB, Template};
use super::w3c::{DECLARATION, W3c};
use super::{Layout, is_comment};
use crate::error::{Error, Result};
use crate::read::options::{Format, Options};
use crate::read::scan::{is_digits, lines, quoted};
use crate::read::times::{TimeParser, is_time_of_day};

const SAMPLE_LINES: usize = 200;
/// A line is judged by its start.
const SAMPLE_LINE_BYTES: usize = 1 << 16;
const DELIMITERS: &[u8] = b",;\t|";

/// The layout of a file that starts with these whole lines, and the offset of its first row.
/// `None` while there is no row to judge by.
pub fn detect(text: &[u8], file: &str, options: &Options) -> Result<Option<(Layout, usize)>> {
    let start = Start::of(text, file, options);
    if start.lines.is_empty() {
        return Ok(None);
    }
    if let Some(format) = &options.log_format {
        return Ok(Some((Layout::Template(Template::new(format, options)?), 0)));
    }
    let format = options.format.map_or_else(|| start.guess(), Ok)?;
    if start.rows().next().is_none() && !matches!(format, Format::Lines | Format::Spmf) {
        return Ok(None);
    }
    let layout = match format {
        Format::Lines => Layout::Lines { separator: options.separator.clone() },
        Format::Spmf => Layout::Spmf,
        Format::Parquet => return Err(Error::Data("this is no Parquet file".into())),
        Format::Combined => Layout::Combined(Combined::new(options)?),
        Format::Elb => Layout::Template(Template::new(ELB, options)?),
        Format::Alb => Layout::Template(Template::application_load_balancer(options)?),
        Format::W3c => {
            let missing = || Error::Data("a W3C log needs a #Fields line".into());
            let declaration = memmem::find(text, DECLARATION).ok_or_else(missing)?;
            Layout::W3c(W3c::new(&text[declaration..], options)?)
        }
        Format::Jsonl => {
            match lines(text)
                .find(|(_, line)| !is_comment(line))
                .and_then(|(_, line)| json_list_key(line, options.page.as_deref()))
            {
                Some(key) => Layout::JsonLists { key },
                None => Layout::Json(Json::new(text, options)?),
            }
        }
        Format::Csv | Format::Tsv => {
            let Some(header) = start.header()? else { return Ok(None) };
            return Ok(Some((
                Layout::Delimited(Delimited::new(&header, text, options)?),
                header.end,
            )));
        }
    };
    Ok(Some((layout, 0)))
}

struct Start<'a> {
    text: &'a [u8],
    file: &'a str,
    options: &'a Options,
    lines: Vec<&'a [u8]>,
}

impl<'a> Start<'a> {
    fn of(text: &'a [u8], file: &'a str, options: &'a Options) -> Self {
        let mut notes = 0;
        let is_wanted = |line: &&[u8]| {
            notes += usize::from(is_spmf_note(line));
            notes <= SAMPLE_LINES / 2 || !is_spmf_note(line)
        };
        let starts = lines(text).map(|(_, line)| &line[..line.len().min(SAMPLE_LINE_BYTES)]);
        Self { text, file, options, lines: starts.filter(is_wanted).take(SAMPLE_LINES).collect() }
    }

    fn rows(&self) -> impl Iterator<Item = &'a [u8]> {
        self.lines.iter().copied().filter(|line| !is_comment(line))
    }

    fn most(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        self.rows().filter(|row| test(row)).count() * 2 > self.rows().count()
    }

    fn guess(&self) -> Result<Format> {
        let starts = |prefix: &[u8]| self.lines.iter().any(|line| line.starts_with(prefix));
        self.refuse_binary()?;
        if starts(DECLARATION) || starts(b"#Software:") || starts(b"#Version:") {
            return Ok(Format::W3c);
        }
        if starts(b"@ITEM=") || starts(b"@CONVERTED_FROM") || self.is_spmf() {
            return Ok(Format::Spmf);
        }
        let is_object = |row: &[u8]| {
            matches!(row, [b'{', .., b'}'] | [b'{', .., b'}', b','] | [b'{', b'"', ..])
        };
        let is_list = |row: &[u8]| {
            row.starts_with(b"[")
                && (row.len() == SAMPLE_LINE_BYTES || json_list_key(row, None).is_some())
        };
        if self.most(|row| is_object(row) || is_list(row)) && !self.is_json_document() {
            return Ok(Format::Jsonl);
        }
        // The search for a header costs more than reading a small log does.
        if let Some(format) = log_format_of(self.lines[0])
            && !is_comment(self.lines[0])
            && self.most(|row| log_format_of(row) == Some(format))
        {
            return Ok(format);
        }
        let header = self.header().ok().flatten();
        if header.as_ref().is_some_and(|header| {
            header.score >= 2 && header.names.len() > 1 && !self.is_a_session(header)
        }) && !self.is_json_document()
        {
            return Ok(Format::Csv);
        }
        // One good line makes a log. If most are bad, that is then reported as such.
        if let Some(format) = self.rows().find_map(log_format_of) {
            return Ok(format);
        }
        if self.rows().any(is_object) && !self.is_json_document() {
            return Ok(Format::Jsonl);
        }
        if self.is_json_document() {
            let why =
                "this is one JSON document, but navmine reads JSON lines: one object on each line";
            return Err(Error::Data(format!("{why}, as `jq -c '.[]'` writes them")));
        }
        if self.options.columns().next().is_some() {
            return Ok(Format::Csv);
        }
        if self.options.separator.is_none() {
            self.refuse_lookalikes(header)?;
        }
        Ok(Format::Lines)
    }

    fn is_spmf(&self) -> bool {
        let is_number = |word: &[u8]| is_digits(word.strip_prefix(b"-").unwrap_or(word));
        let mut sequences = self.lines.iter().filter(|line| !is_spmf_note(line));
        sequences.next().is_some_and(|line| {
            spmf_words(line).any(|word| word == b"-1" || word == b"-2")
                && (line.ends_with(b"-2") || spmf_words(line).all(is_number))
        })
    }

    fn is_json_document(&self) -> bool {
        matches!(self.lines[0], [b'[' | b'{'] | [b'[', b'{' | b'[', ..] | [b'[', b' ', b'{', ..])
    }

    fn header(&self) -> Result<Option<Header>> {
        let delimiters = match (self.options.separator.as_deref(), self.options.format) {
            (Some(separator), _) if separator.len() == 1 && !"\"\n".contains(separator) => {
                separator.as_bytes()
            }
            (Some(_), _) => {
                return Err(Error::Argument(
                    "a table's separator= is one ASCII character, and no quote".into(),
                ));
            }
            (None, Some(Format::Tsv)) => b"\t",
            (None, _) => DELIMITERS,
        };
        Ok(Header::find(self.text, delimiters, self.options))
    }

    fn refuse_binary(&self) -> Result<()> {
        let why = match self.text {
            [b'P', b'K', 3, 4, ..] => {
                "this is a zip archive or a workbook; unpack it, or save it as CSV"
            }
            [b'P', b'A', b'R', b'1', 0x15, ..] => {
                "Parquet cannot be read from an archive or as a stream"
            }
            _ if self.most(|row| row[..row.len() - 1].contains(&0)) => {
                "this is not UTF-8 text; if it is text, say what kind with encoding=, such as \"utf-16le\""
            }
            _ => return Ok(()),
        };
        Err(Error::Data(why.into()))
    }

    /// Any text can be read as `lines`, so a table or a log that was not known would give nonsense.
    fn refuse_lookalikes(&self, header: Option<Header>) -> Result<()> {
        let Some(first) = self.rows().next() else { return Ok(()) };
        let lines_hint = "If each line is a session, say format=\"lines\"";
        if let Some(header) = header.filter(|header| self.is_table(header)) {
            let separator = char::from(header.delimiter).escape_default();
            let problem = match Delimited::new(&header, self.text, self.options) {
                Ok(_) => "this may be a table; if so, say format=\"csv\"".into(),
                Err(error) => error.to_string(),
            };
            return Err(Error::Data(format!("{problem}. {lines_hint} separator=\"{separator}\"")));
        }
        let is_log_word = |word: &[u8]| word.starts_with(b"HTTP/") || has_clock(word);
        if self.most(|row| row.split(u8::is_ascii_whitespace).any(is_log_word)) {
            return Err(Error::Data(format!(
                "{} looks like a log, in no format that navmine knows; paste the server's format \
                 string into log_format=. {lines_hint}",
                quoted(first)
            )));
        }
        Ok(())
    }

    /// Pages may be called `product` or `order` too, but they come again, in rows of any length.
    fn is_a_session(&self, header: &Header) -> bool {
        let cells =
            |row: &'a [u8]| row.split(|&byte| byte == header.delimiter).map(<[u8]>::trim_ascii);
        let names: HashSet<&[u8]> = header.names.iter().map(String::as_bytes).collect();
        let is_name = |cell: &[u8]| !cell.is_empty() && names.contains(cell);
        let others = || {
            self.rows()
                .filter(|row| !cells(row).all(is_name) || cells(row).count() != header.names.len())
        };
        let sample = header.sample(self.text);
        let regular = sample.iter().filter(|row| row.len() == header.names.len()).count();
        (sample.is_empty() || regular * 10 < sample.len() * 9)
            && others().any(|row| cells(row).any(is_name))
    }

    fn is_table(&self, header: &Header) -> bool {
        let (width, sample) = (header.names.len(), header.sample(self.text));
        let is_regular = !sample.is_empty() && sample.iter().all(|row| row.len() == width);
        let is_time =
            |cell: &&[u8]| cell.len() >= 10 && TimeParser::default().parse(cell, None).is_some();
        let has_times = sample.first().is_some_and(|row| row.iter().any(is_time));
        let has_spaces =
            |row: &[u8]| row.windows(2).any(|pair| pair[1] == b' ' && pair[0] != header.delimiter);
        let is_called = |ending: &str| self.file.to_lowercase().contains(ending);
        let names: HashSet<&[u8]> = header.names.iter().map(String::as_bytes).collect();
        let are_names_new = !sample.iter().flatten().any(|cell| names.contains(cell));
        match header.delimiter {
            _ if width < 2 => false,
            // Tabs are white space, so sessions may well be written with them.
            b'\t' => {
                let are_numbers = header.names.iter().all(|name| is_digits(name.as_bytes()));
                is_regular
                    && !are_numbers
                    && (has_times || are_names_new && (header.score > 0 || is_called(".tsv")))
            }
            delimiter => {
                self.most(|row| row.contains(&delimiter))
                    && (is_regular && has_times || !self.most(has_spaces) || is_called(".csv"))
            }
        }
    }
}

/// Whether a word has `hh:mm:ss` in it, and is no URL.
fn has_clock(word: &[u8]) -> bool {
    !word.starts_with(b"/")
        && word.windows(8).any(|part| {
            is_time_of_day(part) && part[2] == b':' && part[5] == b':' && is_digits(&part[6..])
        })
}

fn log_format_of(line: &[u8]) -> Option<Format> {
    if Combined::fits(line) {
        return Some(Format::Combined);
    }
    let words: Vec<&[u8]> = line.split(|&byte| byte == b' ').take(13).collect();
    let is_balancer = |words: &[&[u8]]| matches!(words, [time, _, _, _, _, _, _, _, _, _, _, [b'"', ..], ..] if time.ends_with(b"Z") && has_clock(time));
    [Format::Elb, Format::Alb]
        .into_iter()
        .enumerate()
        .find_map(|(skip, format)| is_balancer(&words[skip..]).then_some(format))
}
