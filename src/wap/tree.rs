//! The WAP-tree: sessions that begin alike share nodes.
//!
//! The nodes lie in one array in pre-order, so a subtree is a slice. A node is a *first occurrence*
//! below `root` exactly when its nearest ancestor with the same page is `root` or above, which
//! takes the place of the stacks in the paper's Figure 4.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::bag::{Bag, Branch, Branches, Code, HOLE};
use super::space::{Child, Frame, Narrowed, Plan, Rebuild, Space, share_a_page};
use super::tally::{Lists, Tally};
use crate::cancel::Cancel;
use crate::error::Result;

pub type NodeId = u32;
const ROOT: NodeId = 0;

/// What a scan reads of a node.
#[derive(Clone, Copy)]
struct Node {
    code: Code,
    /// The sessions that pass through the node.
    count: u32,
    /// The nearest ancestor with the same page, or else the root.
    twin: NodeId,
    /// The first node after the subtree.
    end: NodeId,
}

/// Where a node lies.
#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    /// The first of the bag's branches that passes through the node.
    branch: u32,
}

pub struct Tree {
    nodes: Vec<Node>,
    /// One for each node, and one for the end of the last.
    places: Vec<Place>,
    /// Sorted, so the branches through a node are neighbours.
    pub bag: Bag,
    outer_codes: Vec<Code>,
    plan: Plan,
}

/// The subtrees below a pattern's first occurrences.
#[derive(Default)]
pub struct Subtrees {
    pub roots: Vec<NodeId>,
    /// The first-occurrence links of each frequent page.
    links: Lists<NodeId>,
    /// Whether the only child is the node after each root, and has no links.
    is_forced: bool,
}

impl Tree {
    pub fn new(mut bag: Bag, outer_codes: Vec<Code>, plan: Plan, cancel: &Cancel) -> Result<Self> {
        bag.sort();
        let mut nodes = Vec::with_capacity(bag.step_count() + 1);
        let mut places = Vec::with_capacity(bag.step_count() + 2);
        nodes.push(Node { code: HOLE, count: 0, twin: ROOT, end: 0 });
        places.push(Place { depth: 0, branch: 0 });
        let mut open = vec![ROOT];
        let mut deepest_open = vec![ROOT; bag.alphabet];
        let (mut previous, mut weight_so_far): (&[Code], u32) = (&[], 0);
        // A last, empty branch closes what is still open.
        let closing = Branch { steps: &[], weight: 0, tag: 0 };
        for (index, branch) in (0..).zip(bag.iter().chain([closing])) {
            cancel.check()?;
            let shared = branch.steps.iter().zip(previous).take_while(|(a, b)| a == b).count();
            let end = nodes.len() as NodeId;
            for id in open.drain(shared + 1..).rev() {
                let node = &mut nodes[id as usize];
                node.count = weight_so_far - node.count;
                deepest_open[node.code as usize] = node.twin;
                node.end = end;
            }
            for &code in &branch.steps[shared..] {
                let id = nodes.len() as NodeId;
                let twin = std::mem::replace(&mut deepest_open[code as usize], id);
                nodes.push(Node { code, count: weight_so_far, twin, end: 0 });
                places.push(Place { depth: open.len() as u32, branch: index });
                open.push(id);
            }
            previous = branch.steps;
            weight_so_far += branch.weight;
        }
        nodes[ROOT as usize].end = nodes.len() as NodeId;
        places.push(Place { depth: 0, branch: bag.len() as u32 });
        Ok(Self { nodes, places, bag, outer_codes, plan })
    }

    /// The first occurrences of one page below `roots`, in pre-order.
    pub fn first_occurrences(&self, roots: &[NodeId], code: Code) -> Vec<NodeId> {
        let nodes = roots.iter().flat_map(|&root| self.below(root));
        nodes
            .filter(|(_, node, is_first)| *is_first && node.code == code)
            .map(|(id, ..)| id)
            .collect()
    }

    pub fn count_of(&self, id: NodeId) -> u32 {
        self.nodes[id as usize].count
    }

    /// The pages from the root down to a node.
    pub fn prefix(&self, id: NodeId) -> &[Code] {
        let place = self.places[id as usize];
        &self.bag.branch(place.branch as usize).steps[..place.depth as usize]
    }

