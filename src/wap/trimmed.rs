//! Sessions cut down to where a row can lie.

use super::bag::{Branch, Branches};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::query::Shape;

pub struct Trimmed<'a, B> {
    pub source: &'a B,
    pub shape: Shape,
    /// Only one in so many is taken.
    pub stride: usize,
}

impl<B: Branches> Branches for Trimmed<'_, B> {
    fn len(&self) -> usize {
        self.source.len() / self.stride
    }

    #[inline]
    fn branch(&self, index: usize) -> Branch<'_> {
        let branch = self.source.branch(index * self.stride);
        Branch { steps: self.shape.trim(branch.steps).unwrap_or_default(), ..branch }
    }
}

impl<B: Branches> Trimmed<'_, B> {
    pub fn page_supports(&self, pages: usize, cancel: &Cancel) -> Result<Vec<u32>> {
        let parts = self.in_parts(|range| {
            let mut cells = vec![[0; 2]; pages];
            for index in range {
                cancel.check()?;
                let (branch, stamp) = (self.branch(index), index as u32 + 1);
                for &page in branch.steps {
                    let [support, counted_in] = &mut cells[page as usize];
                    *support += branch.weight * u32::from(*counted_in != stamp);
                    *counted_in = stamp;
                }
            }
            Ok(cells)
        })?;
        Ok((0..pages).map(|page| parts.iter().map(|cells| cells[page][0]).sum()).collect())
    }
}
