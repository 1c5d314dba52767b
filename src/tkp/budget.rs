//! How a forest's `memory` is shared out.
//!
//! Costs are reckoned from counts alone, never from capacities, so that the moments at which a
//! forest folds depend only on its sessions.

use serde::{Deserialize, Serialize};

use super::summary::Node;

/// Bytes that are held for a name besides its own, for a buffered click or session, and for a node.
const NAME_HELD: usize = 20;
const ENTRY_HELD: usize = 4;
const TIME_HELD: usize = 8;
const NODE_HELD: usize = size_of::<Node>();
/// Further bytes that each takes during a fold.
const NAME_FOLDING: usize = 96;
const ENTRY_FOLDING: usize = 24;
/// A fold grows a quarter more nodes than it keeps, and ranks them.
const NODE_FOLDING: usize = (NODE_HELD + 8) * 5 / 4;
/// Bytes for each step of a window.
const STEP_HELD: usize = 256;

pub const MIN_MEMORY: usize = 1 << 10;
/// Keeps positions within `u32`.
pub const MAX_MEMORY: usize = 1 << 35;

/// The sizes on which costs depend.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub clicks: usize,
    pub sessions: usize,
    /// Sessions that carry their time.
    pub times: usize,
    pub names: usize,
    pub name_bytes: usize,
}

impl Load {
    pub fn held(&self) -> usize {
        self.entries() * ENTRY_HELD
            + self.times * TIME_HELD
            + self.names * NAME_HELD
            + self.name_bytes
    }

    fn entries(&self) -> usize {
        self.clicks + self.sessions
    }

    fn scratch(&self) -> usize {
        self.entries() * ENTRY_FOLDING + self.times * TIME_HELD + self.names * NAME_FOLDING
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Budget {
    pub memory: usize,
}

impl Budget {
    /// Whether the buffer may hold `load`, or has to be folded first.
    #[inline]
    pub fn buffers(&self, load: &Load, is_first: bool) -> bool {
        /// Every question goes through the whole buffer, which must not make it slow.
        const QUICK_ENTRIES: usize = 2_500_000;
        let fits = load.held() + load.scratch() <= self.for_buffers()
            && load.entries() <= QUICK_ENTRIES.max(self.memory / 64);
        fits || (is_first && self.is_promised(load))
    }

    /// Whether one session can be taken at all.
    #[inline]
    pub fn takes(&self, session: &Load) -> bool {
        session.held() + session.scratch() <= self.memory || self.is_promised(session)
    }

    /// So much stays exact, whatever it would cost to fold in one go.
    #[inline]
    fn is_promised(&self, load: &Load) -> bool {
        load.clicks.max(load.names) <= self.memory / 64 && load.name_bytes <= self.memory / 8
    }

    /// The most clicks and sessions to fold in one go.
    pub fn slice_entries(&self, load: &Load) -> usize {
        let room = self.for_buffers();
        let if_all_names_occur = room.saturating_sub(load.names * NAME_FOLDING) / ENTRY_FOLDING;
        if_all_names_occur.max(room / (ENTRY_FOLDING + NAME_FOLDING))
    }

    /// The nodes that one of `steps` summaries may have after a fold, beside `nodes` older ones.
    pub fn nodes(&self, load: &Load, nodes: usize, steps: usize) -> usize {
        let used = load.held() + load.scratch().min(self.for_buffers()) + nodes * NODE_HELD;
        let free = self.memory.saturating_sub(used + self.spare()).max(self.memory / 8);
        (free / NODE_FOLDING).min(self.memory / 6 / NODE_HELD / steps)
    }

    /// A fold costs time for each node, so a large buffer makes for a quick stream.
    #[inline]
    fn for_buffers(&self) -> usize {
        self.memory / 16 * 11
    }

    /// What is left to the caller.
    #[inline]
    pub fn spare(&self) -> usize {
        self.memory / 32
    }

    /// What the names in the trees may cost, by [`Budget::name_cost`].
    pub fn tracked_names(&self) -> usize {
        self.memory / 4
    }

    pub fn name_cost(names: usize, bytes: usize) -> usize {
        bytes + names * (NAME_HELD + NAME_FOLDING)
    }

    pub fn held(load: &Load, nodes: usize, steps: usize) -> usize {
        load.held() + nodes * NODE_HELD + steps.saturating_sub(1) * STEP_HELD
    }

    /// The most steps that a window may have.
    pub fn steps(&self) -> usize {
        (self.memory / 8 / STEP_HELD).max(128)
    }
}
