//! Which requests are page views, and what their pages are called.

mod assets;
mod bots;
mod urls;

use std::borrow::Cow;
use std::sync::Arc;

use regex::{Regex, RegexSet};

pub use self::assets::{is_machine_query, is_probe};
pub use self::bots::Bots;
pub use self::urls::{Url, client_address};
use super::account::Reason;
use super::options::Options;
use crate::error::{Error, Result};

const METHODS: [&str; 9] =
    ["GET", "POST", "HEAD", "PUT", "DELETE", "OPTIONS", "PATCH", "CONNECT", "TRACE"];

/// The options, checked and compiled.
pub struct Rules {
    pub options: Options,
    pub bots: Arc<Bots>,
    /// By status code.
    statuses: Vec<bool>,
    include: Option<RegexSet>,
    exclude: Option<RegexSet>,
    rewrite: Vec<(Regex, String)>,
}

impl Rules {
    pub fn new(options: Options, bots: Arc<Bots>) -> Result<Self> {
        let is_wanted = |code: u16| match &options.statuses {
            Some(codes) => codes.contains(&code),
            None => matches!(code, 200..=205 | 207..=299 | 304),
        };
        let any_of = |option: &str, patterns: &[String]| {
            let set = (!patterns.is_empty()).then(|| RegexSet::new(patterns));
            set.transpose().map_err(|error| bad_pattern(option, &error))
        };
        let compile = |(pattern, replacement): &(String, String)| match Regex::new(pattern) {
            Ok(regex) => Ok((regex, replacement.clone())),
            Err(error) => Err(bad_pattern("rewrite", &error)),
        };
        Ok(Self {
            statuses: (0..1000).map(is_wanted).collect(),
            include: any_of("include", &options.include)?,
            exclude: any_of("exclude", &options.exclude)?,
            rewrite: options.rewrite.iter().map(compile).collect::<Result<_>>()?,
            options,
            bots,
        })
    }

    #[inline]
    pub fn allows_method(&self, method: &[u8]) -> bool {
        match &self.options.methods {
            None => method.eq_ignore_ascii_case(b"GET"),
            Some(methods) => {
                methods.iter().any(|name| method.eq_ignore_ascii_case(name.as_bytes()))
            }
        }
    }

    #[inline]
    pub fn allows_status(&self, status: &[u8]) -> bool {
        status_code(status).is_some_and(|code| self.statuses[code])
    }

    /// The name of the page at a URL, less its site.
    pub fn page_at<'a>(
        &self,
        site: &str,
        path: &'a str,
        query: &str,
        is_log: bool,
    ) -> Result<Cow<'a, str>, Reason> {
        let path = urls::without_trailing_slash(path);
        if is_log && !self.options.keep_assets && assets::is_asset(path) {
            return Err(Reason::Asset);
        }
        let mut page = Cow::Borrowed(path);
        if !query.is_empty() {
            page.to_mut().extend(["?", query]);
        }
        self.check_wanted(site, &page)?;
        if self.options.fold_ids {
            page = (urls::fold_ids(path) + &page[path.len()..]).into();
        }
        self.rewritten(page)
    }

    /// The name of a page that is no URL, such as an event.
    pub fn page_called<'a>(&self, name: &'a str) -> Result<Cow<'a, str>, Reason> {
        self.check_wanted("", name)?;
        let is_folded = self.options.fold_ids && name.contains('/');
        self.rewritten(if is_folded { urls::fold_ids(name).into() } else { name.into() })
    }

    pub fn check_wanted(&self, site: &str, page: &str) -> Result<(), Reason> {
        let matches = |patterns: &RegexSet| {
            patterns.is_match(page)
                || self.options.keep_host == Some(true)
                    && patterns.is_match(&format!("{site}{page}"))
        };
        let is_wanted = self.include.as_ref().is_none_or(matches)
            && !self.exclude.as_ref().is_some_and(matches);
        if is_wanted { Ok(()) } else { Err(Reason::Excluded) }
    }

    fn rewritten<'a>(&self, mut page: Cow<'a, str>) -> Result<Cow<'a, str>, Reason> {
        for (pattern, replacement) in &self.rewrite {
            page = pattern.replace_all(&page, replacement).into_owned().into();
        }
        if page.is_empty() { Err(Reason::NoPage) } else { Ok(page) }
    }
}

fn bad_pattern(option: &str, error: &regex::Error) -> Error {
    let text = error.to_string();
    let (pattern, why) = (text.lines().nth(1), text.lines().last().unwrap_or_default());
    Error::Argument(format!(
        "{option}= takes regular expressions, and {:?} is not one: {}",
        pattern.unwrap_or_default().trim(),
        why.trim_start_matches("error: ")
    ))
}

pub fn is_http_method(text: &[u8]) -> bool {
    METHODS.iter().any(|method| text.eq_ignore_ascii_case(method.as_bytes()))
}

/// Takes `200.0` too, as a column with gaps is saved by pandas, and `200 OK`.
#[inline]
pub fn status_code(text: &[u8]) -> Option<usize> {
    match *text {
        [a @ b'1'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9']
        | [a @ b'1'..=b'5', b @ b'0'..=b'9', c @ b'0'..=b'9', b'.' | b',' | b' ', ..] => {
            Some([a, b, c].iter().fold(0, |code, digit| code * 10 + usize::from(digit - b'0')))
        }
        _ => None,
    }
}
