//! One round: reads what is new in all inputs, and merges their clicks by time.
//!
//! A file is opened only when the merge has reached its first click, so that a thousand files cost
//! no more memory than those that overlap in time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::Mode;
use super::admit::{Admission, admit, dismiss, pass_over_sealed};
use super::intake::{Intake, Pace};
use super::lane::Lane;
use super::ledger::{Ledger, PlaceId};
use super::parser::Parser;
use super::pipe::Pipe;
use super::queue::{LOOKAHEAD, Views};
use super::watch::{self, Watched};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::read::rules::Rules;
use crate::renumbering::Renumbering;
use crate::sessions::{Sessions, Time};

const BLOCKS_PER_THREAD: usize = 3;
const MOST_BLOCKS: usize = 16;
/// How long an archive that is cut off is taken to be still in the making.
const WRITING_SECONDS: u64 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// There is more to read, perhaps only once a pipe brings it.
    Busy,
    /// All that the files held when the round began has been read, and so have the pipes.
    CaughtUp,
    /// A file changed under the reader, so the round must begin again.
    Disturbed,
}

/// What is ready to be counted.
#[derive(Default)]
pub struct Batch {
    pub views: Views,
    pub sessions: Vec<Sessions>,
}

pub struct Merge {
    parser: Parser,
    mode: Mode,
    watched: Vec<Watched>,
    /// The files that have not been opened, by their first times. The last is the next.
    pending: Vec<(Time, usize)>,
    lanes: Vec<Lane>,
    /// Files that wait for a lane to end, since they start with the same text.
    twins: Vec<(PlaceId, usize)>,
    is_settled: bool,
}

impl Merge {
    pub fn new(rules: Arc<Rules>, mode: Mode) -> Self {
        let (watched, pending, lanes, twins) = Default::default();
        Self { parser: Parser::new(rules), mode, watched, pending, lanes, twins, is_settled: false }
    }

    pub fn add_pipe(&mut self, path: PathBuf, intake: &mut Intake) -> Result<()> {
        let mut lane = Lane::of_pipe(Pipe::open(path, self.parser.rules.options.encoding.clone())?);
        lane.place = intake.ledger.add(None);
        self.lanes.push(lane);
        Ok(())
    }

    /// Begins a round over these files, as they are now.
    pub fn begin(&mut self, paths: &[PathBuf], ledger: &Ledger, cancel: &Cancel) -> Result<()> {
        let encoding = self.parser.rules.options.encoding.as_deref();
        self.watched = watch::look(paths, std::mem::take(&mut self.watched), encoding)?;
        self.lanes.retain(Lane::is_pipe);
        self.twins.clear();
        self.is_settled &= self.watched.iter().all(|watched| watched.is_done);
        if self.mode.remembers {
            self.watched.iter_mut().for_each(|watched| pass_over_sealed(watched, ledger));
        }
        let unread: Vec<_> = self.watched.iter().enumerate().filter(|(_, w)| !w.is_done).collect();
        let start = |&(index, Watched { file, .. }): &(usize, &Watched)| {
            cancel.check()?;
            let time = if unread.len() > 1 { self.parser.first_time(file) } else { None };
            // Files with no times keep the order in which they were given.
            Ok((time.unwrap_or(Time::MIN), time.map(|_| file.stamp.modified), index))
        };
        let mut starts: Vec<_> = unread.par_iter().map(start).collect::<Result<_>>()?;
        starts.sort_unstable_by_key(|&start| Reverse(start));
        self.pending = starts.into_iter().map(|(time, _, index)| (time, index)).collect();
        Ok(())
    }

    /// Does a little of the round.
    pub fn gather(&mut self, intake: &mut Intake, batch: &mut Batch) -> Result<Progress> {
        for at in (0..self.lanes.len()).rev() {
            let is_low = waiting(intake, self.lanes[at].place) <= LOOKAHEAD;
            if is_low && !self.refill(at, intake, batch)? {
                return Ok(Progress::Disturbed);
            }
        }
        if self.lanes.iter().any(|lane| self.must_wait_for(lane, intake)) {
            return Ok(Progress::Busy);
        }
        self.pass_on(intake, &mut batch.views)?;
        intake.queues.retain(|_, queue| queue.waiting() > 0);

        let next_due = intake.queues.values().filter_map(|queue| queue.due()).min();
        if let Some(&(time, index)) = self.pending.last() {
            if next_due.is_none_or(|due| time <= due) {
                self.pending.pop();
                return self.open(index, intake);
            }
            return Ok(Progress::Busy);
        }
        let is_idle = |lane: &Lane| self.mode.follows && lane.is_pipe();
        if next_due.is_some() || !self.lanes.iter().all(is_idle) {
            return Ok(Progress::Busy);
        }
        if self.mode.remembers && !std::mem::replace(&mut self.is_settled, true) {
            let sightings: Vec<_> = self.watched.iter().map(Watched::sighting).collect();
            let gaps = intake.ledger.settle(&sightings);
            intake.notes.extend(gaps);
        }
        Ok(Progress::CaughtUp)
    }

    /// Whether no click may pass before this lane has shown its next. When following, a silent
    /// pipe holds up nothing.
    fn must_wait_for(&self, lane: &Lane, intake: &Intake) -> bool {
        waiting(intake, lane.place) <= lane.reserve() && !(self.mode.follows && lane.is_pipe())
    }

