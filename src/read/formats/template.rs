//! Logs whose lines follow a format string: the user's own, or a load balancer's.

use super::LineFormat;
use super::directives::{Piece, pieces};
use crate::error::{Error, Result};
use crate::read::escapes::Escapes;
use crate::read::options::Options;
use crate::read::plan::{Columns, Plan};
use crate::read::scan::{closing_quote, find, rsplit_once};

/// An application load balancer writes the kind of connection, and then what a classic one does.
pub const ELB: &str = "$time $balancer $client_and_port $target $wait $work $reply $status \
                       $target_status $received $sent \"$request\" \"$agent\"";

#[derive(Clone, Debug)]
pub struct Template {
    pub plan: Plan,
    opening: Vec<u8>,
    fields: Vec<Field>,
}

#[derive(Clone, Debug, Default)]
struct Field {
    name: String,
    /// What a value looks like, as far as it has marks that could be taken for its end.
    shape: String,
    /// The text that follows it. With none, it ends at the slash of the next field, or is last.
    closing: Vec<u8>,
}

impl Template {
    pub fn new(format: &str, options: &Options) -> Result<Self> {
        let (opening, fields) = fields_of(pieces(format)?);
        if fields.is_empty() {
            let why = "log_format= has no field; paste Apache's LogFormat or nginx's log_format";
            return Err(Error::Argument(why.into()));
        }
        let names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
        let columns = Columns { names: &names, sample: None, escapes: Escapes::Backslash };
        let mut plan = Plan::new(&columns, options)
            .map_err(|error| Error::Argument(format!("in log_format=, {error}")))?;
        plan.is_log = true;
        // Only where the month is a number can its place be in doubt.
        let pattern = plan.time.map(|column| &fields[column].shape);
        let needs_pattern = |shape: &&String| {
            shape.contains("%m") && !shape.starts_with("%Y-") || shape.contains("%D")
        };
        plan.time_format = plan.time_format.or_else(|| pattern.filter(needs_pattern).cloned());
        Ok(Self { plan, opening, fields })
    }

    pub fn application_load_balancer(options: &Options) -> Result<Self> {
        Self::new(&format!("$type {ELB}"), options)
    }
}

fn fields_of(pieces: Vec<Piece>) -> (Vec<u8>, Vec<Field>) {
    let (mut opening, mut fields) = (Vec::new(), Vec::<Field>::new());
    for piece in pieces {
        match (piece, fields.last_mut()) {
            (Piece::Text(text), None) => opening = text.into(),
            (Piece::Text(text), Some(last)) => last.closing = text.into(),
            (Piece::Time(pattern), Some(last)) if last.name == "time" && last.closing != b"]" => {
                let between =
                    String::from_utf8_lossy(&std::mem::take(&mut last.closing)).into_owned();
                last.shape.extend([between, pattern]);
            }
            (Piece::Time(shape), _) => {
                fields.push(Field { name: "time".into(), shape, ..Field::default() })
            }
            // Of fields with nothing between them, only a host and a path can be told apart.
            // The rest, such as a path and its query, are read as one.
            (Piece::Field(name), Some(last))
                if last.closing.is_empty() && !(is_host(&last.name) && name.ends_with("uri")) => {}
            (Piece::Field(name), _) => {
                let shape = match &*name {
                    "time_local" => "d/b/Y:H:M:S z",
                    "time_iso8601" => "Y-m-dTH:M:S+h:m",
                    "request" => "GET path HTTP",
                    _ => "",
                };
                fields.push(Field { name, shape: shape.into(), ..Field::default() });
            }
        }
    }
    (opening, fields)
}

fn is_host(name: &str) -> bool {
    name.ends_with("host") || name == "server_name"
}

impl LineFormat for Template {
    fn width(&self) -> usize {
        self.fields.len()
    }

    fn split<'a>(&self, line: &'a [u8], cells: &mut [&'a [u8]]) -> Option<()> {
        let mut rest = line.strip_prefix(&self.opening[..])?;
        for (index, (field, cell)) in self.fields.iter().zip(cells).enumerate() {
            let is_last = index + 1 == self.fields.len();
            let end = match &field.closing[..] {
                [] if !is_last => find(rest, 0, b'/')?,
                [] if field.name.ends_with("agent") => rest.len(),
                // An IPv6 address has colons of its own before that of its port.
                b":" if field.name.ends_with("_addr") || field.name == "client_ip" => {
                    let length = rest
                        .iter()
                        .take_while(|&&byte| byte.is_ascii_hexdigit() || b".:[]".contains(&byte))
                        .count();
                    rsplit_once(&rest[..length], b':')
                        .map(|parts| parts.0.len())
                        .or_else(|| find(rest, 0, b':'))?
                }
                [] => field.end(rest, b" ").unwrap_or(rest.len()),
                closing => field.end(rest, closing)?,
            };
            *cell = &rest[..end];
            rest = &rest[end + field.closing.len()..];
        }
        Some(())
    }

    fn complaint(&self) -> String {
        "does not fit the log's format; give the right one with log_format=".into()
    }
}

impl Field {
    #[inline]
    fn end(&self, text: &[u8], closing: &[u8]) -> Option<usize> {
        let mut skips =
            self.shape.as_bytes().windows(closing.len()).filter(|&part| part == closing).count();
        let mut start = 0;
        loop {
            let at = match closing[0] {
                b'"' => closing_quote(text, start)?,
                first => find(text, start, first)?,
            };
            // A list of addresses has a space after each comma.
            let is_in_list = closing[0] == b' ' && text[..at].ends_with(b",");
            if (closing.len() == 1 || text[at..].starts_with(closing)) && !is_in_list {
                if skips == 0 {
                    return Some(at);
                }
                skips -= 1;
            }
            start = at + 1;
        }
    }
}
