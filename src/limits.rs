//! Sizes past which navmine refuses to go on. docs/limits.md lists them for users.

/// Clicks, and also sessions, in one data set: positions are `u32`, with room for separators.
pub const MAX_CLICKS: usize = 1_000_000_000;

/// Bytes in all the distinct page names of one data set.
pub const MAX_NAME_BYTES: usize = 4_000_000_000;