    /// Takes in what has already left the pipes, since it cannot be read again.
    pub fn stop_pipes(&mut self, intake: &mut Intake, batch: &mut Batch) -> Result<()> {
        for at in (0..self.lanes.len()).rev() {
            if self.lanes[at].is_pipe() {
                self.lanes[at].stop();
                self.refill(at, intake, batch)?;
            }
        }
        Ok(())
    }

    fn open(&mut self, index: usize, intake: &mut Intake) -> Result<Progress> {
        let watched = &mut self.watched[index];
        let is_being_read = |place| self.lanes.iter().any(|lane| lane.place == place);
        match admit(watched, intake, &self.parser.rules, self.mode, is_being_read) {
            Ok(Admission::Read(mut lane)) => {
                lane.watched = Some(index);
                self.lanes.push(*lane);
            }
            Ok(Admission::After(place)) => self.twins.push((place, index)),
            Ok(Admission::Nothing) => {}
            Ok(Admission::Changed) => return Ok(Progress::Disturbed),
            Err(Error::Data(_)) if self.has_original(index) => {}
            Err(error) => return self.excuse(index, error).map(|()| Progress::Disturbed),
        }
        Ok(Progress::Busy)
    }

    /// Whether this is `x.gz` beside `x`, as it is until it has been written in full.
    fn has_original(&self, index: usize) -> bool {
        let file = &self.watched[index].file;
        let original = file.path.with_extension("");
        let is_original = |other: &Watched| !other.file.is_archive && other.file.path == original;
        self.mode.remembers && file.is_archive && self.watched.iter().any(is_original)
    }

    /// Passes on an error, unless it comes from a file's being in the middle of a change.
    fn excuse(&self, index: usize, error: Error) -> Result<()> {
        let file = &self.watched[index].file;
        let is_being_packed = self.mode.follows
            && file.is_archive
            && file.stamp.age().as_secs() < WRITING_SECONDS
            && matches!(error, Error::Data(_));
        if is_being_packed || self.mode.remembers && !file.is_intact() {
            Ok(())
        } else {
            Err(error)
        }
    }

    /// Reads on in one lane. Returns false if its file has changed.
    fn refill(&mut self, at: usize, intake: &mut Intake, batch: &mut Batch) -> Result<bool> {
        let in_all = (BLOCKS_PER_THREAD * rayon::current_num_threads()).min(MOST_BLOCKS);
        let wanted = (in_all / self.lanes.len()).max(1);
        let Lane { place, watched, .. } = self.lanes[at];
        match (self.parser.read(&mut self.lanes[at], wanted), watched) {
            (Ok(_), Some(index))
                if self.mode.remembers && !self.watched[index].file.is_intact() =>
            {
                return Ok(false);
            }
            (Ok(blocks), _) => {
                let lane = &mut self.lanes[at];
                intake.take_in(lane, blocks, self.mode, &mut batch.sessions)?;
                if !lane.is_spent() {
                    return Ok(true);
                }
                if let Some(index) = watched {
                    dismiss(lane, &mut self.watched[index], intake, self.mode);
                }
            }
            (Err(Error::Data(_)), Some(index)) if self.has_original(index) => {}
            (Err(error), Some(index)) => return self.excuse(index, error).map(|()| false),
            (Err(error), None) => return Err(error),
        }
        self.lanes.remove(at);
        let released = self.twins.extract_if(.., |twin| twin.0 == place);
        self.pending.extend(released.map(|(_, index)| (Time::MIN, index)));
        Ok(true)
    }

    /// Moves views out of the queues in order of time, until one runs low or another file is due.
    fn pass_on(&self, intake: &mut Intake, views: &mut Views) -> Result<()> {
        let Intake { queues, pace, notes, .. } = intake;
        let lane_of = |place| self.lanes.iter().find(|lane| lane.place == place);
        let mut queues: Vec<_> = queues
            .iter_mut()
            .map(|(&place, queue)| (queue, lane_of(place), Renumbering::default()))
            .collect();
        queues.sort_by_key(|(queue, ..)| queue.first_time);
        let dues = queues.iter().zip(0..).filter_map(|((queue, ..), at)| Some((queue.due()?, at)));
        let mut dues: BinaryHeap<Reverse<(Time, usize)>> = dues.map(Reverse).collect();
        let next_file = self.pending.last().map(|&(time, _)| time);
        let longest_gap = self.parser.rules.options.longest_gap();

        while let Some(Reverse((_, at))) = dues.pop() {
            let ((queue, lane, ids), rival) = (&mut queues[at], dues.peek().map(|due| due.0));
            let (start, reserve) = (queue.next, lane.map_or(0, Lane::reserve));
            while let Some(due) = queue.due()
                && queue.waiting() > reserve
                && rival.is_none_or(|rival| (due, at) < rival)
                && next_file.is_none_or(|time| due < time)
            {
                if let (Some(pause), Some(file)) = (pace.observe(due), queue.begins.take())
                    && pause > longest_gap
                    && self.mode.remembers
                {
                    notes.push(Pace::describe(pause, &file));
                }
                queue.next += 1;
            }
            views.copy(&queue.all, start..queue.next, ids)?;
            if queue.next == start || lane.is_some() && queue.waiting() <= reserve {
                break;
            }
            dues.extend(queue.due().map(|due| Reverse((due, at))));
        }
        Ok(())
    }
}

fn waiting(intake: &Intake, place: PlaceId) -> usize {
    intake.queues.get(&place).map_or(0, |queue| queue.waiting())
}
