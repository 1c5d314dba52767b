//! The core of navmine. Data flows one way:
//!
//! bytes → clicks → [`sessions`] → (TKP-forest | WAP-tree) → patterns → output
//!
//! Only the `python` module knows PyO3.

pub mod cancel;
pub mod error;
pub mod limits;
pub mod pages;
pub mod sessions;

#[cfg(feature = "python")]
mod python;