    /// What follows `roots` in each branch through them.
    pub fn branches_below(&self, roots: &[NodeId]) -> impl Iterator<Item = Branch<'_>> {
        roots.iter().flat_map(move |&root| {
            let depth = self.places[root as usize].depth as usize;
            self.branches_through(root).map(move |index| {
                let branch = self.bag.branch(index);
                Branch { steps: &branch.steps[depth..], ..branch }
            })
        })
    }

    fn branches_through(&self, id: NodeId) -> Range<usize> {
        let first_branch = |id: NodeId| self.places[id as usize].branch as usize;
        first_branch(id)..first_branch(self.nodes[id as usize].end)
    }

    /// Each node below `root`, and whether it is a first occurrence.
    #[inline(always)]
    fn below(&self, root: NodeId) -> impl Iterator<Item = (NodeId, &Node, bool)> {
        let end = self.nodes[root as usize].end;
        let nodes = (root + 1..end).zip(&self.nodes[root as usize + 1..end as usize]);
        nodes.map(move |(id, node)| (id, node, node.twin <= root))
    }
}

impl Space for Tree {
    type Projection = Subtrees;

    fn whole(&self) -> Subtrees {
        Subtrees { roots: vec![ROOT], ..Subtrees::default() }
    }

    fn outer_code(&self, code: Code) -> Code {
        self.outer_codes[code as usize]
    }

    fn count(&self, frame: &mut Frame<Subtrees>, floor: u32, tally: &mut Tally) {
        let Subtrees { roots, links, .. } = &mut frame.projection;
        // This loop also brings the subtrees into the cache, many at a time.
        let size = roots.iter().map(|&root| (self.nodes[root as usize].end - root) as usize).sum();
        tally.begin(self.bag.alphabet, size);
        for &root in roots.iter() {
            let steps = self.below(root).map(|(_, node, first)| (node.code, (first, node.count)));
            tally.add_all(steps, |cell, (is_first, count)| cell.add(is_first, count));
        }
        tally.finish(floor, &mut frame.children, links);
    }

    fn force(&self, Frame { projection, children }: &mut Frame<Subtrees>) -> bool {
        let next_page = |&root: &NodeId| {
            let (_, next, _) = self.below(root).next()?;
            (next.count == self.count_of(root)).then_some(next.code)
        };
        let roots = &projection.roots;
        let is_shared = |&code: &Code| roots.iter().all(|root| next_page(root) == Some(code));
        let Some(code) = next_page(&roots[0]).filter(is_shared) else { return false };
        children.push(Child { code, support: roots.iter().map(|&root| self.count_of(root)).sum() });
        projection.is_forced = true;
        true
    }

    fn link(&self, frame: &mut Frame<Subtrees>, tally: &mut Tally) {
        let Subtrees { roots, links, is_forced: false } = &mut frame.projection else { return };
        links.make_room();
        tally.with_numbers(&frame.children, |numbers| {
            for &root in roots.iter() {
                for (id, node, is_first) in self.below(root) {
                    links.push(
                        select_unpredictable(is_first, numbers[node.code as usize], HOLE),
                        id,
                    );
                }
            }
        });
    }

    fn project(&self, parent: &Frame<Subtrees>, child: usize, into: &mut Subtrees) {
        let Subtrees { roots, links, is_forced } = &parent.projection;
        into.is_forced = false;
        into.roots.clear();
        if *is_forced {
            into.roots.extend(roots.iter().map(|root| root + 1));
        } else {
            into.roots.extend_from_slice(links.of(child));
        }
    }

    fn is_absorbed(&self, parent: &Subtrees, _: Code, child: &Subtrees) -> bool {
        share_a_page(child.roots.iter().map(|&id| {
            let above = parent.roots[parent.roots.partition_point(|&root| root < id) - 1];
            let prefix = self.prefix(id);
            &prefix[self.places[above as usize].depth as usize..prefix.len() - 1]
        }))
    }

    fn reach(&self, projection: &Subtrees) -> usize {
        self.branches_below(&projection.roots).map(|branch| branch.steps.len()).max().unwrap_or(0)
    }

    fn signature(&self, projection: &Subtrees) -> u32 {
        let branches = projection.roots.iter().flat_map(|&root| self.branches_through(root));
        branches.fold(0, |sum, index| sum.wrapping_add(self.bag.branch(index).tag))
    }

    fn narrow(
        &self,
        Frame { projection, children }: &Frame<Subtrees>,
        tally: &mut Tally,
        cancel: &Cancel,
    ) -> Result<Option<Narrowed>> {
        let pays = match self.plan.rebuild {
            Rebuild::Never => false,
            Rebuild::Always => true,
            Rebuild::Adaptive | Rebuild::Fastest => projection.links.are_mostly_infrequent(),
        };
        if !pays || projection.is_forced || projection.roots == [ROOT] {
            return Ok(None);
        }
        let branches = self.branches_below(&projection.roots);
        Narrowed::to(self, branches, children, self.plan, tally, cancel).map(Some)
    }
}
