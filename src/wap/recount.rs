//! Counts patterns that are already known.

use super::bag::{Bag, Code, HOLE, Recoding};
use super::flat::Flat;
use super::gapped::Gapped;
use super::space::{Frame, Plan, Space};
use super::tally::Tally;
use super::{Rebuild, search};
use crate::answer::{Answer, Supports};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::PageId;
use crate::prefixes::{Children, NO_PARENT, Prefix};
use crate::sessions::Sessions;

/// The same rows, with the support that each of their prefixes has in `sessions`.
pub fn recount_prefixes(
    answer: &Answer,
    sessions: &Sessions,
    max_gap: Option<usize>,
    cancel: &Cancel,
) -> Result<Answer> {
    let alphabet = answer.pages().len();
    let mut codes = vec![HOLE; sessions.pages.len()];
    for code in 0..alphabet as PageId {
        if let Some(page) = sessions.pages.find(&answer.pages().get(code)) {
            codes[page as usize] = code;
        }
    }
    let recoding = Recoding { codes: &codes, keep_holes: max_gap.is_some() };
    let bag = Bag::gather(sessions, &recoding, alphabet, cancel)?;
    let mut counter = Counter {
        prefixes: answer.prefixes(),
        children: &Children::new(answer.prefixes()),
        supports: vec![0; answer.prefixes().len()],
        tally: Tally::default(),
        cancel,
    };
    if let Some(max_gap) = max_gap {
        let space = Gapped { bag: &bag, max_gap };
        counter.count_below(&space, NO_PARENT, space.whole())?;
    } else {
        let plan = Plan { rebuild: Rebuild::Never, signatures: false };
        let space = Flat { bag, outer_codes: (0..alphabet as Code).collect(), plan };
        counter.count_below(&space, NO_PARENT, space.whole())?;
    }
    Ok(answer.with_supports(Supports::Exact(counter.supports)))
}

struct Counter<'a> {
    prefixes: &'a [Prefix],
    children: &'a Children,
    supports: Vec<u32>,
    tally: Tally,
    cancel: &'a Cancel,
}

impl Counter<'_> {
    fn count_below<S: Space>(
        &mut self,
        space: &S,
        parent: u32,
        projection: S::Projection,
    ) -> Result<()> {
        self.cancel.check()?;
        let mut frame = Frame { projection, children: Vec::new() };
        space.count(&mut frame, 1, &mut self.tally);
        space.link(&mut frame, &mut self.tally);
        for &id in self.children.of(parent) {
            let page = self.prefixes[id as usize].page;
            let Ok(child) = frame.children.binary_search_by_key(&page, |child| child.code) else {
                continue;
            };
            self.supports[id as usize] = frame.children[child].support;
            if !self.children.of(id).is_empty() {
                let mut projection = S::Projection::default();
                space.project(&frame, child, &mut projection);
                search::with_stack(|| self.count_below(space, id, projection))?;
            }
        }
        Ok(())
    }
}
