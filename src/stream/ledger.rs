//! How far each file has been read. A file is known by its text, whatever its name and packing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::file::LogFile;
use super::fingerprint::{Fingerprint, Likeness, Probe};
use crate::error::Result;
use crate::limits::MAX_ABSENT_FILES;
use crate::sessions::Time;

/// Places are numbered in the order in which their files were first read.
pub type PlaceId = u64;

#[derive(Default, Serialize, Deserialize)]
pub struct Place {
    pub fingerprint: Fingerprint,
    /// The bytes of text that were read, and the newlines among them.
    pub offset: u64,
    pub lines: u64,
    /// Whether the last row was taken although it had no newline.
    pub is_mid_line: bool,
    /// An offset within the last text that declared how later rows are read.
    pub declared: u64,
    pub first_time: Option<Time>,
    /// The hash of the path under which it was first read, for as long as it stays there.
    pub path: Option<u64>,
    /// That of the file in which it was last read to the end.
    pub seal: Option<u64>,
    /// Whether the file is known to go on past `offset`.
    pub is_unfinished: bool,
    last_round: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub places: BTreeMap<PlaceId, Place>,
    next_id: PlaceId,
    rounds: u64,
}

/// What a round found in one file.
pub struct Sighting {
    pub name: String,
    /// `None` for a file that is no longer among those given.
    pub path: Option<u64>,
    pub place: Option<PlaceId>,
    pub was_known: bool,
}

impl Ledger {
    pub fn add(&mut self, path: Option<u64>) -> PlaceId {
        self.next_id += 1;
        self.places.insert(self.next_id, Place { path, ..Place::default() });
        self.next_id
    }

    pub fn place(&mut self, id: PlaceId) -> &mut Place {
        self.places.entry(id).or_default()
    }

    pub fn sealed(&self, seal: u64) -> Option<PlaceId> {
        self.places.iter().find(|(_, place)| place.seal == Some(seal)).map(|(&id, _)| id)
    }

    /// The place of a file that starts with this row, unless its text is new.
    pub fn find(&self, file: &LogFile, first_row: Probe) -> Result<Option<(PlaceId, Likeness)>> {
        let mut candidates: Vec<_> = self.places.iter().collect();
        candidates.retain(|(_, place)| place.fingerprint.first_row() == Some(first_row));
        let path = Some(file.path_hash());
        candidates.sort_by_key(|&(id, place)| Reverse((place.path == path, place.offset, id)));
        let mut found = None;
        for (&id, place) in candidates {
            match place.fingerprint.compare(file)? {
                Likeness::Continues => return Ok(Some((id, Likeness::Continues))),
                Likeness::Shorter => found = found.or(Some((id, Likeness::Shorter))),
                Likeness::Different => {}
            }
        }
        Ok(found)
    }

    /// Ends a round in which all files were read. Returns the gaps that have come to light.
    pub fn settle(&mut self, sightings: &[Sighting]) -> Vec<String> {
        self.rounds += 1;
        let present: BTreeSet<_> = sightings.iter().filter_map(|seen| seen.place).collect();
        let by_path: BTreeMap<_, _> =
            sightings.iter().filter_map(|seen| Some((seen.path?, seen))).collect();
        let mut gaps = Vec::new();
        for (id, place) in &mut self.places {
            let at_its_path = place.path.and_then(|path| by_path.get(&path));
            let successor = at_its_path.filter(|seen| seen.place != Some(*id));
            if successor.is_some() || present.contains(id) && at_its_path.is_none() {
                place.path = None;
            }
            if present.contains(id) {
                place.last_round = self.rounds;
                continue;
            }
            let (lines, was_unfinished) = (place.lines, std::mem::take(&mut place.is_unfinished));
            // A file that an older log has replaced was itself the oldest, and had stopped growing.
            if let Some(Sighting { name, .. }) = successor.filter(|seen| !seen.was_known) {
                gaps.push(format!(
                    "possible gap: {name} was rotated or rewritten, and none of the files given \
                     holds its earlier text, so any lines after line {lines} of that are not \
                     counted. Give the rotated files too"
                ));
            } else if was_unfinished {
                gaps.push(format!(
                    "gap: a file that was read only up to line {lines} is not among those given"
                ));
            }
        }
        self.forget_oldest();
        gaps
    }

    fn forget_oldest(&mut self) {
        self.places.retain(|_, place| place.fingerprint.first_row().is_some());
        let absent = self.places.iter().filter(|(_, place)| place.last_round < self.rounds);
        let mut absent: Vec<_> = absent.map(|(&id, place)| (place.last_round, id)).collect();
        absent.sort_unstable();
        for (_, id) in absent.iter().rev().skip(MAX_ABSENT_FILES) {
            self.places.remove(id);
        }
    }
}
