//! Small searches in bytes, shared by the formats.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};
use wide::u8x16;

const SHOWN_CHARACTERS: usize = 80;

/// The first `a` or `b` from `start` on. Fields are so short that a call to `memchr2`, which picks
/// its instructions at run time, would take longer than the search.
#[inline(always)]
pub fn find_either(text: &[u8], start: usize, a: u8, b: u8) -> Option<usize> {
    let hits = |bytes: [u8; 16]| {
        let bytes = u8x16::from_array(bytes);
        (bytes.simd_eq(u8x16::splat(a)) | bytes.simd_eq(u8x16::splat(b))).to_bitmask()
    };
    let mut at = start;
    while let Some(&bytes) = text.get(at..)?.first_chunk() {
        match hits(bytes) {
            0 => at += 16,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    // The rest is searched in one step too, by looking at some bytes a second time.
    let rest = &text[at..];
    let found = match (text.last_chunk(), rest.first_chunk::<8>(), rest.last_chunk::<8>()) {
        (Some(&last), ..) => hits(last) >> (16 - rest.len()),
        (None, Some(&first), Some(&last)) => {
            let halves =
                u128::from(u64::from_le_bytes(first)) | u128::from(u64::from_le_bytes(last)) << 64;
            let both = hits(halves.to_le_bytes());
            both & 0xff | both >> 8 << (rest.len() - 8)
        }
        _ => return rest.iter().position(|&byte| byte == a || byte == b).map(|found| at + found),
    };
    (found != 0).then(|| at + found.trailing_zeros() as usize)
}

#[inline(always)]
pub fn find(text: &[u8], start: usize, byte: u8) -> Option<usize> {
    find_either(text, start, byte, byte)
}

/// The first quote from `start` on that no backslash escapes.
#[inline(always)]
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
#[inline(always)]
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

/// The number that the text starts with, and what follows it.
#[inline]
pub fn leading_number(text: &[u8]) -> Option<(i64, &[u8])> {
    let (mut value, mut rest) = (0u64, text);
    while let [digit @ b'0'..=b'9', later @ ..] = rest {
        value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
        rest = later;
    }
    // Up to 19 digits cannot have wrapped.
    (1..20).contains(&(text.len() - rest.len())).then_some((value.try_into().ok()?, rest))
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

#[cfg(test)]
mod tests {
    use super::find_either;

    #[test]
    fn a_byte_is_found_at_every_length_start_and_place() {
        for length in 0..50 {
            for place in 0..=length {
                let text: Vec<u8> =
                    (0..length).map(|at| if at == place { b'b' } else { 0 }).collect();
                for start in 0..length + 2 {
                    let expected = (start..length).contains(&place).then_some(place);
                    assert_eq!(find_either(&text, start, b'a', b'b'), expected);
                }
            }
        }
    }
}
