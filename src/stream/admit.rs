//! Decides where in a file to begin, and notes where its reading ended.

use std::time::Duration;

use super::Mode;
use super::fingerprint::Likeness;
use super::intake::Intake;
use super::lane::Lane;
use super::ledger::{Ledger, Place, PlaceId};
use super::watch::{Standing, Watched};
use crate::error::Result;
use crate::read::rules::Rules;

/// How long a last line must have lacked its newline to be taken as whole: in a file that has been
/// rotated, and in one that may still be written to.
const STILL_IF_MOVED: Duration = Duration::from_secs(60);
const STILL: Duration = Duration::from_secs(24 * 3600);
/// A live file this short may hold only the end of a line that a truncation cut in two.
const SCRAP_BYTES: u64 = 4096;

pub enum Admission {
    Read(Box<Lane>),
    /// It starts like a file that is being read, and can be judged only when that has ended.
    After(PlaceId),
    /// There is nothing new in it.
    Nothing,
    /// It was truncated or replaced while it was being looked at.
    Changed,
}

/// Spares the work on a file that has not changed since it was read to its end.
pub fn pass_over_sealed(watched: &mut Watched, ledger: &Ledger) {
    if !watched.is_done
        && let Some(id) = watched.file.seal().and_then(|seal| ledger.sealed(seal))
    {
        pass_over(watched, Some(id));
    }
}

pub fn admit(
    watched: &mut Watched,
    intake: &mut Intake,
    rules: &Rules,
    mode: Mode,
    is_being_read: impl Fn(PlaceId) -> bool,
) -> Result<Admission> {
    let file = &watched.file;
    if !mode.remembers {
        let mut lane = Lane::of_file(file, true)?;
        lane.place = intake.ledger.add(None);
        return Ok(Admission::Read(lane.into()));
    }

    let mut lane = Lane::of_file(file, is_final(watched, None))?;
    let is_sibling = watched.standing == Standing::Sibling;
    let is_scrap = mode.follows
        && file.is_plain
        && file.stamp.size < SCRAP_BYTES
        && intake.has_clicks == Some(true);
    let (first_row, has_clicks) = match lane.first_row(&rules.options) {
        Ok(Some((probe, has_clicks))) if has_clicks || !is_scrap => (probe, has_clicks),
        Err(error) if !is_scrap && !is_sibling => return Err(error),
        Ok(None) if lane.has_half_row() && !mode.follows => {
            intake.notes.push(half_row_note(&lane));
            return Ok(pass_over(watched, None));
        }
        _ => return Ok(pass_over(watched, None)),
    };
    let found = intake.ledger.find(file, first_row)?.filter(|&(id, likeness)| {
        // Sessions carry no times, so a file that was emptied may well begin as it did before.
        let was_here = intake.ledger.places[&id].path == Some(file.path_hash());
        has_clicks || likeness == Likeness::Continues || !was_here || is_being_read(id)
    });
    if !file.is_intact() {
        return Ok(Admission::Changed);
    }
    lane.place = match found {
        Some((id, _)) if is_being_read(id) => return Ok(Admission::After(id)),
        Some((id, Likeness::Continues)) => {
            let place = intake.ledger.place(id);
            lane.resume(file, place, rules)?;
            lane.takes_last_row = is_final(watched, Some(place));
            id
        }
        Some((id, _)) => {
            if !has_clicks && !mode.follows {
                let name = &lane.name;
                intake.notes.push(format!("{name} is skipped: a longer copy of it was counted"));
            }
            return Ok(pass_over(watched, Some(id)));
        }
        None if is_sibling => return Ok(pass_over(watched, None)),
        None => {
            let may_grow = !file.is_archive && watched.standing == Standing::Given;
            intake.ledger.add(may_grow.then(|| file.path_hash()))
        }
    };
    (watched.place, watched.was_known) = (Some(lane.place), found.is_some());
    intake.ledger.place(lane.place).is_unfinished = true;
    Ok(Admission::Read(lane.into()))
}

/// Notes that a lane has read all of its file.
pub fn dismiss(lane: &Lane, watched: &mut Watched, intake: &mut Intake, mode: Mode) {
    let place = intake.ledger.place(lane.place);
    place.is_unfinished = lane.has_half_row();
    if mode.remembers && !place.is_unfinished {
        place.seal = watched.file.seal();
    }
    // The last line of a rotated file is taken after a while, so that file is looked at again.
    watched.is_done = !(place.is_unfinished && has_moved(watched, place));
    if place.is_unfinished && !mode.follows {
        intake.notes.push(half_row_note(lane));
    }
}

fn pass_over(watched: &mut Watched, place: Option<PlaceId>) -> Admission {
    (watched.place, watched.was_known, watched.is_done) = (place, place.is_some(), true);
    Admission::Nothing
}

/// Whether no more will be written to the file's last line.
fn is_final(watched: &Watched, place: Option<&Place>) -> bool {
    let has_moved = place.is_some_and(|place| has_moved(watched, place));
    watched.file.is_archive
        || watched.file.stamp.age() >= if has_moved { STILL_IF_MOVED } else { STILL }
}

fn has_moved(watched: &Watched, place: &Place) -> bool {
    watched.standing != Standing::Given || place.path != Some(watched.file.path_hash())
}

fn half_row_note(lane: &Lane) -> String {
    format!("the last line of {} has no newline yet, and waits for a later run", lane.name)
}
