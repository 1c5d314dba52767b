//! Finds the tree's prefixes in a shard's sessions.

use super::shard::Shard;
use super::tree::{Edges, NodeId, ROOT, Role, Tree};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::PageId;
use crate::query::Shape;
use crate::tkp::{Counting, Walk};

/// An occurrence of a prefix in the tree, or of one that is a page longer.
#[derive(Clone, Copy)]
pub struct Step {
    pub session: usize,
    pub parent: NodeId,
    /// As the shard numbers it.
    pub page: PageId,
    pub node: Option<NodeId>,
    /// The forward paths through here, if those are what is counted.
    pub forward_paths: Option<u32>,
    /// The session may be cut before this position, and still holds the prefix.
    pub first: usize,
    /// For a pattern, the position after its earliest end.
    pub next: usize,
}

pub struct Walker<'a> {
    tree: &'a Tree,
    shard: &'a Shard,
    shape: Shape,
    edges: Edges,
    /// Whether to go below the leaves too.
    goes_everywhere: bool,
}

impl<'a> Walker<'a> {
    pub fn new(tree: &'a Tree, shard: &'a Shard, shape: Shape, goes_everywhere: bool) -> Self {
        Self { tree, shard, shape, edges: tree.edges(shard.pages()), goes_everywhere }
    }

    /// Visits each pattern once for each session that holds it.
    pub fn patterns(&self, cancel: &Cancel, mut visit: impl FnMut(Step)) -> Result<()> {
        let (mut seen_in, mut scan) = (vec![0_u64; self.shard.pages().len()], 0);
        let mut waiting = Vec::new();
        for (session, pages) in self.shard.sessions.iter().enumerate() {
            cancel.check()?;
            waiting.push((ROOT, None, 0));
            while let Some((parent, first, from)) = waiting.pop() {
                scan += 1;
                for (at, &page) in pages.iter().enumerate().skip(from) {
                    if std::mem::replace(&mut seen_in[page as usize], scan) == scan {
                        continue;
                    }
                    let (first, next) = (first.unwrap_or(at), at + 1);
                    let node = self.edges.get(&(parent, page)).copied();
                    visit(Step { session, parent, page, node, forward_paths: None, first, next });
                    waiting.extend(self.inner(node).map(|node| (node, Some(first), next)));
                }
            }
        }
        Ok(())
    }

    /// Visits each occurrence of a path, session by session. One without the anchors is passed over.
    pub fn paths(
        &self,
        counting: Counting,
        cancel: &Cancel,
        mut visit: impl FnMut(Step),
    ) -> Result<()> {
        let mut moves = Moves::default();
        // The prefixes that end at each page on the stack lie in `ending`, up to its place in `tops`.
        let (mut ending, mut tops) = (vec![ROOT], vec![0, 1]);
        for (session, pages) in self.shard.sessions.iter().enumerate() {
            cancel.check()?;
            if !self.shape.anchors().all(|anchor| pages.contains(&anchor)) {
                continue;
            }
            for &Move { page, depth, forward_paths } in moves.of(pages, self.shard, counting) {
                tops.truncate(depth + 1);
                ending.truncate(tops[depth]);
                for at in tops[depth - 1]..tops[depth] {
                    let parent = ending[at];
                    if parent != ROOT || self.shape.allows_step(0, page) {
                        let node = self.edges.get(&(parent, page)).copied();
                        visit(Step {
                            session,
                            parent,
                            page,
                            node,
                            forward_paths,
                            first: 0,
                            next: 0,
                        });
                        ending.extend(self.inner(node));
                    }
                }
                ending.push(ROOT);
                tops.push(ending.len());
            }
        }
        Ok(())
    }

    /// The node, if its children matter.
    #[inline]
    fn inner(&self, node: Option<NodeId>) -> Option<NodeId> {
        let role = |id: NodeId| self.tree.nodes[id as usize].role;
        node.filter(|&id| self.goes_everywhere || matches!(role(id), Role::Open | Role::Split))
    }
}

struct Move {
    page: PageId,
    /// The height of the stack, with this page on it.
    depth: usize,
    forward_paths: Option<u32>,
}

/// The forward moves of one session at a time.
#[derive(Default)]
struct Moves {
    walk: Walk,
    moves: Vec<Move>,
    /// By depth, the forward paths through the moves that still wait for their parent.
    below: Vec<u32>,
}

impl Moves {
    fn of(&mut self, pages: &[PageId], shard: &Shard, counting: Counting) -> &[Move] {
        self.moves.clear();
        let mut push = |page, depth| self.moves.push(Move { page, depth, forward_paths: None });
        if counting == Counting::RawSessions {
            pages.iter().zip(1..).for_each(|(&page, depth)| push(page, depth));
        } else {
            let page_count = shard.pages().len();
            self.walk.run(pages, page_count, |stack, _| push(stack[stack.len() - 1], stack.len()));
        }
        if counting == Counting::ForwardPaths {
            self.below.clear();
            self.below.resize(pages.len() + 2, 0);
            for Move { depth, forward_paths, .. } in self.moves.iter_mut().rev() {
                let paths = std::mem::take(&mut self.below[*depth + 1]).max(1);
                self.below[*depth] += paths;
                *forward_paths = Some(paths);
            }
        }
        &self.moves
    }
}
