//! FLWAP: frequent patterns, which may skip pages.

mod embed;

pub use embed::supporters;
