//! DSM-TKP: the top-k paths, in one pass.
//!
//! Li and Lee, "Mining Top-K Path Traversal Patterns over Streaming Web Click-Sequences".
//!
//! A TKP-forest has one LP-tree for each first page, and one node for each path. [`top_paths`] grows
//! just the nodes that its answer needs, from all sessions, and is always exact. A [`Forest`] sees
//! each session once, and under the bounded maintenance it guarantees:
//!
//! - the true support of every path lies within the bounds that it gives;
//! - until its first fold, and after that for as long as it drops nothing, it is exact;
//! - its state depends only on the sequence of sessions.

mod batch;
mod bounded;
mod budget;
mod buffer;
mod cells;
mod clock;
mod copies;
mod cut;
mod expand;
mod feed;
mod fold;
mod forest;
mod forward;
mod maintain;
mod marks;
mod merge;
mod paper;
mod query;
mod search;
mod snapshot;
mod stretch;
mod summary;
mod trails;
mod wild;

pub use bounded::Added;
pub use clock::{Axis, Forgetting, Moment};
pub use feed::{Feed, Glossary};
pub use forest::{Forest, Maintenance, Settings, Status};
pub use forward::{Counting, Walk, forward_paths};
pub use query::{Ranking, top_paths};
pub use snapshot::MAGIC as SNAPSHOT_MAGIC;
