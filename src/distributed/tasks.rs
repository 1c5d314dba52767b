//! The executors' side: what each step of a plan does with one shard.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hashbrown::HashMap;
use rayon::prelude::*;

use super::plan::{Count, Phase, Plan, Question};
use super::shard::{Projection, Shard};
use super::tree::{Finding, NodeId, ROOT, Role};
use super::walk::{Step, Walker};
use crate::answer::Answer;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::PageId;
use crate::query::{Kind, Query, Shape};
use crate::tkp::{self, Counting};
use crate::wap::{self, HOLE, Rebuild};

#[derive(Default)]
struct Tally {
    support: u64,
    clicks: u64,
    /// The latest session that held the prefix, plus 1.
    seen_in: usize,
}

impl Plan {
    /// A shard's own top paths, for [`Plan::seed`].
    pub fn seeds(question: &Question, shard: &Shard, cancel: &Cancel) -> Result<Vec<Finding>> {
        let Some(counting) = question.counting else { return Ok(Vec::new()) };
        let query = Query { ties: false, ..question.for_candidates() };
        Ok(vec![Finding { below: ROOT, answer: top_paths(shard, counting, &query, cancel)? }])
    }

    /// The shard's share of the present round's sums.
    pub fn count<'a>(
        &self,
        question: &Question,
        shard: &'a Shard,
        cancel: &Cancel,
    ) -> Result<Vec<Count<'a>>> {
        let is_growing = matches!(self.phase, Phase::Growing { .. });
        let kept = self.kept_pages(question, shard);
        let size = |pages: &[PageId]| pages.iter().filter(|&&at| kept[at as usize] != HOLE).count();
        let sizes: Vec<usize> = shard.sessions.iter().map(size).collect();
        let mut tallies: HashMap<(NodeId, PageId), Tally> = HashMap::new();
        self.walk(question, shard, cancel, |step| {
            let is_open = self.tree.nodes[step.parent as usize].role == Role::Open;
            let is_wanted = if is_growing { is_open } else { step.node.is_some() };
            if !is_wanted || kept[step.page as usize] == HOLE {
                return;
            }
            let tally = tallies.entry((step.parent, step.page)).or_default();
            let is_new = std::mem::replace(&mut tally.seen_in, step.session + 1) <= step.session;
            let units = step.forward_paths.unwrap_or(is_new.into());
            tally.support += u64::from(units) * u64::from(shard.weights[step.session]);
            tally.clicks += u64::from(is_new) * sizes[step.session] as u64;
        })?;
        let count = |((parent, page), Tally { support, clicks, .. })| Count {
            parent,
            page: shard.pages().key(page),
            support,
            clicks,
        };
        Ok(tallies.into_iter().map(count).collect())
    }

    /// For each task, the sessions that hold one of its leaves: each once, however many it holds.
    pub fn deal(
        &self,
        question: &Question,
        shard: &Shard,
        cancel: &Cancel,
    ) -> Result<Vec<(u32, Shard)>> {
        let mut hands: HashMap<u32, Vec<(u32, u32)>> = HashMap::new();
        self.walk(question, shard, cancel, |step| {
            let Some(task) = step.node.and_then(|node| self.task_of(node)) else { return };
            let (hand, session) = (hands.entry(task).or_default(), step.session as u32);
            match hand.last_mut() {
                Some((last, first)) if *last == session => *first = (step.first as u32).min(*first),
                _ => hand.push((session, step.first as u32)),
            }
        })?;
        let kept = self.kept_pages(question, shard);
        let pack = |(task, hand): (u32, Vec<(u32, u32)>)| {
            let tails = hand.iter().map(|&(at, first)| shard.tail(at as usize, first as usize));
            Ok((task, Shard::gather(tails, shard.pages(), &kept, cancel)?))
        };
        hands.into_iter().map(pack).collect()
    }

    /// The candidates below a task's leaves, given all the sessions that were dealt to it.
    pub fn mine(
        &self,
        question: &Question,
        task: u32,
        shard: &Shard,
        cancel: &Cancel,
    ) -> Result<Vec<Finding>> {
        match question.counting {
            Some(counting) => self.mine_paths(question, counting, task, shard, cancel),
            None => self.mine_patterns(question, task, shard, cancel),
        }
    }

    /// The task sees the true supports of its own paths and too low ones of all others, so any of
    /// its own that is among the top rows of the whole is among its top rows too.
    fn mine_paths(
        &self,
        question: &Question,
        counting: Counting,
        task: u32,
        shard: &Shard,
        cancel: &Cancel,
    ) -> Result<Vec<Finding>> {
        let mut query = Query { min_support: self.floor, ..question.for_candidates() };
        // A tied row that is cut may be what shows that a prefix in the tree is not closed.
        query.ties |= query.kind == Kind::Closed;
        query.k = query.rows_wanted();
        let answer = top_paths(shard, counting, &query, cancel)?;

        let (edges, mut pages) = (self.tree.edges(answer.pages()), Vec::new());
        let is_own = |&row: &usize| {
            answer.pages_of(row, &mut pages);
            let mut nodes = pages[..pages.len() - 1].iter().scan(ROOT, |node, &page| {
                *node = *edges.get(&(*node, page))?;
                Some(*node)
            });
            nodes.any(|node| self.task_of(node) == Some(task))
        };
        Ok(vec![Finding { below: ROOT, answer: answer.select((0..answer.len()).filter(is_own)) }])
    }

    /// A pattern that is closed or maximal is so among those with its prefix, so none is lost.
    fn mine_patterns(
        &self,
        question: &Question,
        task: u32,
        shard: &Shard,
        cancel: &Cancel,
    ) -> Result<Vec<Finding>> {
        let mut projections: HashMap<NodeId, Vec<(u32, u32)>> = HashMap::new();
        self.walk(question, shard, cancel, |step| {
            if let Some(leaf) = step.node.filter(|&node| self.task_of(node) == Some(task)) {
                projections.entry(leaf).or_default().push((step.session as u32, step.next as u32));
            }
        })?;
        let rows = AtomicUsize::new(0);
        let mine = |(leaf, tails)| {
            let length = self.tree.nodes[leaf as usize].length as usize;
            let mut query = question.for_candidates();
            query.shape.min_length = query.shape.min_length.saturating_sub(length).max(1);
            if query.shape.max_length < usize::MAX {
                query.shape.max_length -= length;
            }
            let projection = Projection { shard, tails };
            let answer =
                wap::mine(&projection, shard.pages(), 0, &query, Rebuild::Fastest, cancel)?;
            let earlier = rows.fetch_add(answer.len(), Relaxed);
            question.query.check_candidates(earlier + answer.len(), 0)?;
            Ok(Finding { below: leaf, answer })
        };
        Vec::from_iter(projections).into_par_iter().map(mine).collect()
    }

    fn walk(
        &self,
        question: &Question,
        shard: &Shard,
        cancel: &Cancel,
        visit: impl FnMut(Step),
    ) -> Result<()> {
        let is_recounting = self.phase == Phase::Recounting;
        let mut shape = question.query.shape.clone();
        if is_recounting {
            shape = Shape { start: shape.start, ..Shape::default() };
        }
        let Some(shape) = shape.resolve(shard.pages()) else { return Ok(()) };
        let walker = Walker::new(&self.tree, shard, shape, is_recounting);
        match question.counting {
            Some(counting) => walker.paths(counting, cancel, visit),
            None => walker.patterns(cancel, visit),
        }
    }

    /// For each of the shard's pages its id, or [`HOLE`] if it makes no difference to any row.
    fn kept_pages(&self, question: &Question, shard: &Shard) -> Vec<PageId> {
        let keeps_all = question.counting.is_some() || !self.knows_pages();
        let is_kept = |page| keeps_all || self.tree.pages.find_from(shard.pages(), page).is_some();
        (0..shard.pages().len() as PageId).map(|id| if is_kept(id) { id } else { HOLE }).collect()
    }

    #[inline]
    fn task_of(&self, node: NodeId) -> Option<u32> {
        if let Role::Leaf { task } = self.tree.nodes[node as usize].role {
            Some(task)
        } else {
            None
        }
    }
}

fn top_paths(shard: &Shard, counting: Counting, query: &Query, cancel: &Cancel) -> Result<Answer> {
    let weights: Vec<f64> = shard.weights.iter().copied().map(f64::from).collect();
    tkp::top_paths(&shard.sessions, &weights, counting, query, cancel)
}
