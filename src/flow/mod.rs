//! What the report counts besides the miners' answers: where sessions begin and end, their first
//! steps, and the routes around the main pages.

mod routes;
mod steps;

use std::cmp::Reverse;

pub use routes::{Route, Surroundings, surroundings};
pub use steps::{Step, first_steps};

use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::sessions::Sessions;

/// For each page id, a number of sessions.
pub struct PageCounts {
    pub visits: Vec<u32>,
    pub entries: Vec<u32>,
    pub exits: Vec<u32>,
}

impl PageCounts {
    pub fn new(sessions: &Sessions, cancel: &Cancel) -> Result<Self> {
        let zeros = || vec![0; sessions.pages.len()];
        let mut counts = Self { visits: zeros(), entries: zeros(), exits: zeros() };
        let mut last_seen_in = zeros();
        for (number, session) in (1..).zip(sessions.iter()) {
            cancel.check()?;
            let (Some(&first), Some(&last)) = (session.first(), session.last()) else { continue };
            counts.entries[first as usize] += 1;
            counts.exits[last as usize] += 1;
            for &page in session {
                let seen_in = std::mem::replace(&mut last_seen_in[page as usize], number);
                counts.visits[page as usize] += u32::from(seen_in != number);
            }
        }
        Ok(counts)
    }
}

/// The `k` pages with the highest counts above zero, in the order of an answer's rows.
pub fn busiest(counts: &[u32], pages: &Pages, k: usize) -> Vec<(PageId, u32)> {
    let counted = (0..).zip(counts.iter().copied()).filter(|&(_, count)| count > 0);
    first_by(counted.collect(), k, |&(page, count)| (Reverse(count), pages.key(page)))
}

fn first_by<T, K: Ord>(mut items: Vec<T>, k: usize, key: impl Fn(&T) -> K) -> Vec<T> {
    if items.len() > k {
        items.select_nth_unstable_by_key(k, &key);
        items.truncate(k);
    }
    items.sort_unstable_by_key(key);
    items
}
