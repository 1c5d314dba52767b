//! Formats whose rows are whole sessions.

use std::collections::{BTreeMap, HashMap};

use serde_json::value::RawValue;

use super::is_comment;
use crate::error::{Error, Result};
use crate::pages::{Page, PageId, Pages};
use crate::read::account::{Account, Unreadable};
use crate::read::blocks::Block;
use crate::read::escapes::Escapes;
use crate::read::names::{list_of_pages, normalised};
use crate::read::not_utf8;
use crate::read::scan::{self, leading_number, quoted};
use crate::sessions::Sessions;

const END_OF_ITEMSET: i64 = -1;
const END_OF_SEQUENCE: i64 = -2;

#[derive(Default)]
pub struct Listed {
    pub sessions: Sessions,
    /// From SPMF's `@ITEM` lines. They hold for the whole file.
    pub item_names: Vec<(i64, String)>,
    pub account: Account,
}

impl Listed {
    fn read(
        block: &Block,
        mut read_line: impl FnMut(&mut Self, &[u8], usize) -> Result<()>,
    ) -> Result<Self> {
        let mut listed = Self::default();
        for (offset, line) in scan::lines(block.text()) {
            read_line(&mut listed, line, offset)
                .map_err(|error| error.prefixed(block.place(offset)))?;
        }
        Ok(listed)
    }

    fn end_session(&mut self) -> Result<()> {
        self.account.keep();
        self.sessions.end_session(None)
    }

    fn add_session(&mut self, pages: impl Iterator<Item: AsRef<str>>) -> Result<()> {
        for page in pages {
            let page = self.sessions.pages.intern_text(page.as_ref())?;
            self.sessions.push_click(page);
        }
        self.end_session()
    }
}

pub fn lines(block: &Block, separator: Option<&str>) -> Result<Listed> {
    Listed::read(block, |listed, line, _| {
        let line = str::from_utf8(line).map_err(|_| not_utf8())?;
        match separator {
            _ if line == "\x1a" => Ok(()),
            Some(separator) => {
                let mut pages =
                    line.split(separator).map(str::trim).filter(|page| !page.is_empty()).peekable();
                if pages.peek().is_some() { listed.add_session(pages) } else { Ok(()) }
            }
            None if line.is_ascii() => listed.add_session(line.split_ascii_whitespace()),
            None if line.trim().is_empty() => Ok(()),
            None => listed.add_session(line.split_whitespace()),
        }
    })
}

pub fn is_spmf_note(line: &[u8]) -> bool {
    matches!(line, [b'%' | b'@', ..]) || is_comment(line)
}

/// The words of a line of SPMF, up to any comment.
pub fn spmf_words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.take_while(|word| word[0] != b'#')
}

pub fn spmf(block: &Block) -> Result<Listed> {
    Listed::read(block, |listed, line, _| {
        if let Some(entry) = line.strip_prefix(b"@ITEM=") {
            let entry = str::from_utf8(entry).map_err(|_| not_utf8())?;
            let named =
                entry.split_once('=').and_then(|(id, name)| Some((id.parse().ok()?, name.into())));
            let malformed = || Error::Data(format!("{} is not @ITEM=id=name", quoted(line)));
            listed.item_names.push(named.ok_or_else(malformed)?);
            return Ok(());
        }
        if is_spmf_note(line) { Ok(()) } else { spmf_sequence(listed, line) }
    })
}

/// The number that the text starts with, and the text from the next word on.
#[inline(always)]
fn spmf_item(text: &[u8]) -> Option<(i64, &[u8])> {
    let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    let (number, rest) = leading_number(digits)?;
    rest.first()
        .is_none_or(u8::is_ascii_whitespace)
        .then(|| (sign * number, rest.trim_ascii_start()))
}

