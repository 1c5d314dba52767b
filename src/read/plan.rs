//! Which column plays which role. Every log, table and frame comes down to named columns.

use super::escapes::Escapes;
use super::names::{self, Role, normalised};
use super::options::Options;
use super::rules::{is_http_method, status_code};
use super::scan::quoted;
use super::times::is_time_of_day;
use crate::error::{Error, Result};

const LISTED_COLUMNS: usize = 60;

/// One of the things that together tell a visitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Id(usize),
    /// The first forwarded address, or else the address.
    Client,
    Agent,
}

/// The columns of an input, as its format presents them.
pub struct Columns<'a> {
    pub names: &'a [String],
    /// Some first rows, by which to check that a column is what its name suggests. A format that
    /// is always an access log has no need of that.
    pub sample: Option<&'a [Vec<&'a [u8]>]>,
    pub escapes: Escapes,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub page: usize,
    /// `GET /page HTTP/1.1`, which may also be the page's column.
    pub request: Option<usize>,
    pub query: Option<usize>,
    pub host: Option<usize>,
    pub method: Option<usize>,
    pub status: Option<usize>,
    pub visitor: Vec<Mark>,
    pub address: Option<usize>,
    pub forwarded: Option<usize>,
    pub agent: Option<usize>,
    pub session: Option<usize>,
    /// Set when `time` has only the time of day.
    pub date: Option<usize>,
    pub time: Option<usize>,
    pub order: Option<usize>,

    pub escapes: Escapes,
    pub time_format: Option<String>,
    /// Whether rows are HTTP requests, of which only some are page views.
    pub is_log: bool,
    /// Whether a port follows every address, even one of IPv6 with no brackets.
    pub address_has_port: bool,
    pub pages_are_integers: bool,
    /// Each option's name, and the column that was taken for it.
    pub chosen: Vec<(String, String)>,
}

impl Plan {
    pub fn new(columns: &Columns, options: &Options) -> Result<Self> {
        let mut finder = Finder::new(columns);
        let mut plan = Plan {
            escapes: columns.escapes,
            time_format: options.time_format.clone(),
            ..Plan::default()
        };
        plan.find_request(&mut finder, options)?;
        plan.find_visitor(&mut finder, options)?;
        plan.find_times(&finder, options)?;
        if columns.sample.is_some() {
            plan.chosen = plan.describe(columns.names);
        }
        Ok(plan)
    }

    /// For three columns: the visitor, the time and the page.
    pub fn of_bare_clicks(options: &Options, pages_are_integers: bool) -> Self {
        let time_format = options.time_format.clone();
        let visitor = vec![Mark::Id(0)];
        Self { visitor, time: Some(1), page: 2, time_format, pages_are_integers, ..Self::default() }
    }

    fn find_request(&mut self, finder: &mut Finder, options: &Options) -> Result<()> {
        // A shop's events may well have a payment's `method` and an order's `status`.
        self.method = finder.holding(&names::METHOD, is_http_method);
        self.status = finder.holding(&names::STATUS, |cell| status_code(cell).is_some());
        self.request = finder.holding(&names::REQUEST, |cell| {
            cell.split(|&byte| byte == b' ').next().is_some_and(is_http_method)
        });
        self.is_log = self.method.or(self.status).or(self.request).is_some();
        self.page = match finder.choose(&names::PAGE, options.page.as_deref())? {
            Some(column) => column,
            None => return Err(finder.missing("no column looks like the page", "page=")),
        };
        self.query = names::QUERY.first(&finder.keys);
        self.host = names::HOST.first(&finder.keys);
        Ok(())
    }

    fn find_visitor(&mut self, finder: &mut Finder, options: &Options) -> Result<()> {
        self.session = finder.choose(&names::SESSION, options.session.as_deref())?;
        self.address = names::ADDRESS.first(&finder.keys);
        self.forwarded = names::FORWARDED.first(&finder.keys);
        self.agent = names::AGENT.first(&finder.keys);
        self.address_has_port = self.address.is_some_and(|at| finder.keys[at] == "clientandport");
        for name in &options.visitor {
            let mark = self.mark_named(finder, name)?;
            self.visitor.push(mark);
        }
        self.host = self.host.filter(|&host| !self.visitor.contains(&Mark::Id(host)));
        if !self.visitor.is_empty() {
            return Ok(());
        }
        if self.is_log && self.address.is_some() {
            finder.hide_user_names();
        }
        if let Some(column) = finder.choose(&names::VISITOR, None)? {
            self.visitor = vec![Mark::Id(column)];
            return Ok(());
        }
        if self.address.or(self.forwarded).or(self.session).is_none() {
            // The common log format calls the client `host`, and so do tables made from it.
            self.address = self.host.take_if(|host| finder.keys[*host] == "host");
        }
        if self.address.or(self.forwarded).is_some() {
            self.visitor = vec![Mark::Client, Mark::Agent];
        } else if self.session.is_none() {
            let problem = "no column looks like the visitor or the session";
            return Err(finder.missing(problem, "visitor= or session="));
        }
        Ok(())
    }

    /// Besides a column's own name, `address`, `agent` and `user` work in every log.
    fn mark_named(&self, finder: &Finder, name: &str) -> Result<Mark> {
        let key = [normalised(name)];
        let alias = [&names::ADDRESS, &names::AGENT, &names::USER]
            .into_iter()
            .find(|role| role.first(&key).is_some())
            .and_then(|role| role.first(&finder.keys));
        let column = finder.named("visitor", name).or_else(|error| alias.ok_or(error))?;
        Ok(match Some(column) {
            column if column == self.address || column == self.forwarded => Mark::Client,
            column if column == self.agent => Mark::Agent,
            _ => Mark::Id(column),
        })
    }

