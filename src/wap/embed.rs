//! Looks for one pattern in one session.

use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::PageId;
use crate::sessions::Sessions;

/// The sessions that contain `pattern`.
pub fn supporters(
    sessions: &Sessions,
    pattern: &[PageId],
    max_gap: Option<usize>,
    cancel: &Cancel,
) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for (index, session) in sessions.iter().enumerate() {
        cancel.check()?;
        let contained = match max_gap {
            Some(gap) if !pattern.is_empty() => !ends(session, pattern, gap).is_empty(),
            _ => contains(session, pattern),
        };
        if contained {
            found.push(index);
        }
    }
    Ok(found)
}

pub fn contains(session: &[PageId], pattern: &[PageId]) -> bool {
    let mut rest = session.iter();
    pattern.iter().all(|step| rest.any(|page| page == step))
}

/// The positions at which `pattern` can end, when it skips at most `gap` pages at a time.
pub fn ends(session: &[PageId], pattern: &[PageId], gap: usize) -> Vec<usize> {
    let mut ends: Vec<usize> = (0..session.len()).filter(|&at| session[at] == pattern[0]).collect();
    for &page in &pattern[1..] {
        ends = within_reach(&ends, gap, session.len()).filter(|&at| session[at] == page).collect();
    }
    ends
}

/// The positions, each once and in order, to which a pattern can step from its `ends`.
pub fn within_reach(ends: &[usize], gap: usize, length: usize) -> impl Iterator<Item = usize> {
    let mut covered = 0;
    ends.iter().flat_map(move |&end| {
        let from = covered.max(end + 1);
        covered = length.min((end + 2).saturating_add(gap));
        from..covered
    })
}
