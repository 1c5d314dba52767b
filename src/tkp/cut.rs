//! The rank that a node has to beat in a fold, which rises as better nodes are grown.

use parking_lot::Mutex;

use super::summary::Rank;

pub struct Cut {
    max_nodes: usize,
    nodes_per_offer: usize,
    state: Mutex<State>,
}

struct State {
    cut: Rank,
    /// Those of all nodes above the cut.
    ranks: Vec<Rank>,
}

impl Cut {
    pub fn new(cut: Rank, max_nodes: usize) -> Self {
        // What threads have not yet offered comes on top of the nodes that there is room for.
        let nodes_per_offer = (max_nodes / 32 / rayon::current_num_threads()).clamp(1, 1 << 10);
        Self { max_nodes, nodes_per_offer, state: State { cut, ranks: Vec::new() }.into() }
    }

    #[inline]
    pub fn nodes_per_offer(&self) -> usize {
        self.nodes_per_offer
    }

    /// Takes the ranks of new nodes, and returns the cut. It lets a fifth too many nodes pass.
    pub fn offer(&self, ranks: impl IntoIterator<Item = Rank>) -> Rank {
        let state = &mut *self.state.lock();
        let cut = state.cut;
        state.ranks.extend(ranks.into_iter().filter(|&rank| rank > cut));
        if state.ranks.len() > self.max_nodes + self.max_nodes / 5 {
            state.raise(self.max_nodes);
        }
        state.cut
    }

    /// The rank of the best node that there is no room for.
    pub fn settle(self) -> Rank {
        let mut state = self.state.into_inner();
        if state.ranks.len() > self.max_nodes {
            state.raise(self.max_nodes);
        }
        state.cut
    }
}

impl State {
    fn raise(&mut self, max_nodes: usize) {
        let cut = *self.ranks.select_nth_unstable_by(max_nodes, |a, b| b.cmp(a)).1;
        self.ranks.truncate(max_nodes);
        self.ranks.retain(|&rank| rank > cut);
        self.cut = cut;
    }
}
