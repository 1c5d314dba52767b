//! Small searches in bytes, shared by the formats.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2};

const SHOWN_CHARACTERS: usize = 80;

/// The first `a` or `b` from `start` on. Most fields are so short that looking at one word at a
/// time, inline, beats a call to `memchr2`.
#[inline]
pub fn find_either(text: &[u8], start: usize, a: u8, b: u8) -> Option<usize> {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
    let mut at = start;
    for _ in 0..4 {
        let Some(&word) = text.get(at..)?.first_chunk() else { break };
        let word = u64::from_le_bytes(word);
        let hits = zero_bytes(word ^ (ONES * a as u64)) | zero_bytes(word ^ (ONES * b as u64));
        if hits != 0 {
            return Some(at + hits.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    memchr2(a, b, &text[at..]).map(|found| at + found)
}

#[inline]
pub fn find(text: &[u8], start: usize, byte: u8) -> Option<usize> {
    find_either(text, start, byte, byte)
}

/// The first quote from `start` on that no backslash escapes.
#[inline]
pub fn closing_quote(text: &[u8], mut start: usize) -> Option<usize> {
    loop {
        let found = find_either(text, start, b'"', b'\\')?;
        if text[found] == b'"' {
            return Some(found);
        }
        start = found + 2;
    }
}

/// What comes before and after the first `byte`.
#[inline]
pub fn split_once(text: &[u8], byte: u8) -> Option<(&[u8], &[u8])> {
    find(text, 0, byte).map(|at| (&text[..at], &text[at + 1..]))
}

#[inline]
pub fn rsplit_once(text: &[u8], byte: u8) -> Option<(&[u8], &[u8])> {
    text.iter().rposition(|&other| other == byte).map(|at| (&text[..at], &text[at + 1..]))
}

/// The lines that are not blank, trimmed, each with the offset at which it starts.
#[inline]
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let rest = text.get(start..)?;
        let length = memchr(b'\n', rest).unwrap_or(rest.len());
        next += length + 1;
        Some((start, without_debris(&rest[..length]).trim_ascii()))
    })
    .filter(|(_, line)| !line.is_empty())
}

/// Joining files leaves byte-order marks at the start of lines, and truncating a log that is
/// still being written leaves zeros.
#[inline]
pub fn without_debris(mut line: &[u8]) -> &[u8] {
    while let [0, rest @ ..] | [0xef, 0xbb, 0xbf, rest @ ..] = line {
        line = rest;
    }
    line
}

pub fn count_newlines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

#[inline]
pub fn is_digits(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// The text with each stray byte spelled as `\xNN`.
pub fn spell_stray_bytes(text: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(text) {
        return text.into();
    }
    let chunks = text.utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// The start of a user's text, in quotes, for a message.
pub fn quoted(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[..text.len().min(SHOWN_CHARACTERS * 4 + 1)]);
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
