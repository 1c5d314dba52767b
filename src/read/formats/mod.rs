//! The text formats. Those of clicks only split rows into cells, and leave the rest to the sifter.

mod combined;
mod delimited;
mod detect;
mod directives;
mod json;
mod json_scanner;
mod sequences;
mod template;
mod w3c;

use self::combined::Combined;
use self::delimited::Delimited;
pub use self::detect::detect;
use self::json::Json;
pub use self::sequences::{Listed, name_items};
use self::template::Template;
use self::w3c::W3c;
use super::blocks::Block;
use super::clicks::Clicks;
use super::options::Options;
use super::plan::Plan;
use super::rules::Rules;
use super::scan::{lines, quoted};
use super::sifter::{Memo, Sifter};
use crate::error::Result;

/// All that is needed to parse a block of a file.
#[derive(Clone, Debug)]
pub enum Layout {
    Lines {
        separator: Option<String>,
    },
    Spmf,
    /// JSON lines that each hold a session: a list, or an object with one under this key.
    JsonLists {
        key: Option<String>,
    },
    Combined(Combined),
    Template(Template),
    W3c(W3c),
    Json(Json),
    Delimited(Delimited),
}

pub enum Parsed {
    Sessions(Listed),
    Clicks(Clicks),
}

impl Layout {
    /// `None` for the formats whose rows are whole sessions.
    pub fn plan(&self) -> Option<&Plan> {
        match self {
            Self::Lines { .. } | Self::Spmf | Self::JsonLists { .. } => None,
            Self::Combined(format) => Some(&format.plan),
            Self::Template(format) => Some(&format.plan),
            Self::W3c(format) => Some(&format.plan),
            Self::Json(format) => Some(&format.plan),
            Self::Delimited(format) => Some(&format.plan),
        }
    }

    /// Where a line declares another layout, for [`Layout::declared`] to read.
    pub fn next_change(&self, text: &[u8]) -> Option<usize> {
        if let Self::W3c(format) = self { format.next_change(text) } else { None }
    }

    pub fn declared(text: &[u8], options: &Options) -> Result<Self> {
        W3c::new(text, options).map(Self::W3c)
    }
}

pub fn parse(block: &Block, rules: &Rules, memo: &mut Memo) -> Result<Parsed> {
    let (text, place) = (block.text(), &|offset| block.place(offset));
    let mut sift = |plan, rows: &dyn Fn(&mut Sifter) -> Result<()>| {
        let mut sifter = Sifter::new(rules, plan, memo, place);
        rows(&mut sifter)?;
        Ok(Parsed::Clicks(sifter.finish()))
    };
    match &*block.layout {
        Layout::Lines { separator } => {
            sequences::lines(block, separator.as_deref()).map(Parsed::Sessions)
        }
        Layout::Spmf => sequences::spmf(block).map(Parsed::Sessions),
        Layout::JsonLists { key } => {
            sequences::json_lists(block, key.as_deref()).map(Parsed::Sessions)
        }
        Layout::Combined(format) => sift(&format.plan, &|sifter| sift_lines(format, text, sifter)),
        Layout::Template(format) => sift(&format.plan, &|sifter| sift_lines(format, text, sifter)),
        Layout::W3c(format) => sift(&format.plan, &|sifter| sift_lines(format, text, sifter)),
        Layout::Json(format) => sift(&format.plan, &|sifter| sift_lines(format, text, sifter)),
        Layout::Delimited(table) => sift(&table.plan, &|sifter| table.sift(text, sifter, place)),
    }
}

/// A format with one row a line.
trait LineFormat {
    fn width(&self) -> usize;

    /// Sets each cell that the plan uses. `None` if the line does not fit.
    fn split<'a>(&self, line: &'a [u8], cells: &mut [&'a [u8]]) -> Option<()>;

    /// What is wrong with a line that does not fit.
    fn complaint(&self) -> String;
}

fn sift_lines(format: &impl LineFormat, text: &[u8], sifter: &mut Sifter) -> Result<()> {
    let mut cells = vec![&b""[..]; format.width()];
    for (offset, line) in lines(text).filter(|(_, line)| !is_comment(line)) {
        match format.split(line, &mut cells) {
            Some(()) => sifter.row(&cells, offset)?,
            None => {
                sifter.unreadable(offset, || format!("{} {}", quoted(line), format.complaint()))
            }
        }
    }
    Ok(())
}

/// The second is the DOS end-of-file mark, which `copy` leaves when it joins files.
fn is_comment(line: &[u8]) -> bool {
    matches!(line, [b'#', ..] | [0x1a])
}
