//! Pattern growth, the paper's Figure 3: depth first, in page order, on all cores.

use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};

use super::bag::Code;
use super::closure::Closure;
use super::found::Found;
use super::space::{Child, Frame, Narrowed, Space};
use super::tally::Tally;
use super::top::Bar;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::query::{Kind, Query, Shape};

/// Rows that a thread finds before it adds them to the count that all threads share.
const ROWS_PER_REPORT: usize = 1 << 10;
const SCRATCH_PER_REPORT: isize = 1 << 16;
/// With more siblings than this, a child is cheaper to test for absorption than to count.
const MANY_SIBLINGS: usize = 255;

pub struct Search<'a> {
    pub query: &'a Query,
    /// With anchors as outer codes.
    pub shape: Shape,
    pub bar: &'a Bar,
    /// If set, each row is tested as it is found. Otherwise rows are candidates to be sifted.
    pub closure: Option<&'a Closure>,
    pub cancel: &'a Cancel,
    pub held: Held,
}

#[derive(Default)]
pub struct Held {
    rows: AtomicUsize,
    pages: AtomicUsize,
    /// Prefixes that are no rows, and the children of open frames.
    scratch: AtomicIsize,
}

/// One thread's part of a search.
#[derive(Default)]
struct Trail {
    pattern: Vec<Code>,
    found: Found,
    unreported_rows: usize,
    unreported_pages: usize,
    unreported_scratch: isize,
    tally: Tally,
}

/// Frames whose vectors can be used again.
type Spares<S> = Vec<Box<Frame<<S as Space>::Projection>>>;

