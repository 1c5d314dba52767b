//! The steps of reading and mining when the data lies on many machines. A framework such as Spark
//! runs them and moves their results; nothing here knows how.
//!
//! Sessions are held in [`Shard`]s. The driver's [`Plan`] grows a tree of frequent prefixes from
//! counts that are summed over all shards, until the sessions that hold each leaf are few enough
//! for one task. Those sessions are then sent to their tasks, the local miners find all that lies
//! below the leaves, and the driver joins it to the tree. A page that is in most sessions is thus
//! only ever counted, and every step is a pure function, so that it can be run again.
//!
//! [`clicks`] makes the sessions in the first place.

pub mod clicks;
mod plan;
mod shard;
mod tasks;
mod tree;
mod walk;

pub use plan::{Count, Plan, Question};
pub use shard::Shard;
pub use tree::Finding;
