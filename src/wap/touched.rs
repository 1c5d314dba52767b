//! The pages that a count has touched, so that reading and blanking it costs only those.

use super::bag::Code;

/// Whether a page is new is hard to predict, so it is listed without a branch.
#[derive(Default)]
pub struct Touched {
    /// One longer than the list can get.
    room: Vec<Code>,
    len: usize,
}

impl Touched {
    pub fn new(page_count: usize) -> Self {
        Self { room: vec![0; page_count + 1], len: 0 }
    }

    #[inline(always)]
    pub fn push_if(&mut self, is_new: bool, page: Code) {
        self.room[self.len] = page;
        self.len += usize::from(is_new);
    }

    /// Lists the first `page_count` pages.
    pub fn push_all(&mut self, page_count: usize) {
        self.room[..page_count].iter_mut().zip(0..).for_each(|(slot, page)| *slot = page);
        self.len = page_count;
    }

    /// Empties the list, and returns what was in it.
    #[inline]
    pub fn take(&mut self) -> &[Code] {
        &self.room[..std::mem::take(&mut self.len)]
    }
}
