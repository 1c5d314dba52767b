//! Sizes past which navmine refuses to go on. docs/limits.md lists them for users.

/// Clicks, and also sessions, in one data set: positions are `u32`, with room for separators.
pub const MAX_CLICKS: usize = 1_000_000_000;

/// Distinct pages in one data set: the top bits of an id serve as flags.
pub const MAX_PAGES: usize = 500_000_000;

/// Bytes in all the distinct page names of one data set.
pub const MAX_NAME_BYTES: usize = 4_000_000_000;

/// Bytes in one line of a file, or in one row of a table.
pub const MAX_LINE_BYTES: usize = 64_000_000;

/// Objects and lists within each other in a line of JSON.
pub const MAX_JSON_DEPTH: usize = 64;

/// Columns of a table that are looked at.
pub const MAX_COLUMNS: usize = 10_000;

/// Pages in all the rows of one answer.
pub const MAX_ANSWER_PAGES: usize = 1_000_000_000;

/// Sessions, and forward paths, in one forest: its counts are doubles, which are exact up to here.
pub const MAX_COUNT: u64 = 1 << 53;

/// Candidates that a search may hold, however low `max_patterns` is.
pub const MIN_CANDIDATES: usize = 10_000_000;

/// Nodes in a forest under the paper's maintenance, which sets no bound of its own.
pub const MAX_PAPER_NODES: usize = 100_000_000;

/// Files that a stream's state remembers although they are no longer given to it.
pub const MAX_ABSENT_FILES: usize = 1_000;

/// Rounds in which a cluster splits the prefixes that are too common for one task.
pub const MAX_SPLITS: u32 = 32;