fn spmf_sequence(listed: &mut Listed, mut rest: &[u8]) -> Result<()> {
    let mut previous = END_OF_SEQUENCE;
    while !matches!(rest, [] | [b'#', ..]) {
        let item;
        (item, rest) = spmf_item(rest).ok_or_else(|| {
            let word = quoted(spmf_words(rest).next().unwrap_or_default());
            Error::Data(format!("{word} is no whole number, as an item of SPMF must be"))
        })?;
        match (previous, item) {
            (_, END_OF_ITEMSET) => {}
            (_, END_OF_SEQUENCE) => listed.end_session()?,
            (END_OF_ITEMSET | END_OF_SEQUENCE, _) => {
                let page = listed.sessions.pages.intern_int(item)?;
                listed.sessions.push_click(page);
            }
            _ => {
                return Err(Error::Data(format!(
                    "an itemset has several items ({previous} and {item}), but a step is one page"
                )));
            }
        }
        previous = item;
        // Every other word is this one.
        if let Some(after) = rest.strip_prefix(b"-1 ") {
            (previous, rest) = (END_OF_ITEMSET, after.trim_ascii_start());
        }
    }
    if previous != END_OF_SEQUENCE {
        return Err(Error::Data("the sequence does not end with -2; is the file cut off?".into()));
    }
    Ok(())
}

/// The sessions of an SPMF file, with its names for its items. An item with none is spelled out.
pub fn name_items(sessions: &Sessions, names: Vec<(i64, String)>) -> Result<Sessions> {
    let names: HashMap<i64, String> = names.into_iter().collect();
    let mut pages = Pages::default();
    let name = |id| match sessions.pages.get(id) {
        Page::Int(item) if names.contains_key(&item) => pages.intern_text(&names[&item]),
        page => pages.intern_text(&page.to_string()),
    };
    let ids: Vec<PageId> = (0..sessions.pages.len() as PageId).map(name).collect::<Result<_>>()?;
    let clicks = sessions.clicks().iter().map(|&page| ids[page as usize]).collect();
    Ok(Sessions::from_parts(pages, clicks, sessions.offsets().to_vec(), Vec::new()))
}

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// The items of a JSON list of strings and numbers, as they are written, less their quotes.
fn json_pages(list: &[u8]) -> Option<Vec<&[u8]>> {
    let items: Vec<&RawValue> =
        serde_json::from_slice(list.starts_with(b"[").then_some(list)?).ok()?;
    let pages = items.into_iter().map(|item| match item.get().as_bytes() {
        [b'"', name @ .., b'"'] => Some(name),
        number @ [b'-' | b'0'..=b'9', ..] => Some(number),
        _ => None,
    });
    pages.collect()
}

/// Whether lines of JSON like this one are sessions, and if so under which key.
pub fn json_list_key(line: &[u8], page: Option<&str>) -> Option<Option<String>> {
    let Ok(object) = serde_json::from_slice::<Object>(line) else {
        return json_pages(line).map(|_| None);
    };
    let keys: Vec<String> = object.keys().map(|name| normalised(name)).collect();
    let are_lists: Vec<bool> =
        object.values().map(|value| json_pages(value.get().as_bytes()).is_some()).collect();
    Some(object.into_keys().nth(list_of_pages(&keys, &are_lists, page)?))
}

pub fn json_lists(block: &Block, key: Option<&str>) -> Result<Listed> {
    Listed::read(block, |listed, line, offset| {
        let list = key.map_or(Some(line), |key| {
            Some(serde_json::from_slice::<Object>(line).ok()?.remove(key)?.get().as_bytes())
        });
        if let Some(pages) = list.and_then(json_pages) {
            let name = |page| String::from_utf8_lossy(&Escapes::Backslash.undo(page)).into_owned();
            return listed.add_session(pages.into_iter().map(name));
        }
        let why = || format!("{} has no list of pages", quoted(line));
        listed.account.reject_unreadable(|| Unreadable { place: block.place(offset), why: why() });
        Ok(())
    })
}
