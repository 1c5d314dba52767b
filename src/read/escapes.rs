//! The ways in which formats disguise special characters in a cell.

use std::borrow::Cow;

use super::scan::find;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Escapes {
    #[default]
    None,
    /// Apache's `\"`, nginx's `\x22` and JSON's `\u0022`.
    Backslash,
    /// CSV's `""`.
    DoubledQuote,
    /// IIS writes `+` for a space in an agent.
    Iis,
    /// CloudFront percent-encodes what the browser has encoded already: a space is `%2520`.
    CloudFront,
}

impl Escapes {
    #[inline(always)]
    pub fn undo(self, cell: &[u8]) -> Cow<'_, [u8]> {
        let (marker, read): (u8, Escape) = match self {
            Self::None | Self::Iis => return cell.into(),
            Self::Backslash => (b'\\', backslash),
            Self::DoubledQuote => (b'"', doubled_quote),
            Self::CloudFront => (b'%', encoded_percent),
        };
        match find(cell, 0, marker) {
            None => cell.into(),
            Some(_) => replace(cell, read).into(),
        }
    }

    pub fn undo_in_agent(self, cell: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::Iis => cell.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect(),
            Self::CloudFront => replace(&self.undo(cell), percent).into(),
            _ => self.undo(cell),
        }
    }
}

/// If the text starts with an escape, writes what that stands for and returns its length.
type Escape = fn(&[u8], &mut Vec<u8>) -> Option<usize>;

fn replace(mut text: &[u8], read: Escape) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let Some(&byte) = text.first() {
        let length = read(text, &mut plain).unwrap_or_else(|| {
            plain.push(byte);
            1
        });
        text = &text[length..];
    }
    plain
}

fn backslash(text: &[u8], plain: &mut Vec<u8>) -> Option<usize> {
    let [b'\\', kind, digits @ ..] = text else { return None };
    let (byte, length) = match kind {
        b'"' | b'\\' | b'/' => (*kind, 2),
        b'b' => (8, 2),
        b'f' => (12, 2),
        b'n' => (b'\n', 2),
        b'r' => (b'\r', 2),
        b't' => (b'\t', 2),
        b'x' => (hex(digits.get(..2)?)? as u8, 4),
        b'u' => {
            let units = text.chunks_exact(6).map_while(|unit| hex(unit.strip_prefix(b"\\u")?));
            let character = char::decode_utf16(units).next()?.ok()?;
            plain.extend(character.encode_utf8(&mut [0; 4]).bytes());
            return Some(6 * character.len_utf16());
        }
        _ => return None,
    };
    plain.push(byte);
    Some(length)
}

fn doubled_quote(text: &[u8], plain: &mut Vec<u8>) -> Option<usize> {
    text.strip_prefix(b"\"\"")?;
    plain.push(b'"');
    Some(2)
}

fn encoded_percent(text: &[u8], plain: &mut Vec<u8>) -> Option<usize> {
    hex(text.strip_prefix(b"%25")?.get(..2)?)?;
    plain.push(b'%');
    Some(3)
}

fn percent(text: &[u8], plain: &mut Vec<u8>) -> Option<usize> {
    plain.push(hex(text.strip_prefix(b"%")?.get(..2)?)? as u8);
    Some(3)
}

fn hex(digits: &[u8]) -> Option<u16> {
    digits
        .iter()
        .try_fold(0, |value, &digit| Some(value << 4 | (digit as char).to_digit(16)? as u16))
}
