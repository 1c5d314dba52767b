//! Reads a format string of Apache (`LogFormat`) or nginx (`log_format`) as it stands in a
//! configuration file. Fields get nginx's names, whichever it is.

use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Field(String),
    /// A time, or part of one, as a `strftime` pattern.
    Time(String),
}

const COMMON_TIME: &str = "%d/%b/%Y:%H:%M:%S %z";

pub fn pieces(pasted: &str) -> Result<Vec<Piece>> {
    let format = without_directive(pasted.trim()).replace("\\\"", "\"").replace("\\t", "\t");
    let format = format.strip_suffix("\\n").unwrap_or(&format);
    let is_nginx = format.matches('$').count() > format.matches('%').count();
    let (mut rest, mut pieces) = (format.trim(), Vec::new());
    while let Some((text, field)) = rest.split_once(if is_nginx { '$' } else { '%' }) {
        push_text(&mut pieces, text);
        let read = if is_nginx { nginx_field } else { apache_field };
        rest = read(field, &mut pieces).ok_or_else(|| {
            let shown: String = field.chars().take(20).collect();
            Error::Argument(format!("log_format= has a field that is cut short, before {shown:?}"))
        })?;
    }
    push_text(&mut pieces, rest);
    Ok(pieces)
}

/// The quoted parts, joined, if the text is a whole directive or is all in quotes.
fn without_directive(pasted: &str) -> String {
    let is_directive =
        ["log_format ", "LogFormat ", "CustomLog "].iter().any(|name| pasted.starts_with(name));
    let bare_quotes = pasted.matches('"').count() - pasted.matches("\\\"").count();
    let is_wrapped = pasted.starts_with('\'')
        || pasted.starts_with('"') && bare_quotes == 2 && pasted.contains("\\\"");
    if !is_directive && !is_wrapped {
        return pasted.into();
    }
    let (mut parts, mut open, mut characters) = (Vec::<String>::new(), None, pasted.chars());
    while let Some(character) = characters.next() {
        match (open, character, parts.last_mut()) {
            (None, '"' | '\'', _) => {
                open = Some(character);
                parts.push(String::new());
            }
            (Some(quote), _, _) if character == quote => open = None,
            (Some(_), '\\', Some(part)) => part.extend(['\\'].into_iter().chain(characters.next())),
            (Some(_), _, Some(part)) => part.push(character),
            _ => {}
        }
    }
    // Apache's other arguments, a file and a nickname, may be in quotes too.
    if pasted.starts_with(['L', 'C']) {
        parts.retain(|part| part.contains('%'));
    }
    parts.concat()
}

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        _ if text.is_empty() => {}
        Some(Piece::Text(earlier)) => earlier.push_str(text),
        _ => pieces.push(Piece::Text(text.into())),
    }
}

fn nginx_field<'a>(text: &'a str, pieces: &mut Vec<Piece>) -> Option<&'a str> {
    let (name, rest) = match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}')?,
        None => text.split_at(
            text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()),
        ),
    };
    pieces.push(Piece::Field(Some(name).filter(|name| !name.is_empty())?.to_ascii_lowercase()));
    Some(rest)
}

fn apache_field<'a>(text: &'a str, pieces: &mut Vec<Piece>) -> Option<&'a str> {
    // Modifiers choose between the first and the last request, or log only some statuses.
    let is_modifier = |c: char| c.is_ascii_digit() || "<>!,".contains(c);
    let text = text.trim_start_matches(is_modifier);
    let (argument, text) =
        text.strip_prefix('{').map_or(Some(("", text)), |text| text.split_once('}'))?;
    let text = text.trim_start_matches(is_modifier);
    let (letter, rest) = text.split_at_checked(if text.starts_with('^') { 3 } else { 1 })?;
    let variable =
        |prefix: &str| prefix.to_owned() + &argument.to_ascii_lowercase().replace('-', "_");
    let name = match (letter, argument.trim_start_matches("begin:").trim_start_matches("end:")) {
        ("%", _) => {
            push_text(pieces, "%");
            return Some(rest);
        }
        ("t", "" | "begin" | "end") => {
            push_text(pieces, "[");
            pieces.push(Piece::Time(COMMON_TIME.into()));
            push_text(pieces, "]");
            return Some(rest);
        }
        ("t", "sec" | "msec" | "usec") => "timestamp".into(),
        ("t", pattern) => {
            pieces.push(Piece::Time(
                if pattern.ends_with("sec_frac") { "%f" } else { pattern }.into(),
            ));
            return Some(rest);
        }
        ("a", "") => "client_ip".into(),
        ("h" | "a", _) => "remote_addr".into(),
        ("u", _) => "remote_user".into(),
        ("r", _) => "request".into(),
        ("m", _) => "request_method".into(),
        ("U", _) => "uri".into(),
        ("q", _) => "query_string".into(),
        ("s", _) => "status".into(),
        ("v" | "V", _) => "server_name".into(),
        ("i", _) => variable("http_"),
        ("C", _) => variable("cookie_"),
        ("e" | "n", _) => variable("env_"),
        _ => format!("%{letter}"),
    };
    pieces.push(Piece::Field(name));
    Some(rest)
}
