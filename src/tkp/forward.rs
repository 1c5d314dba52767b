//! Forward paths, the paper's maximal forward references.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::limits::MAX_ANSWER_PAGES;
use crate::pages::PageId;

/// What the support of a path counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Counting {
    /// The sessions that have a forward path that contains it.
    Sessions,
    /// The forward paths that contain it.
    ForwardPaths,
    /// The sessions that contain it just as they are.
    RawSessions,
}

/// The stack with which a session is walked.
#[derive(Clone, Default)]
pub struct Walk {
    stack: Vec<PageId>,
    /// Where each page last stood on the stack, so that nothing needs clearing.
    places: Vec<u32>,
}

impl Walk {
    /// Calls `visit` at each forward move with the stack, and whether a new forward path branches
    /// off here. All of `session` is below `page_count`.
    #[inline]
    pub fn run(
        &mut self,
        session: &[PageId],
        page_count: usize,
        mut visit: impl FnMut(&[PageId], bool),
    ) {
        if self.places.len() < page_count {
            self.places.resize(page_count, 0);
        }
        if self.stack.len() < session.len() {
            self.stack.resize(session.len(), 0);
        }
        let (stack, places) = (&mut self.stack[..], &mut self.places[..]);
        let (mut depth, mut last_forward) = (0, 0);
        for &page in session {
            let place = places[page as usize] as usize;
            if place < depth && stack[place] == page {
                depth = place + 1;
            } else {
                places[page as usize] = depth as u32;
                stack[depth] = page;
                depth += 1;
                visit(&stack[..depth], depth <= last_forward);
                last_forward = depth;
            }
        }
    }

    /// How many units a session is.
    #[inline]
    pub fn units(&mut self, session: &[PageId], page_count: usize, counting: Counting) -> usize {
        if counting != Counting::ForwardPaths {
            return 1;
        }
        let mut paths = usize::from(!session.is_empty());
        self.run(session, page_count, |_, branches| paths += usize::from(branches));
        paths
    }

    /// Calls `visit` with each forward path.
    pub fn each_path(
        &mut self,
        session: &[PageId],
        page_count: usize,
        mut visit: impl FnMut(&[PageId]),
    ) {
        let mut path = Vec::new();
        self.run(session, page_count, |stack, branches| {
            if branches {
                visit(&path);
            }
            path.truncate(stack.len() - 1);
            path.extend(stack.last());
        });
        if !path.is_empty() {
            visit(&path);
        }
    }
}

pub fn forward_paths(session: &[PageId], page_count: usize) -> Result<Vec<Vec<PageId>>> {
    let (mut walk, mut paths, mut pages) = (Walk::default(), Vec::new(), 0);
    walk.each_path(session, page_count, |path| pages += path.len());
    if pages > MAX_ANSWER_PAGES {
        return Err(Error::Limit(format!("the forward paths hold over {MAX_ANSWER_PAGES} pages")));
    }
    walk.each_path(session, page_count, |path| paths.push(path.to_vec()));
    Ok(paths)
}
