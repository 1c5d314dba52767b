//! A TKP-forest, under either maintenance.

use serde::{Deserialize, Serialize};

use super::bounded::{Added, Bounded};
use super::budget::{Budget, MAX_MEMORY, MIN_MEMORY};
use super::clock::{Forgetting, Moment};
use super::feed::Feed;
use super::forward::Counting;
use super::paper::Paper;
use super::query::{Evidence, Ranking};
use crate::answer::{Bounds, Scale};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::pages::{Page, PageId, PageKind};
use crate::query::Query;

/// Nodes that the paper's insertion may visit for a caller that cannot wait.
const QUICK_INSERTION: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Maintenance {
    Bounded { counting: Counting, memory: usize, forgetting: Forgetting },
    Paper { maintain_every: Option<u64> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub k: usize,
    pub maintenance: Maintenance,
}

/// The figures of a forest.
pub struct Status {
    pub scale: Scale,
    pub total: f64,
    pub late: u64,
    /// The moments that the window covers, the last excluded.
    pub span: Option<(Moment, Moment)>,
    pub nodes: usize,
    pub memory_used: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Forest {
    pub(super) k: usize,
    /// Outlasts the pages themselves, which can all be pruned.
    pub(super) page_kind: Option<PageKind>,
    pub(super) trees: Trees,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Trees {
    Bounded(Box<Bounded>),
    Paper(Box<Paper>),
}

impl Settings {
    pub(super) fn check(&self) -> Result<()> {
        let Maintenance::Bounded { memory, forgetting, .. } = self.maintenance else {
            return Ok(());
        };
        let max_steps = Budget { memory }.steps();
        Err(Error::Argument(if !(MIN_MEMORY..=MAX_MEMORY).contains(&memory) {
            format!("memory= is between 1KB and 32GB, not {memory} bytes")
        } else if !forgetting.is_sound() {
            "a window or a half-life is longer than 0".into()
        } else if forgetting.steps() as usize > max_steps {
            format!(
                "the window has {} steps, and this memory= has room for {max_steps}; \
                 choose a larger step= that divides it",
                forgetting.steps()
            )
        } else {
            return Ok(());
        }))
    }
}

impl Forest {
    pub fn new(settings: Settings) -> Result<Self> {
        settings.check()?;
        let trees = match settings.maintenance {
            Maintenance::Bounded { counting, memory, forgetting } => {
                Trees::Bounded(Bounded::new(counting, Budget { memory }, forgetting).into())
            }
            Maintenance::Paper { maintain_every } => {
                Trees::Paper(Paper::new(maintain_every).into())
            }
        };
        Ok(Self { k: settings.k, page_kind: None, trees })
    }

    pub fn settings(&self) -> Settings {
        let maintenance = match &self.trees {
            Trees::Bounded(trees) => Maintenance::Bounded {
                counting: trees.counting,
                memory: trees.budget.memory,
                forgetting: trees.forgetting,
            },
            Trees::Paper(trees) => Maintenance::Paper { maintain_every: trees.maintain_every },
        };
        Settings { k: self.k, maintenance }
    }

    /// Bytes that the forest leaves to its caller, to stage sessions in.
    #[inline]
    pub fn spare_memory(&self) -> usize {
        match &self.trees {
            Trees::Bounded(trees) => trees.budget.spare(),
            Trees::Paper(_) => usize::MAX,
        }
    }

    /// Adds a session whose pages are those of `feed`. After an error, it is not counted.
    #[inline]
    pub fn add(
        &mut self,
        session: &[PageId],
        time: Option<Moment>,
        feed: &mut Feed,
        patience: Option<&Cancel>,
    ) -> Result<Added> {
        let mut page_kind = self.page_kind;
        if let Some(kind) = feed.pages.kind().filter(|_| !session.is_empty()) {
            kind.join(&mut page_kind)?;
        }
        let added = match &mut self.trees {
            Trees::Bounded(trees) => trees.add(session, time, feed, patience)?,
            Trees::Paper(trees) => {
                if patience.is_none() && trees.cost(session, feed) > QUICK_INSERTION {
                    return Ok(Added::NeedsFold);
                }
                trees.add(session, feed, self.k).map(|()| Added::Yes)?
            }
        };
        self.page_kind = page_kind;
        Ok(added)
    }

    pub fn maintain(&mut self, cancel: &Cancel) -> Result<()> {
        match &mut self.trees {
            Trees::Bounded(trees) => trees.fold(cancel)?,
            Trees::Paper(trees) => trees.maintain(self.k),
        }
        Ok(())
    }

    /// After an error, the forest is as it was.
    pub fn merge(&mut self, other: Forest, cancel: &Cancel) -> Result<()> {
        let (Trees::Bounded(ours), Trees::Bounded(theirs)) = (&mut self.trees, other.trees) else {
            return Err(Error::Argument(
                "forests with maintenance=\"paper\" cannot be merged".into(),
            ));
        };
        if self.page_kind.zip(other.page_kind).is_some_and(|(ours, theirs)| ours != theirs) {
            let reason = "these forests cannot be merged: one has str pages, and the other int";
            return Err(Error::Argument(reason.into()));
        }
        **ours = ours.merged(*theirs, cancel)?;
        self.page_kind = self.page_kind.or(other.page_kind);
        Ok(())
    }

    pub fn top(&self, query: &Query, cancel: &Cancel) -> Result<(Ranking, Status)> {
        let first = query.shape.start.as_ref();
        self.ask(first, cancel, |evidence| evidence.top(query, cancel))
    }

    pub fn bounds(&self, path: &[Page], cancel: &Cancel) -> Result<(Bounds, Status)> {
        let (mut bounds, status) = self.ask(path.first(), cancel, |e| e.bounds(path, cancel))?;
        if status.scale == Scale::UnboundedCount {
            bounds.upper = status.total;
        }
        Ok((bounds, status))
    }

    pub fn status(&self, cancel: &Cancel) -> Result<Status> {
        Ok(match &self.trees {
            Trees::Bounded(trees) => trees.settled(cancel)?.status(),
            Trees::Paper(trees) => trees.status(),
        })
    }

    /// The paper's KR-list, or `None` under the bounded maintenance.
    pub fn kr_list(&self) -> Option<Vec<(Page<'static>, u64)>> {
        let Trees::Paper(trees) = &self.trees else { return None };
        Some(
            trees
                .kr_list()
                .map(|(page, esup)| (trees.pages.get(page).into_owned(), esup))
                .collect(),
        )
    }

    fn ask<T>(
        &self,
        first_page: Option<&Page>,
        cancel: &Cancel,
        question: impl FnOnce(&Evidence) -> Result<T>,
    ) -> Result<(T, Status)> {
        match &self.trees {
            Trees::Bounded(trees) => {
                let trees = trees.settled(cancel)?;
                Ok((trees.ask(question)?, trees.status()))
            }
            Trees::Paper(trees) => {
                let first = first_page.and_then(|page| trees.pages.find(page));
                Ok((trees.ask(first, question)?, trees.status()))
            }
        }
    }
}

impl Bounded {
    fn status(&self) -> Status {
        Status {
            scale: self.scale(),
            total: self.total(),
            late: self.late,
            span: self.newest.and_then(|newest| self.forgetting.span(newest)),
            nodes: self.nodes(),
            memory_used: Budget::held(&self.load(), self.nodes(), self.steps.len()),
        }
    }
}

impl Paper {
    fn status(&self) -> Status {
        /// A node, its count, and its entry in its tree's table.
        const NODE_BYTES: usize = 32;
        Status {
            scale: self.scale(),
            total: self.forward_paths as f64,
            late: 0,
            span: None,
            nodes: self.nodes,
            memory_used: self.nodes * NODE_BYTES + self.pages.name_bytes(),
        }
    }
}