impl Search<'_> {
    pub fn run(&self, space: &impl Space) -> Result<Found> {
        let mut trail = Trail::default();
        self.enter(space, &mut trail, false)?;
        self.report(&mut trail)?;
        Ok(trail.found)
    }

    /// Grows the trail's pattern in a space that holds just its projection.
    fn enter<S: Space>(&self, space: &S, trail: &mut Trail, through: bool) -> Result<()> {
        let mut frame = Frame { projection: space.whole(), children: Vec::new() };
        space.count(&mut frame, self.bar.floor(), &mut trail.tally);
        self.descend(space, &mut frame, trail, &mut Vec::new(), through)
    }

    /// Grows the trail's pattern by each child of its counted frame.
    fn descend<S: Space>(
        &self,
        space: &S,
        frame: &mut Frame<S::Projection>,
        trail: &mut Trail,
        spares: &mut Spares<S>,
        through: bool,
    ) -> Result<()> {
        if !self.leads_to_rows(space, frame, trail.pattern.len(), through) {
            return Ok(());
        }
        if self.needs_projection(trail.pattern.len() + 1) {
            match space.narrow(frame, &mut trail.tally, self.cancel)? {
                Some(Narrowed::Tree(tree)) => return self.enter(&tree, trail, through),
                Some(Narrowed::Flat(flat)) => return self.enter(&flat, trail, through),
                Some(Narrowed::Bitsets(bitsets)) => return self.enter(&bitsets, trail, through),
                None => space.link(frame, &mut trail.tally),
            }
        }
        let children = frame.children.len();
        self.hold(trail, children as isize)?;
        with_stack(|| self.visit_all(space, frame, 0..children, trail, spares, through))?;
        self.hold(trail, -(children as isize))
    }

    fn visit_all<S: Space>(
        &self,
        space: &S,
        parent: &Frame<S::Projection>,
        children: std::ops::Range<usize>,
        trail: &mut Trail,
        spares: &mut Spares<S>,
        through: bool,
    ) -> Result<()> {
        for child in children.clone() {
            if children.end - child > 1 && self.should_share(trail.pattern.len()) {
                let middle = child.midpoint(children.end);
                let mut other = Trail { pattern: trail.pattern.clone(), ..Trail::default() };
                let (first, second) = rayon::join(
                    || self.visit_all(space, parent, child..middle, trail, spares, through),
                    || {
                        let (rest, spares) = (middle..children.end, &mut Vec::new());
                        self.visit_all(space, parent, rest, &mut other, spares, through)?;
                        self.report(&mut other)
                    },
                );
                first.and(second)?;
                trail.found.append(other.found);
                break;
            }
            self.visit(space, parent, child, trail, spares, through)?;
        }
        Ok(())
    }

    /// Work is split only when this thread has none on offer, so that idle threads always find
    /// some and busy ones pay next to nothing.
    #[inline]
    fn should_share(&self, length: usize) -> bool {
        const MAX_LENGTH: usize = 16;
        length < MAX_LENGTH
            && self.bar.allows_threads()
            && rayon_core::current_thread_has_pending_tasks() == Some(false)
    }

    #[inline]
    fn visit<S: Space>(
        &self,
        space: &S,
        parent: &Frame<S::Projection>,
        child: usize,
        trail: &mut Trail,
        spares: &mut Spares<S>,
        through: bool,
    ) -> Result<()> {
        let Child { code, support } = parent.children[child];
        let page = space.outer_code(code);
        if support < self.bar.floor() || !self.shape.allows_step(trail.pattern.len(), page) {
            return Ok(());
        }
        self.cancel.check()?;
        trail.pattern.push(page);
        let length = trail.pattern.len();
        let through = through || self.shape.through == Some(page);
        let mut is_row = self.shape.admits(length, page, through);
        let mark = trail.found.open(length, page, support);
        let mut frame = spares.pop().unwrap_or_default();
        if !self.needs_projection(length) {
            if is_row {
                self.keep(trail, support)?;
            }
        } else if self.open_frame(space, parent, child, &mut frame, trail) {
            is_row = is_row && !self.is_outgrown(space, &frame, support, trail);
            if is_row {
                self.keep(trail, support)?;
                if self.query.kind == Kind::Closed && self.closure.is_none() {
                    trail.found.sign(space.signature(&frame.projection));
                }
            }
            if !frame.children.is_empty() {
                self.descend(space, &mut frame, trail, spares, through)?;
            }
        } else {
            is_row = false;
        }
        spares.push(frame);
        trail.pattern.pop();
        if !is_row && trail.found.close(mark) { self.hold(trail, 1) } else { Ok(()) }
    }

    fn needs_projection(&self, length: usize) -> bool {
        length < self.shape.max_length || self.query.kind != Kind::All
    }

    /// Projects and counts a child, unless neither it nor any pattern that goes on from it is closed.
    #[inline]
    fn open_frame<S: Space>(
        &self,
        space: &S,
        parent: &Frame<S::Projection>,
        child: usize,
        frame: &mut Frame<S::Projection>,
        trail: &mut Trail,
    ) -> bool {
        let length = trail.pattern.len();
        space.project(parent, child, &mut frame.projection);
        let is_absorbed = |projection: &S::Projection| {
            let max_length = self.shape.max_length;
            self.may_prune(length)
                && space.is_absorbed(&parent.projection, parent.children[child].code, projection)
                // Each pattern that is cut must leave room for the page that absorbs it.
                && (max_length == usize::MAX || length + space.reach(projection) < max_length)
        };
        let test_first = parent.children.len() > MANY_SIBLINGS;
        if test_first && is_absorbed(&frame.projection) {
            return false;
        }
        frame.children.clear();
        if length < self.shape.max_length && !(self.follows_chains() && space.force(frame)) {
            space.count(frame, self.bar.floor(), &mut trail.tally);
        }
        // Below a single child there is only a chain, which is cheaper to sift afterwards.
        test_first || frame.children.len() < 2 || !is_absorbed(&frame.projection)
    }

    /// Where all sessions go on with one page, it absorbs every other child.
    #[inline]
    fn follows_chains(&self) -> bool {
        let Shape { max_length, end, through, .. } = self.shape;
        self.query.kind != Kind::All && max_length == usize::MAX && end.or(through).is_none()
    }

    #[inline]
    fn may_prune(&self, length: usize) -> bool {
        match self.query.kind {
            Kind::All => false,
            // Under a gap limit, a closed pattern is in no longer one *as a path*.
            Kind::Closed => self.query.max_gap.is_none() || length == 1,
            Kind::Maximal => true,
        }
    }

    /// Whether a longer row is known to take the place of the trail's pattern.
    #[inline]
    fn is_outgrown<S: Space>(
        &self,
        space: &S,
        frame: &Frame<S::Projection>,
        support: u32,
        trail: &Trail,
    ) -> bool {
        let least = match self.query.kind {
            Kind::All => return false,
            Kind::Closed => support,
            Kind::Maximal => 0,
        };
        let is_row =
            |child: &Child| self.shape.end.is_none_or(|end| end == space.outer_code(child.code));
        frame.children.iter().any(|child| child.support >= least && is_row(child))
            || self.closure.is_some_and(|closure| !closure.is_closed(&trail.pattern))
    }

    /// False only if no pattern that goes on from the frame has the right shape.
    #[inline]
    fn leads_to_rows<S: Space>(
        &self,
        space: &S,
        frame: &Frame<S::Projection>,
        length: usize,
        through: bool,
    ) -> bool {
        let missing = self.shape.min_length.saturating_sub(length);
        // Without a gap limit, a page that is infrequent here stays so.
        let is_ahead = |page| {
            self.query.max_gap.is_some()
                || frame.children.iter().any(|child| space.outer_code(child.code) == page)
        };
        self.shape.end.is_none_or(is_ahead)
            && (through || self.shape.through.is_none_or(is_ahead))
            && (missing <= 2 || space.reach(&frame.projection) >= missing)
    }

    #[inline]
    fn keep(&self, trail: &mut Trail, support: u32) -> Result<()> {
        trail.found.keep();
        self.bar.offer(support);
        trail.unreported_rows += 1;
        trail.unreported_pages += trail.pattern.len();
        if trail.unreported_rows == ROWS_PER_REPORT { self.report(trail) } else { Ok(()) }
    }

    #[inline]
    fn hold(&self, trail: &mut Trail, scratch: isize) -> Result<()> {
        trail.unreported_scratch += scratch;
        if trail.unreported_scratch.abs() > SCRATCH_PER_REPORT {
            self.report(trail)
        } else {
            Ok(())
        }
    }

    fn report(&self, trail: &mut Trail) -> Result<()> {
        let add = |total: &AtomicUsize, more| total.fetch_add(more, Relaxed) + more;
        let rows = add(&self.held.rows, std::mem::take(&mut trail.unreported_rows));
        let pages = add(&self.held.pages, std::mem::take(&mut trail.unreported_pages));
        let more = std::mem::take(&mut trail.unreported_scratch);
        let scratch = self.held.scratch.fetch_add(more, Relaxed) + more;
        self.query.check_candidates(rows, pages)?;
        self.query.check_scratch(scratch.max(0) as usize)
    }
}

/// Runs a step of a recursion, on a new stack from the heap if this one is nearly used up.
#[inline]
pub fn with_stack<R>(step: impl FnOnce() -> R) -> R {
    const RESERVE: usize = 256 << 10;
    const GROWTH: usize = 4 << 20;
    stacker::maybe_grow(RESERVE, GROWTH, step)
}
