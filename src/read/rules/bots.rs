//! Tells crawlers, scripts and health checks by their user agents.

use std::path::PathBuf;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::error::{Error, Result};

/// No real agent is longer.
const AGENT_BYTES: usize = 1024;

/// What the list of crawlers lacks, to be found in any letter case.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    // Words that no browser uses of itself. `bot` alone would take in CUBOT phones.
    "crawl", "spider", "scraper", "scanner", "fetcher", "robot", "monitor", "uptime", "favicon",
    "preview", "validator", "headless", "subscriber", "rss", "http://", "https://", "bot/", "bot;",
    "linkcheck", "thumbnails", ") daum ", "stratagems kumo", "reeder/", "netnewswire",
    // Health checks.
    "kube-probe", "healthcheck", "health check", "health-check", "googlehc", "envoy/hc",
    "prometheus/", "blackbox exporter", "check_http", "internal dummy connection",
    "edge health probe", "load balancer agent",
    // Browsers that never were, as which a well-known security scanner and its like pose.
    "msie 9.0; windows nt 6.1; wow64; trident/6.0", "windows nt 9.0",
];

/// Programs and libraries, whose agents start with their names.
const PROGRAMS: &str = "^(?i:java|python|ruby|php|perl|node|go[ -]|wordpress|jetpack|photon/|\
                        xml-rpc|postman|insomnia|guzzle|faraday|apache|feed|alwayson)\
                        |^Mozilla/\\d\\.0 \\(compatible;? ?(Synapse)?\\)$";

/// Compiled on first use, which many inputs never come to.
#[derive(Default)]
pub struct Bots {
    /// The JSON file of the `crawler-user-agents` project.
    list: Option<PathBuf>,
    matcher: OnceLock<Result<Matcher, String>>,
}

impl Bots {
    pub fn with_list(list: PathBuf) -> Self {
        Self { list: Some(list), matcher: OnceLock::new() }
    }

    pub fn is_bot(&self, agent: &[u8]) -> Result<bool> {
        let agent = &agent[..agent.len().min(AGENT_BYTES)];
        let compile = || Matcher::new(self.list.as_ref()).map_err(|error| error.to_string());
        match self.matcher.get_or_init(compile) {
            Ok(matcher) => Ok(matcher.words.is_match(agent)
                || matcher.names.is_match(agent)
                || matcher.patterns.is_match(agent)),
            Err(why) => Err(Error::Data(format!(
                "cannot load the list of bots ({why}); reinstall crawler-user-agents"
            ))),
        }
    }
}

/// Nearly all of the list is plain names, and those compile far sooner apart from the patterns.
struct Matcher {
    words: AhoCorasick,
    names: AhoCorasick,
    patterns: Regex,
}

#[derive(Deserialize)]
struct Crawler {
    pattern: String,
}

impl Matcher {
    fn new(list: Option<&PathBuf>) -> Result<Self, Box<dyn std::error::Error>> {
        let crawlers: Vec<Crawler> = match list {
            Some(path) => serde_json::from_slice(&std::fs::read(path)?)?,
            None => Vec::new(),
        };
        let (mut names, mut patterns) = (Vec::new(), vec![PROGRAMS]);
        for Crawler { pattern } in &crawlers {
            match literal(pattern) {
                Some(name) => names.push(name),
                None => patterns.push(pattern),
            }
        }
        Ok(Self {
            words: AhoCorasick::builder().ascii_case_insensitive(true).build(WORDS)?,
            names: AhoCorasick::new(names)?,
            patterns: RegexBuilder::new(&patterns.join("|")).unicode(false).build()?,
        })
    }
}

/// The one text that a pattern matches, if it is so plain.
fn literal(pattern: &str) -> Option<Vec<u8>> {
    let mut bytes = pattern.bytes();
    let mut text = Vec::new();
    while let Some(byte) = bytes.next() {
        text.push(match byte {
            b'\\' => bytes.next().filter(|escaped| !escaped.is_ascii_alphanumeric())?,
            _ if b".[](){}|^$*+?".contains(&byte) => return None,
            _ => byte,
        });
    }
    Some(text)
}
