//! The prefixes whose true supports the driver knows.

use std::cmp::Reverse;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::answer::Answer;
use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::prefixes::{Children, NO_PARENT, Prefix, lead_to};
use crate::query::Shape;
use crate::wap::{Listing, code_in_order};

pub type NodeId = u32;
/// The empty prefix.
pub const ROOT: NodeId = 0;

/// Finds a node by its parent and page.
pub type Edges = HashMap<(NodeId, PageId), NodeId>;

/// Who finds the rows that go on from a prefix.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// The next round of counting finds its children.
    Open,
    /// All its frequent children are in the tree.
    Split,
    Leaf {
        task: u32,
    },
    /// There are none.
    Spent,
    /// A task has found the prefix itself.
    Found {
        is_row: bool,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Node {
    pub parent: NodeId,
    pub page: PageId,
    pub length: u32,
    pub support: u32,
    /// The size of the sessions that hold the prefix.
    pub clicks: u64,
    pub role: Role,
}

/// Rows that go on from a node.
#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub below: NodeId,
    pub answer: Answer,
}

#[derive(Serialize, Deserialize)]
pub struct Tree {
    pub pages: Pages,
    /// Parents come before their children.
    pub nodes: Vec<Node>,
}

impl Default for Tree {
    fn default() -> Self {
        let root =
            Node { parent: NO_PARENT, page: 0, length: 0, support: 0, clicks: 0, role: Role::Open };
        Self { pages: Pages::default(), nodes: vec![root] }
    }
}

impl Tree {
    pub fn push(&mut self, parent: NodeId, page: PageId, role: Role) -> NodeId {
        let length = self.nodes[parent as usize].length + 1;
        self.nodes.push(Node { parent, page, length, support: 0, clicks: 0, role });
        self.nodes.len() as NodeId - 1
    }

    /// The edges, with pages as `pages` numbers them.
    pub fn edges(&self, pages: &Pages) -> Edges {
        let ids: Vec<_> =
            (0..self.pages.len() as PageId).map(|id| pages.find_from(&self.pages, id)).collect();
        let edge =
            |(id, node): (NodeId, &Node)| Some(((node.parent, ids[node.page as usize]?), id));
        (0..).zip(&self.nodes).skip(1).filter_map(edge).collect()
    }

    /// Adds what is new of the finding's rows and their prefixes, and returns the rows' nodes.
    /// `child` finds or makes the node for a parent and a page.
    pub fn graft(
        &mut self,
        Finding { below, answer }: &Finding,
        mut child: impl FnMut(&mut Self, NodeId, PageId) -> NodeId,
    ) -> Result<Vec<NodeId>> {
        let pages: Vec<PageId> = (0..answer.pages().len() as PageId)
            .map(|page| self.pages.intern_from(answer.pages(), page))
            .collect::<Result<_>>()?;
        let is_needed = lead_to(answer.prefixes(), answer.rows().iter().copied());
        let mut ids = vec![ROOT; is_needed.len()];
        for (at, prefix) in answer.prefixes().iter().enumerate().filter(|&(at, _)| is_needed[at]) {
            let parent = ids.get(prefix.parent as usize).copied().unwrap_or(*below);
            let known = self.nodes.len();
            ids[at] = child(self, parent, pages[prefix.page as usize]);
            if let Some(new) = self.nodes.get_mut(known) {
                new.support = answer.bounds_of(at as u32).lower as u32;
            }
        }
        Ok(answer.rows().iter().map(|&row| ids[row as usize]).collect())
    }

    /// The nodes of the right shape that reach `floor`, but none that a task has ruled out.
    pub fn candidates(&self, shape: Shape, floor: u32) -> Vec<NodeId> {
        let (mut went_through, mut chosen) = (vec![false], Vec::new());
        for (id, node) in (0..).zip(&self.nodes).skip(1) {
            let through = went_through[node.parent as usize] || shape.through == Some(node.page);
            went_through.push(through);
            if node.support >= floor
                && node.role != (Role::Found { is_row: false })
                && shape.admits(node.length as usize, node.page, through)
            {
                chosen.push(id);
            }
        }
        chosen
    }

    /// Lists `rows` in page order. Pages become codes; the second result has the page for each.
    pub fn listing(&self, rows: &[NodeId]) -> (Listing, Vec<PageId>) {
        let (page_ids, codes) = code_in_order(&self.pages, 0..self.pages.len() as PageId);
        let links: Vec<Prefix> =
            self.nodes.iter().map(|&Node { parent, page, .. }| Prefix { parent, page }).collect();
        let (is_needed, children) = (lead_to(&links, rows.iter().copied()), Children::new(&links));
        let mut is_row = vec![false; links.len()];
        rows.iter().for_each(|&row| is_row[row as usize] = true);
        let code = |id: NodeId| codes[links[id as usize].page as usize];

        let [mut supports, mut rows, mut signatures] = [const { Vec::new() }; 3];
        let (mut prefixes, mut waiting) = (Vec::new(), vec![(ROOT, NO_PARENT)]);
        while let Some((id, parent)) = waiting.pop() {
            let place = if id == ROOT { NO_PARENT } else { prefixes.len() as u32 };
            let support = self.nodes[id as usize].support;
            if id != ROOT {
                prefixes.push(Prefix { parent, page: code(id) });
                supports.push(support);
            }
            if is_row[id as usize] {
                rows.push(place);
                // Of a row's sessions, the driver knows only how many they are.
                signatures.push(support);
            }
            let first_child = waiting.len();
            let needed = children.of(id).iter().filter(|&&child| is_needed[child as usize]);
            waiting.extend(needed.map(|&child| (child, place)));
            waiting[first_child..].sort_unstable_by_key(|&(child, _)| Reverse(code(child)));
        }
        (Listing { prefixes, supports, rows, signatures }, page_ids)
    }
}
