//! `navmine stream`: files and pipes into a forest, in one pass that can stop and go on.
//!
//! Work comes in *rounds*. A run from cron is one round and `--follow` is many, so following a log
//! and resuming after a crash are the same code.
//!
//! 1. [`watch`] notes how each [`file`] is now.
//! 2. [`admit`] looks its text up in the [`ledger`], by a [`fingerprint`], and opens a [`lane`] at
//!    the first row that is new. A [`pipe`] is always new.
//! 3. The [`parser`] reads a lane's blocks, [`intake`] puts their clicks in its [`queue`], and
//!    [`merge`] empties the queues by time.
//! 4. [`counter`] makes sessions of the clicks, and adds them to the forest.
//!
//! Between two calls, each row before a place in the ledger is in exactly one of a queue, the
//! sessionizer, the forest and the count of dropped rows. The [`state`] saves them all at once.
//! After an error that no longer holds, and nothing may be saved.

mod admit;
mod counter;
mod file;
mod fingerprint;
mod intake;
mod lane;
mod ledger;
mod merge;
mod parser;
mod pipe;
mod queue;
mod state;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use self::counter::Counter;
use self::counter::Target;
pub use self::merge::Progress;
use self::merge::{Batch, Merge};
pub use self::state::State;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::read::rules::Rules;
use crate::tkp::Forest;

/// How long one call works before its caller gets to answer, save or stop.
const SLICE: Duration = Duration::from_millis(150);

#[derive(Clone, Copy)]
pub struct Mode {
    /// Whether files will be read again, by this process or by a later one.
    pub remembers: bool,
    pub follows: bool,
    /// Whether the forest forgets by time.
    pub needs_times: bool,
}

pub struct Stream {
    pub state: State,
    rules: Arc<Rules>,
    mode: Mode,
    merge: Merge,
}

impl Stream {
    pub fn new(state: State, rules: Arc<Rules>, mode: Mode) -> Self {
        Self { state, merge: Merge::new(rules.clone(), mode), rules, mode }
    }

    pub fn add_pipe(&mut self, path: PathBuf) -> Result<()> {
        self.merge.add_pipe(path, &mut self.state.intake)
    }

    /// Begins a round over these files, as they are now. It replaces one that has not ended.
    pub fn begin(&mut self, paths: &[PathBuf], cancel: &Cancel) -> Result<()> {
        self.merge.begin(paths, &self.state.intake.ledger, cancel)
    }

    /// Goes on with the round for a moment. One batch is counted while the next is read.
    pub fn advance(&mut self, forest: &mut Forest, cancel: &Cancel) -> Result<Progress> {
        let (State { intake, counter, .. }, options) = (&mut self.state, &self.rules.options);
        let mut target = Target { forest, options, skips_oversized: self.mode.remembers, cancel };
        let (start, mut batch) = (Instant::now(), Batch::default());
        loop {
            cancel.check()?;
            let ready = std::mem::take(&mut batch);
            let (counted, progress) = rayon::join(
                || counter.count(ready, &mut target),
                || self.merge.gather(intake, &mut batch),
            );
            let progress = counted.and(progress)?;
            if progress != Progress::Busy || start.elapsed() >= SLICE {
                return counter.count(batch, &mut target).map(|()| progress);
            }
        }
    }

    /// Ends the run. Open sessions stay open, unless `ends_sessions`.
    pub fn finish(
        &mut self,
        ends_sessions: bool,
        forest: &mut Forest,
        cancel: &Cancel,
    ) -> Result<()> {
        let (State { intake, counter, .. }, options) = (&mut self.state, &self.rules.options);
        let mut target = Target { forest, options, skips_oversized: self.mode.remembers, cancel };
        let mut batch = Batch::default();
        self.merge.stop_pipes(intake, &mut batch)?;
        counter.count(batch, &mut target)?;
        if ends_sessions { counter.end_sessions(&mut target) } else { Ok(()) }
    }
}
