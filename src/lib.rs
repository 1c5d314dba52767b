//! The core of navmine. Data flows one way:
//!
//! bytes → clicks → [`sessions`] → (TKP-forest | WAP-tree) → [`answer`] → [`output`]
//!
//! Only the `python` module knows PyO3.

pub mod answer;
pub mod arrow;
pub mod cancel;
pub mod distributed;
pub mod error;
pub mod flow;
pub mod limits;
pub mod output;
pub mod pages;
pub mod prefixes;
pub mod query;
pub mod read;
mod recent;
mod renumbering;
pub mod sessions;
pub mod stream;
pub mod tkp;
pub mod wap;

#[cfg(feature = "python")]
mod python;
