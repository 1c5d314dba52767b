//! The first steps of sessions, as the columns of a flow picture.

use super::busiest;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::PageId;
use crate::sessions::Sessions;

/// One column. Its nodes are `pages`, then all other pages, then leaving.
pub struct Step {
    pub pages: Vec<PageId>,
    /// `moves[from][to]` sessions go from a node of the column before, leaving aside, to a node
    /// of this one. The first column has one row, of all sessions.
    pub moves: Vec<Vec<u32>>,
}

/// At most `steps` columns that each name at most `width` pages. The last is the first in which
/// every session has ended, if that comes sooner.
pub fn first_steps(
    sessions: &Sessions,
    steps: usize,
    width: usize,
    cancel: &Cancel,
) -> Result<Vec<Step>> {
    let mut columns: Vec<Step> = Vec::new();
    // What is left of each session that goes on, and its node in the latest column.
    let mut walking: Vec<(&[PageId], usize)> = sessions.iter().map(|rest| (rest, 0)).collect();
    while columns.len() < steps && !walking.is_empty() {
        cancel.check()?;
        let mut counts = vec![0; sessions.pages.len()];
        for &page in walking.iter().filter_map(|(rest, _)| rest.first()) {
            counts[page as usize] += 1;
        }
        let named = busiest(&counts, &sessions.pages, width);
        let pages: Vec<PageId> = named.into_iter().map(|(page, _)| page).collect();
        let (other, left) = (pages.len(), pages.len() + 1);
        let mut node_of = vec![other; sessions.pages.len()];
        for (node, &page) in pages.iter().enumerate() {
            node_of[page as usize] = node;
        }

        let sources = columns.last().map_or(1, |before| before.pages.len() + 1);
        let mut moves = vec![vec![0; left + 1]; sources];
        walking.retain_mut(|(rest, node)| {
            let next = rest.split_off_first().map_or(left, |&page| node_of[page as usize]);
            moves[std::mem::replace(node, next)][next] += 1;
            next != left
        });
        columns.push(Step { pages, moves });
    }
    Ok(columns)
}
