//! The parts of URLs and of network addresses.

use crate::read::scan::{find, find_either, is_digits, rsplit_once, split_once};

#[derive(Debug, PartialEq, Eq)]
pub struct Url<'a> {
    pub host: &'a [u8],
    pub path: &'a [u8],
    pub query: &'a [u8],
}

impl<'a> Url<'a> {
    /// `None` unless the text starts with a slash or a web scheme.
    #[inline]
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        if text.starts_with(b"/") {
            return Some(Self::relative(text));
        }
        let after = |scheme: &str| {
            let (start, rest) = text.split_at_checked(scheme.len())?;
            start.eq_ignore_ascii_case(scheme.as_bytes()).then_some(rest)
        };
        let Self { path: both, query, .. } =
            Self::relative(after("https://").or(after("http://"))?);
        let (host, path) = both.split_at(find(both, 0, b'/').unwrap_or(both.len()));
        Some(Self { host, path, query })
    }

    #[inline(always)]
    pub fn relative(text: &'a [u8]) -> Self {
        let (path, rest) = text.split_at(find_either(text, 0, b'?', b'#').unwrap_or(text.len()));
        let query = rest.strip_prefix(b"?").unwrap_or_default();
        Self { host: b"", path, query: split_once(query, b'#').map_or(query, |parts| parts.0) }
    }

    /// The host in lower case, without a user, a port or `www.`.
    pub fn site(&self) -> String {
        let host = rsplit_once(self.host, b'@').map_or(self.host, |parts| parts.1);
        let mut site = String::from_utf8_lossy(without_port(host, false)).to_lowercase();
        site.retain(|character| !character.is_control());
        // nginx's catch-all server is called `_`.
        site.strip_prefix("www.").unwrap_or(&site).trim_end_matches(['.', '_', '-']).to_owned()
    }
}

pub fn without_trailing_slash(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" => "/",
        path => path,
    }
}

/// Puts `:id` for each segment that is a number, a UUID or a long hexadecimal string.
pub fn fold_ids(path: &str) -> String {
    let is_id = |segment: &str| {
        let digits = || segment.bytes().filter(|&byte| byte != b'-');
        is_digits(segment.as_bytes())
            || digits().count() >= 16 && digits().all(|byte| byte.is_ascii_hexdigit())
    };
    let segments = path.split('/').map(|segment| if is_id(segment) { ":id" } else { segment });
    segments.collect::<Vec<_>>().join("/")
}

/// The first address of a list, without its port. Empty if the list names none.
#[inline]
pub fn client_address(list: &[u8], has_port: bool) -> &[u8] {
    let first = &list[..find_either(list, 0, b',', b' ').unwrap_or(list.len())];
    match without_port(first, has_port) {
        b"-" | b"unknown" => b"",
        address => address.strip_prefix(b"::ffff:").unwrap_or(address),
    }
}

#[inline]
fn without_port(address: &[u8], has_port: bool) -> &[u8] {
    let Some(first_colon) = find(address, 0, b':') else { return address };
    if let [b'[', bracketed @ ..] = address {
        return split_once(bracketed, b']').map_or(address, |parts| parts.0);
    }
    match rsplit_once(address, b':') {
        // A group of an IPv6 address has at most four digits, and there are at most eight.
        Some((host, port))
            if is_digits(port)
                && (has_port
                    || host.len() == first_colon
                    || port.len() == 5
                    || host.contains(&b'.')
                    || host.iter().filter(|&&byte| byte == b':').count() == 7) =>
        {
            host
        }
        _ => address,
    }
}
