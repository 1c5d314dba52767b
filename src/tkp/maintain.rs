//! Folds a bounded forest's buffers into its summaries, and lets go of names.

use std::cmp::Reverse;

use super::bounded::{Bounded, Step};
use super::budget::Budget;
use super::expand::Expander;
use super::fold::fold;
use super::summary::{LooseSummary, Rank, Scaled};
use super::trails::Trails;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::query::Shape;

impl Bounded {
    /// If this is interrupted, the forest is whole, and some sessions are still buffered.
    pub fn fold(&mut self, cancel: &Cancel) -> Result<()> {
        let load = self.load();
        let mut nodes = self.nodes();
        for number in self.steps.keys().copied().collect::<Vec<_>>() {
            while self.steps[&number].buffer.len() > 0 {
                let sessions =
                    self.steps[&number].buffer.sessions_within(self.budget.slice_entries(&load));
                nodes -= self.steps[&number].summary.nodes.len();
                nodes += self.fold_step(number, sessions, None, nodes, cancel)?;
            }
        }
        self.release_names()
    }

    /// Folds the first `sessions` of a step's buffer, and any `other` summary, into its summary.
    /// Returns how many nodes that then has; the other steps have `other_nodes`.
    pub fn fold_step(
        &mut self,
        number: i64,
        sessions: usize,
        other: Option<Scaled>,
        other_nodes: usize,
        cancel: &Cancel,
    ) -> Result<usize> {
        let step = &self.steps[&number];
        let nodes = other_nodes + step.summary.nodes.len();
        let max_nodes = self.budget.nodes(&self.load(), nodes, self.forgetting.steps() as usize);
        let weights = self.weights(&step.buffer);
        let batch = step.buffer.batch(&weights).slice(0..sessions);
        let trails =
            Trails::new(&[batch], self.counting, &Shape::default(), self.pages.len(), cancel)?;
        let summaries: Vec<Scaled> = [self.scaled(step)].into_iter().chain(other).collect();
        let expander = Expander::new(&summaries, &trails, self.pages.len());
        let summary = fold(expander, max_nodes, !self.forgetting.decays(), cancel)?;

        let step = self.steps.entry(number).or_default();
        let clicks = step.buffer.clicks.len();
        step.buffer.drop_first(sessions);
        self.buffered =
            (self.buffered.0 + step.buffer.clicks.len() - clicks, self.buffered.1 - sessions);
        (step.summary, step.folded_at) = (summary, self.newest.unwrap_or_default());
        Ok(step.summary.nodes.len())
    }

    /// If the names take too much, keeps just those that the summaries use, pruning further if need be.
    /// The buffers must be empty.
    pub fn release_names(&mut self) -> Result<()> {
        self.folds += 1;
        if Budget::name_cost(self.pages.len(), self.pages.name_bytes())
            <= self.budget.tracked_names()
        {
            return Ok(());
        }
        let loosen = |step: &mut Step| std::mem::take(&mut step.summary).loosen();
        let summaries: Vec<LooseSummary> = self.steps.values_mut().map(loosen).collect();
        let mut best = vec![Rank::NONE; self.pages.len()];
        for node in summaries.iter().flat_map(|summary| &summary.nodes) {
            best[node.page as usize] = node.rank().max(best[node.page as usize]);
        }
        let is_used = |&page: &PageId| best[page as usize] > Rank::NONE;
        let mut used: Vec<PageId> = (0..self.pages.len() as PageId).filter(is_used).collect();
        used.sort_unstable_by_key(|&page| (Reverse(best[page as usize]), page));
        let mut cost = 0;
        let first_too_many = used.iter().find(|&&page| {
            cost += Budget::name_cost(1, self.pages.key(page).len());
            cost > self.budget.tracked_names()
        });
        let cut = first_too_many.map_or(Rank::NONE, |&page| best[page as usize]);

        let (mut pages, mut ids) =
            (Pages::with_capacity(self.pages.len()), vec![0; self.pages.len()]);
        for page in used.into_iter().take_while(|&page| best[page as usize] > cut) {
            ids[page as usize] = pages.intern_from(&self.pages, page)?;
        }
        for (step, mut summary) in self.steps.values_mut().zip(summaries) {
            summary.prune(cut);
            summary.nodes.iter_mut().for_each(|node| node.page = ids[node.page as usize]);
            step.summary = summary.tighten();
        }
        self.pages = pages;
        self.numbering += 1;
        Ok(())
    }
}
