//! What the caller asked for. The Python package documents each option and checks its type.

use serde::Deserialize;

use crate::sessions::Time;

const DEFAULT_TIMEOUT: Time = 30 * 60 * 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Lines,
    Spmf,
    /// Common and combined, with or without a virtual host.
    Combined,
    W3c,
    Alb,
    Elb,
    Jsonl,
    Csv,
    Tsv,
    /// Such files are read by the Python package, and come here as frames.
    Parquet,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub format: Option<Format>,
    pub log_format: Option<String>,
    pub separator: Option<String>,
    pub encoding: Option<String>,

    pub visitor: Vec<String>,
    pub session: Option<String>,
    pub time: Option<String>,
    pub order: Option<String>,
    pub page: Option<String>,
    pub time_format: Option<String>,

    pub methods: Option<Vec<String>>,
    pub statuses: Option<Vec<u16>>,
    pub keep_assets: bool,
    pub keep_bots: bool,
    pub include: Vec<String>,
    pub exclude: Vec<String>,

    /// `None` leaves it to the data.
    pub keep_host: Option<bool>,
    pub keep_query: bool,
    pub fold_ids: bool,
    /// Patterns, each with its replacement.
    pub rewrite: Vec<(String, String)>,

    pub timeout: Option<Time>,
    pub keep_reloads: bool,
}

impl Options {
    /// The longest gap within a session.
    pub fn longest_gap(&self) -> Time {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The names of columns that the caller gave.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        let single = [&self.session, &self.time, &self.order, &self.page];
        self.visitor.iter().chain(single.into_iter().flatten())
    }
}