    fn find_times(&mut self, finder: &Finder, options: &Options) -> Result<()> {
        self.time = match finder.choose(&names::TIME, options.time.as_deref()) {
            Err(_) if options.time.is_none() && options.order.is_some() => None,
            found => found?,
        };
        let date = names::DATE.first(&finder.keys);
        if self.time != date && self.time.is_some_and(|time| finder.holds(time, is_time_of_day)) {
            self.date = date;
        }
        let has_only_days = self.time.is_some_and(|time| {
            Some(time) == date && !finder.holds(time, |cell| cell.len() > "yyyy-mm-dd".len())
        });
        if options.order.is_some() || self.time.is_none() || has_only_days {
            self.order = finder.choose(&names::ORDER, options.order.as_deref())?;
        }
        if self.time.is_none() && options.timeout.is_some() {
            return Err(
                finder.missing("timeout= needs times, but no column looks like one", "time=")
            );
        }
        Ok(())
    }

    /// The columns that rows are read from.
    pub fn used(&self) -> Vec<usize> {
        let ids = self.visitor.iter().map(|mark| self.column_of(*mark));
        let request = [Some(self.page), self.request, self.query, self.host, self.method];
        let others = [self.status, self.address, self.forwarded, self.agent, self.session];
        let times = [self.date, self.time, self.order];
        let mut used: Vec<usize> =
            ids.chain(request).chain(others).chain(times).flatten().collect();
        used.sort_unstable();
        used.dedup();
        used
    }

    fn column_of(&self, mark: Mark) -> Option<usize> {
        match mark {
            Mark::Id(column) => Some(column),
            Mark::Client => self.address.or(self.forwarded),
            Mark::Agent => self.agent,
        }
    }

    fn describe(&self, names: &[String]) -> Vec<(String, String)> {
        let visitor = self.visitor.iter().map(|mark| self.column_of(*mark)).collect();
        let roles = [
            ("visitor", visitor),
            ("session", vec![self.session]),
            ("time", vec![self.date, self.time]),
            ("order", vec![self.order]),
            ("page", vec![Some(self.page)]),
        ];
        let describe = |(role, columns): (&str, Vec<Option<usize>>)| {
            let names: Vec<&str> = columns.into_iter().flatten().map(|at| &*names[at]).collect();
            (!names.is_empty()).then(|| (role.to_owned(), names.join(" + ")))
        };
        roles.into_iter().filter_map(describe).collect()
    }
}

struct Finder<'a> {
    columns: &'a Columns<'a>,
    /// The normalised names. An empty one is out of the running.
    keys: Vec<String>,
}

impl<'a> Finder<'a> {
    fn new(columns: &'a Columns<'a>) -> Self {
        Self { columns, keys: columns.names.iter().map(|name| normalised(name)).collect() }
    }

    fn choose(&self, role: &Role, given: Option<&str>) -> Result<Option<usize>> {
        let option = role.option.unwrap_or_default();
        if let Some(name) = given {
            return self.named(option, name).map(Some);
        }
        let best = role.best(&self.keys);
        if best.len() > 1 {
            let names = listed(best.iter().map(|&column| &self.columns.names[column]));
            let problem = format!("the columns {names} fit equally as the {option}");
            return Err(self.missing(&problem, &format!("{option}=")));
        }
        Ok(best.first().copied())
    }

    fn named(&self, option: &str, name: &str) -> Result<usize> {
        let names = self.columns.names;
        let key = normalised(name);
        let loosely = || names.iter().position(|other| !key.is_empty() && normalised(other) == key);
        names.iter().position(|other| other == name).or_else(loosely).ok_or_else(|| {
            let (name, all) = (quoted(name.as_bytes()), listed(names.iter()));
            Error::Data(format!(
                "no column is called {name}, which {option}= names. The columns: {all}"
            ))
        })
    }

    /// The column for a role, unless the sample shows it to be something else.
    fn holding(&self, role: &Role, fits: impl Fn(&[u8]) -> bool) -> Option<usize> {
        role.first(&self.keys).filter(|&column| self.holds(column, fits))
    }

    fn holds(&self, column: usize, fits: impl Fn(&[u8]) -> bool) -> bool {
        let is_fit = |row: &Vec<&[u8]>| row.get(column).is_some_and(|cell| fits(cell));
        self.columns.sample.is_none_or(|rows| rows.iter().any(is_fit))
    }

    fn hide_user_names(&mut self) {
        // Caddy calls the user's name `user_id`.
        let is_caddy = self.keys.iter().any(|key| key == "requesturi")
            && self.columns.names.iter().any(|name| name == "request.uri");
        for key in &mut self.keys {
            if names::USER.first(std::slice::from_ref(key)).is_some() || is_caddy && key == "userid"
            {
                key.clear();
            }
        }
    }

    fn missing(&self, problem: &str, options: &str) -> Error {
        let all = listed(self.columns.names.iter());
        Error::Data(format!("{problem}; name one with {options}. The columns: {all}"))
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names = names.filter(|name| !name.is_empty());
    let mut shown: Vec<String> = names.map(|name| quoted(name.as_bytes())).collect();
    if shown.len() > LISTED_COLUMNS {
        let more = shown.drain(LISTED_COLUMNS..).count();
        shown.push(format!("and {more} more"));
    }
    shown.join(", ")
}
