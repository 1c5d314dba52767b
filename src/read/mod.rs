//! From bytes to sessions.
//!
//! 1. [`source`] decompresses and decodes a file.
//! 2. [`blocks`] cuts the text into blocks of whole rows, each with its [`formats::Layout`].
//! 3. On any thread, a format splits a block's rows into cells, a [`plan`] says which cell is what,
//!    and the [`sifter`] turns the page views among them into [`clicks`]. [`frames`] join here.
//! 4. Clicks become sessions: all at once in [`visits`], or as they come in the [`sessionizer`].
//!
//! [`reader`] runs these steps on all cores, and [`gathered`] keeps their results in order.

pub mod account;
pub mod blocks;
pub mod cells;
pub mod clicks;
mod clock;
mod escapes;
pub mod formats;
pub mod frames;
pub mod gathered;
pub mod names;
pub mod options;
pub mod plan;
pub mod reader;
pub mod rules;
pub mod scan;
pub mod sessionizer;
pub mod sifter;
pub mod sites;
pub mod source;
pub mod times;
pub mod visits;

use crate::error::Error;

fn not_utf8() -> Error {
    Error::Data("the text is not UTF-8; say what it is with encoding=, such as \"cp1252\"".into())
}
