//! Adds one bounded forest to another.

use super::bounded::Bounded;
use super::feed::{Feed, Glossary};
use super::summary::Scaled;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::limits::MAX_COUNT;
use crate::renumbering::Renumbering;

impl Bounded {
    /// A forest with this one's memory that has seen the sessions of both.
    pub fn merged(&self, mut other: Self, cancel: &Cancel) -> Result<Self> {
        let refusal = if self.counting != other.counting {
            Some("they differ in unit= or keep_backtracks=")
        } else if self.forgetting != other.forgetting {
            Some("they differ in window=, step= or half_life=")
        } else {
            self.counts_sessions().then_some("their sessions have no common order; forget by time")
        };
        if let Some(reason) = refusal {
            return Err(Error::Argument(format!("these forests cannot be merged: {reason}")));
        }
        let count = |forest: &Self| forest.sessions.max(forest.late).max(forest.total() as u64);
        if count(self) + count(&other) >= MAX_COUNT {
            return Err(Error::Limit(format!("a forest counts fewer than {MAX_COUNT} sessions")));
        }
        let mut merged = self.clone();
        other.settle(cancel)?;
        if let Some(newest) = merged.newest.into_iter().chain(other.newest).reduce(f64::max) {
            merged.advance_to(newest);
            other.advance_to(newest);
        }
        let glossary = &mut Glossary::default();
        let feed = Feed::new(&other.pages, glossary);
        let buffered = other.steps.values().flat_map(|step| step.buffer.batch(&[]).sessions());
        if { buffered }.any(|session| merged.check_size(session, &feed).is_err()) {
            other.fold(cancel)?;
        }
        for (&number, step) in &other.steps {
            merged.steps.entry(number).or_default().total += step.total;
        }
        merged.sessions += other.sessions;
        merged.late += other.late;
        merged.take_summaries(&mut other, cancel)?;
        merged.take_buffers(&other, cancel)?;
        Ok(merged)
    }

    fn take_summaries(&mut self, other: &mut Self, cancel: &Cancel) -> Result<()> {
        if other.steps.values().all(|step| step.summary.is_blank()) {
            return Ok(());
        }
        self.fold(cancel)?;
        let mut ids = Renumbering::default();
        let mut nodes = self.nodes();
        for (&number, step) in &mut other.steps {
            for node in &mut step.summary.nodes {
                node.page = ids.of(node.page, &other.pages, &mut self.pages)?;
            }
            let summary = Scaled { summary: &step.summary, scale: self.weight_of(step.folded_at) };
            nodes -= self.steps[&number].summary.nodes.len();
            nodes += self.fold_step(number, 0, Some(summary), nodes, cancel)?;
        }
        self.release_names()
    }

    /// Sessions that `other` has not folded stay whole, so that small forests merge exactly.
    fn take_buffers(&mut self, other: &Self, cancel: &Cancel) -> Result<()> {
        let glossary = &mut Glossary::default();
        let mut feed = Feed::new(&other.pages, glossary);
        for (&number, step) in &other.steps {
            for (index, session) in step.buffer.batch(&[]).sessions().enumerate() {
                cancel.check()?;
                let moment = step.buffer.moments.get(index).copied().unwrap_or_default();
                let new = self.make_room(session, &mut feed, Some(cancel))?.unwrap_or_default();
                self.store(session, (number, moment), &mut feed, &new)?;
            }
        }
        Ok(())
    }
}
