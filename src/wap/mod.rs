//! FLWAP: frequent patterns, which may skip pages.
//!
//! Tang, Turkia and Gallivan, "Mining Web Access Patterns with First-Occurrence Linked WAP-Trees".
//!
//! Patterns grow a page at a time ([`search`]). What is left of the sessions after a pattern is its
//! *projection*, which a [`space::Space`] counts and narrows: the paper's WAP-[`tree`], its
//! branches laid [`flat`] while there are many pages and as [`bitsets`] once there are few, and
//! [`gapped`] under a gap limit.

mod bag;
mod bitsets;
mod closure;
mod deletions;
mod embed;
mod flat;
mod found;
mod gapped;
mod mine;
mod probe;
mod recount;
mod rope;
mod search;
mod space;
mod subsumed;
mod tally;
mod top;
mod touched;
mod tree;
mod trimmed;
mod whole;

pub(crate) use bag::{Bag, Branch, Branches, HOLE, Recoding};
pub use embed::supporters;
pub(crate) use found::Listing;
pub use mine::frequent_patterns;
pub(crate) use mine::{code_in_order, mine};
pub use recount::recount_prefixes;
pub use space::Rebuild;
pub(crate) use subsumed::sift;
pub use whole::WapTree;
