//! Guesses the threshold of a top-k search, so that the search itself does little more than its answer.

use std::collections::BinaryHeap;

use super::space::{Frame, Space};
use super::tally::Tally;
use super::top::Bar;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::query::Shape;

const ROWS_PER_EXPANSION: usize = 3;
const MOST_EXPANSIONS: usize = 1 << 11;

/// Counts the children of the best few patterns, and offers them to `bar`: most of the top `k` are
/// among those. One-page patterns are left to the caller. Returns the last support that it came to.
pub fn probe<S: Space>(
    space: &S,
    shape: &Shape,
    k: usize,
    bar: &Bar,
    cancel: &Cancel,
) -> Result<u32> {
    let (mut tally, mut frames, mut waiting) = (Tally::default(), Vec::new(), BinaryHeap::new());
    let (mut projection, mut length, mut through, mut reached) = (space.whole(), 0, false, 0);
    for _ in 0..=k.div_ceil(ROWS_PER_EXPANSION).min(MOST_EXPANSIONS) {
        cancel.check()?;
        let mut frame = Frame { projection, children: Vec::new() };
        space.count(&mut frame, bar.floor(), &mut tally);
        space.link(&mut frame, &mut tally);
        for (index, child) in frame.children.iter().enumerate() {
            let page = space.outer_code(child.code);
            if child.support < bar.floor() || !shape.allows_step(length, page) {
                continue;
            }
            let through = through || shape.through == Some(page);
            if length > 0 && shape.admits(length + 1, page, through) {
                bar.offer(child.support);
            }
            if length + 1 < shape.max_length {
                waiting.push((child.support, frames.len(), index, length + 1, through));
            }
        }
        frames.push(frame);
        // Close to the bar, there is little more to learn.
        let Some(best) = waiting.pop().filter(|best| best.0 > bar.floor() + bar.floor() / 2) else {
            break;
        };
        projection = S::Projection::default();
        space.project(&frames[best.1], best.2, &mut projection);
        (reached, _, _, length, through) = best;
    }
    Ok(reached)
}
