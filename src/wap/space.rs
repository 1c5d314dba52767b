//! What the search needs from a representation of the sessions.

use super::bag::{Bag, Branch, Code, Recoding};
use super::bitsets::{self, Bitsets};
use super::flat::Flat;
use super::tally::Tally;
use super::tree::Tree;
use crate::cancel::Cancel;
use crate::error::Result;

/// A page that is frequent in a projection.
#[derive(Clone, Copy, Debug)]
pub struct Child {
    pub code: Code,
    pub support: u32,
}

/// When a projection gets a tree of its own. The paper always builds one, and leaves it open
/// whether that pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rebuild {
    Never,
    Always,
    /// When most first occurrences are of infrequent pages.
    Adaptive,
    /// As `Adaptive`, with each tree in the quickest form for its number of pages.
    Fastest,
}

/// How the spaces of one search are built.
#[derive(Clone, Copy)]
pub struct Plan {
    pub rebuild: Rebuild,
    pub signatures: bool,
}

/// A smaller space that holds just one projection.
pub enum Narrowed {
    Tree(Tree),
    Flat(Flat),
    Bitsets(Bitsets),
}

impl Narrowed {
    /// The quickest space for `bag` that `plan` allows.
    pub fn new(bag: Bag, outer_codes: Vec<Code>, plan: Plan, cancel: &Cancel) -> Result<Self> {
        Ok(if plan.rebuild != Rebuild::Fastest {
            Self::Tree(Tree::new(bag, outer_codes, plan, cancel)?)
        } else if bag.alphabet > bitsets::MAX_PAGES {
            Self::Flat(Flat { bag, outer_codes, plan })
        } else {
            Self::Bitsets(Bitsets::new(bag, &outer_codes, plan.signatures, cancel)?)
        })
    }

    /// Holds the `branches` of a projection in `outer`, with only the pages of its `children`.
    pub fn to<'a>(
        outer: &impl Space,
        branches: impl Iterator<Item = Branch<'a>>,
        children: &[Child],
        plan: Plan,
        tally: &mut Tally,
        cancel: &Cancel,
    ) -> Result<Self> {
        let bag = tally.with_numbers(children, |codes| {
            Bag::collect(branches, &Recoding { codes, keep_holes: false }, children.len(), cancel)
        })?;
        let outer_codes = children.iter().map(|child| outer.outer_code(child.code)).collect();
        Self::new(bag, outer_codes, plan, cancel)
    }
}

/// A projection, and the pages that are frequent in it.
#[derive(Default)]
pub struct Frame<P> {
    pub projection: P,
    /// In page order.
    pub children: Vec<Child>,
}

pub trait Space: Sync {
    type Projection: Default + Send + Sync;

    /// The projection of the empty pattern.
    fn whole(&self) -> Self::Projection;

    /// What the outermost space calls a page.
    fn outer_code(&self, code: Code) -> Code;

    /// Finds the pages with a support of at least `floor` in the frame's projection.
    fn count(&self, frame: &mut Frame<Self::Projection>, floor: u32, tally: &mut Tally);

    /// In place of counting: if all sessions go on with one page, makes that the only child.
    /// This keeps a long session from being quadratic, and is of no use with few pages.
    fn force(&self, _frame: &mut Frame<Self::Projection>) -> bool {
        false
    }

    /// Gets a counted frame ready for [`Space::project`].
    fn link(&self, _frame: &mut Frame<Self::Projection>, _tally: &mut Tally) {}

    /// Finds the projection of the frame's child number `child`.
    fn project(&self, parent: &Frame<Self::Projection>, child: usize, into: &mut Self::Projection);

    /// Whether one page can be put before the child, at `code`, without changing its projection.
    /// May miss one. No pattern that goes on from such a child is closed.
    fn is_absorbed(&self, parent: &Self::Projection, code: Code, child: &Self::Projection) -> bool;

    /// No pattern can go on for more pages than this.
    fn reach(&self, projection: &Self::Projection) -> usize;

    /// The sum of the tags of the projection's sessions.
    fn signature(&self, projection: &Self::Projection) -> u32;

    /// A smaller space for a counted frame, if building one pays.
    fn narrow(
        &self,
        _frame: &Frame<Self::Projection>,
        _tally: &mut Tally,
        _cancel: &Cancel,
    ) -> Result<Option<Narrowed>> {
        Ok(None)
    }
}

/// Whether some page lies near the end of every one of `gaps`.
#[inline]
pub fn share_a_page<'a, T>(gaps: impl Iterator<Item = &'a [T]> + Clone) -> bool
where
    T: Copy + PartialEq + Into<u32> + 'a,
{
    // Looking further back would make long sessions cubic, and seldom finds more.
    const NEAR: usize = 32;
    let mut gaps = gaps.map(|gap| &gap[gap.len().saturating_sub(NEAR)..]);
    let bit = |&page: &T| 1_u64 << (page.into() % 64);
    let mut common = u64::MAX;
    for gap in gaps.clone() {
        common &= gap.iter().fold(0, |bits, page| bits | bit(page));
        if common == 0 {
            return false;
        }
    }
    let Some(first) = gaps.next() else { return false };
    let mut likely = first.iter().rev().filter(|page| bit(page) & common != 0);
    likely.any(|page| gaps.clone().all(|gap| gap.contains(page)))
}
