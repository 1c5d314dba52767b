//! Finds the wanted values in a line of JSON, without building or unescaping anything.
//!
//! Unlike a validating parser it takes the stray bytes and `\x22` escapes of real logs, and it only
//! matches brackets in what is not wanted.

use crate::limits::MAX_JSON_DEPTH;
use crate::read::scan::closing_quote;

/// A key within objects. The line itself is [`ROOT`].
pub type Node = usize;
pub const ROOT: Node = 0;

pub trait Wanted<'a> {
    /// The node for a key of `parent`, if that is wanted.
    fn child(&mut self, parent: Node, key: &'a [u8]) -> Option<Node>;

    /// A string without its quotes, a number or a boolean. A node may get several, from a list.
    fn found(&mut self, node: Node, value: &'a [u8]);
}

/// `None` unless the line is one object.
#[inline]
pub fn scan<'a>(line: &'a [u8], wanted: &mut impl Wanted<'a>) -> Option<()> {
    let mut scanner = Scanner { line, at: 0 };
    scanner.expect(b'{')?;
    scanner.object(ROOT, 0, wanted)?;
    // A comma may follow, as in a list of objects with one on each line.
    matches!(&line[scanner.at..], [] | [b',']).then_some(())
}

struct Scanner<'a> {
    line: &'a [u8],
    at: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.line.get(self.at)? {
                b' ' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn next(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.at += 1;
        Some(byte)
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    #[inline]
    fn rest_of_string(&mut self) -> Option<&'a [u8]> {
        let (start, end) = (self.at, closing_quote(self.line, self.at)?);
        self.at = end + 1;
        Some(&self.line[start..end])
    }

    /// Reads on from after the opening brace.
    fn object(&mut self, mut node: Node, depth: usize, wanted: &mut impl Wanted<'a>) -> Option<()> {
        if self.expect(b'}').is_some() {
            return Some(());
        }
        // GA4 lists its parameters as `{"key": name, "value": {type: value}}`.
        let mut is_parameter = false;
        loop {
            self.expect(b'"')?;
            let key = self.rest_of_string()?;
            self.expect(b':')?;
            if depth > 1 && key == b"key" && self.expect(b'"').is_some() {
                let Some(named) = wanted.child(node, self.rest_of_string()?) else {
                    return self.skip_nested(depth);
                };
                (node, is_parameter) = (named, true);
            } else {
                let is_same = depth > 1 && (is_parameter || key.ends_with(b"_value"));
                let child = if is_same { Some(node) } else { wanted.child(node, key) };
                self.value(child, depth + 1, wanted)?;
            }
            match self.next()? {
                b',' if self.expect(b'}').is_none() => {}
                b',' | b'}' => return Some(()),
                _ => return None,
            }
        }
    }

    #[inline(always)]
    fn value(
        &mut self,
        node: Option<Node>,
        depth: usize,
        wanted: &mut impl Wanted<'a>,
    ) -> Option<()> {
        let value = match (self.next()?, node) {
            (b'"', _) => self.rest_of_string()?,
            (b'{' | b'[', _) if depth >= MAX_JSON_DEPTH => return None,
            (b'{' | b'[', None) => return self.skip_nested(depth),
            (b'{', Some(node)) => return self.object(node, depth, wanted),
            (b'[', Some(node)) => return self.list(node, depth, wanted),
            (b',' | b'}' | b']', _) => return None,
            _ => {
                let rest = &self.line[self.at - 1..];
                let length =
                    rest.iter().position(|byte| matches!(byte, b',' | b'}' | b']' | b' '))?;
                self.at += length - 1;
                match &rest[..length] {
                    b"null" => return Some(()),
                    value => value,
                }
            }
        };
        if let Some(node) = node {
            wanted.found(node, value);
        }
        Some(())
    }

    fn list(&mut self, node: Node, depth: usize, wanted: &mut impl Wanted<'a>) -> Option<()> {
        if self.expect(b']').is_some() {
            return Some(());
        }
        loop {
            self.value(Some(node), depth + 1, wanted)?;
            match self.next()? {
                b',' => {}
                b']' => return Some(()),
                _ => return None,
            }
        }
    }

    /// Goes past the end of the object or list that it is in.
    fn skip_nested(&mut self, outer_depth: usize) -> Option<()> {
        let mut depth = outer_depth + 1;
        while depth > outer_depth {
            let byte = *self.line.get(self.at)?;
            self.at += 1;
            match byte {
                b'"' => self.at = closing_quote(self.line, self.at)? + 1,
                b'{' | b'[' if depth >= MAX_JSON_DEPTH => return None,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
        Some(())
    }
}
