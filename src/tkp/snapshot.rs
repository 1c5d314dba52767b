//! A forest as bytes. docs/snapshots.md describes the format.
//!
//! The body is the forest's own structs in postcard, so changing one of them changes the format:
//! that takes a new version, and a migration from the old one.

use super::bounded::{Bounded, Step};
use super::clock::Moment;
use super::forest::{Forest, Trees};
use crate::error::{Error, Result};
use crate::limits::MAX_COUNT;
use crate::pages::Pages;

pub const MAGIC: &[u8; 8] = b"\x89NAVMINE";
const VERSION: u32 = 1;

impl Forest {
    /// The `attachment` is for whatever must be saved at the same instant as the forest.
    pub fn to_snapshot(&self, attachment: &[u8]) -> Result<Vec<u8>> {
        let header = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        let mut bytes = postcard::to_extend(&(self, attachment), header)
            .map_err(|error| Error::Snapshot(format!("cannot write the snapshot: {error}")))?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Returns the forest and the attachment.
    pub fn from_snapshot(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let damaged = |how: &str| Error::Snapshot(format!("the snapshot is damaged: {how}"));
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            return Err(Error::Snapshot("not a navmine snapshot".into()));
        };
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut off"))?;
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(Error::Snapshot(format!(
                "the snapshot has format version {version}, and this navmine reads up to version \
                 {VERSION}; it comes from a newer navmine, or is damaged"
            )));
        }
        let (body, checksum) = rest.split_last_chunk().ok_or_else(|| damaged("it is cut off"))?;
        if version == 0 || crc32fast::hash(&bytes[..bytes.len() - 4]).to_le_bytes() != *checksum {
            return Err(damaged("its checksum is wrong, so it was cut off or changed"));
        }
        let ((mut forest, attachment), rest): ((Forest, &[u8]), _) =
            postcard::take_from_bytes(body).map_err(|_| damaged("its contents are malformed"))?;
        if !rest.is_empty() || !forest.restore() {
            return Err(damaged("its contents contradict each other"));
        }
        Ok((forest, attachment))
    }

    /// Rebuilds what a snapshot leaves out, and tells whether the rest makes sense.
    fn restore(&mut self) -> bool {
        let kind = self.page_kind;
        let has_right_kind = |pages: &Pages| pages.is_empty() || pages.kind() == kind;
        self.k > 0
            && self.settings().check().is_ok()
            && match &mut self.trees {
                Trees::Paper(trees) => has_right_kind(&trees.pages) && trees.restore(MAX_COUNT),
                Trees::Bounded(trees) => {
                    let is_sound = has_right_kind(&trees.pages)
                        && trees.held.iter().all(|held| has_right_kind(&held.pages))
                        && trees.is_sound();
                    is_sound.then(|| trees.recount_buffers()).is_some()
                }
            }
    }
}

impl Bounded {
    fn is_sound(&self) -> bool {
        let is_moment = |moment: &Moment| moment.is_finite();
        let is_sound_step = |(number, step): (&i64, &Step)| {
            let Some(newest) = self.newest else { return false };
            let last = self.forgetting.step_of(newest);
            (self.forgetting.first_step(last)..=last).contains(number)
                && (0.0..=MAX_COUNT as f64).contains(&step.total)
                && is_moment(&step.folded_at)
                && step.summary.nodes.iter().all(|node| (node.page as usize) < self.pages.len())
                && step.buffer.is_sound(self.pages.len(), self.forgetting.decays())
                && step.buffer.moments.iter().all(is_moment)
        };
        self.newest.iter().all(is_moment)
            && self.sessions.max(self.late).max(self.folds) <= MAX_COUNT
            && self.steps.iter().all(is_sound_step)
            && self.held.iter().all(|held| {
                is_moment(&held.time)
                    && held.clicks.iter().all(|&page| (page as usize) < held.pages.len())
            })
    }
}
