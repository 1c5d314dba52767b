//! Reads inputs on all cores: one thread at a time cuts the next block, any parses it, and the
//! results are gathered in the blocks' order.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{io, iter, mem};

use arrow_array::ArrayRef;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::blocks::{Block, Splitter};
use super::formats::{self, Parsed};
use super::frames::{self, Slice};
use super::gathered::{Done, Gathered, Part, Summary};
use super::options::Options;
use super::plan::Plan;
use super::rules::Rules;
use super::sifter::Memo;
use super::source::{self, Bytes};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::sessions::Sessions;

pub enum Input<'a> {
    File(PathBuf),
    Stream { name: String, bytes: Bytes<'a> },
}

pub struct Reader {
    rules: Arc<Rules>,
    gathered: Gathered,
}

enum Job {
    Text(Block),
    Frame(Slice),
    EndOfInput,
}

impl Reader {
    pub fn new(rules: Arc<Rules>) -> Self {
        Self { rules, gathered: Gathered::default() }
    }

    /// A reader for one part of a data set. It makes no sessions of its clicks: see [`Part`].
    pub fn of_part(rules: Arc<Rules>) -> Self {
        Self { rules, gathered: Gathered::of_part() }
    }

    /// Adds each byte that it takes from an input to `progress`.
    pub fn read(
        &mut self,
        inputs: Vec<Input>,
        progress: &AtomicU64,
        cancel: &Cancel,
    ) -> Result<()> {
        let rules = self.rules.clone();
        let jobs =
            inputs.into_iter().flat_map(|input| text_jobs(input, &rules.options, progress, cancel));
        self.run(jobs, cancel)
    }

    /// Reads a frame's chunks, which are struct arrays, or those of one column of lists.
    pub fn read_frame(
        &mut self,
        name: &str,
        chunks: impl Iterator<Item = Result<ArrayRef>> + Send,
        cancel: &Cancel,
    ) -> Result<()> {
        let rules = self.rules.clone();
        let slices = frames::slices(name, chunks, &rules.options);
        self.run(slices.map(|slice| slice.map(Job::Frame)).chain([Ok(Job::EndOfInput)]), cancel)
    }

    /// Reads some of the chunks of the frame that begins with `head`. Whether most rows are
    /// unreadable is left to the caller, who sees the whole.
    pub fn read_frame_part(
        &mut self,
        name: &str,
        head: ArrayRef,
        chunks: impl Iterator<Item = Result<ArrayRef>> + Send,
        cancel: &Cancel,
    ) -> Result<()> {
        let rules = self.rules.clone();
        let slices = frames::slices_like(name, Some(head), chunks, &rules.options);
        self.run(slices.map(|slice| slice.map(Job::Frame)), cancel)
    }

    /// What a reader from [`Reader::of_part`] has read.
    pub fn take_part(&mut self) -> Result<Part> {
        mem::take(&mut self.gathered).into_part()
    }

    fn run(
        &mut self,
        jobs: impl Iterator<Item = Result<Job>> + Send,
        cancel: &Cancel,
    ) -> Result<()> {
        let rules = &*self.rules;
        let mut has_failed = false;
        let jobs = jobs.take_while(move |job| !mem::replace(&mut has_failed, job.is_err()));
        // Results wait here for those before them, so that the first error in the input wins.
        let queue = Mutex::new((0, BTreeMap::new(), &mut self.gathered));
        jobs.enumerate().par_bridge().try_for_each_init(Memo::default, |memo, (index, job)| {
            cancel.check()?;
            let done = job.and_then(|job| work(job, rules, memo));
            let (next, waiting, gathered) = &mut *queue.lock();
            waiting.insert(index, done);
            while let Some(done) = waiting.remove(next) {
                gathered.add(done?)?;
                *next += 1;
            }
            Ok(())
        })
    }

    pub fn finish(self, cancel: &Cancel) -> Result<(Sessions, Summary)> {
        self.gathered.finish(&self.rules.options, cancel)
    }
}

fn text_jobs<'a>(
    input: Input<'a>,
    options: &'a Options,
    progress: &'a AtomicU64,
    cancel: &'a Cancel,
) -> Box<dyn Iterator<Item = Result<Job>> + Send + 'a> {
    let open = || {
        let (name, bytes): (String, Bytes) = match input {
            Input::Stream { name, bytes } => (name, bytes),
            Input::File(path) => {
                let file = File::open(&path).map_err(Error::io(path.display()))?;
                (path.display().to_string(), Box::new(file))
            }
        };
        let text = source::text(
            Box::new(Counted { bytes, progress }),
            &name,
            options.encoding.as_deref(),
        )?;
        Ok((name, text))
    };
    let (name, mut text) = match open() {
        Ok(opened) => opened,
        Err(error) => return Box::new(iter::once(Err(error))),
    };
    let (mut splitter, mut ready, mut has_ended) = (Splitter::new(&name), VecDeque::new(), false);
    let mut next_block = move || {
        while ready.is_empty() && !has_ended {
            cancel.check()?;
            has_ended = splitter.fill(&mut text).map_err(|error| source::failure(&name, error))?;
            ready = splitter.take(options, has_ended)?.into();
        }
        Ok(ready.pop_front().map(Job::Text))
    };
    Box::new(iter::from_fn(move || next_block().transpose()).chain([Ok(Job::EndOfInput)]))
}

fn work(job: Job, rules: &Rules, memo: &mut Memo) -> Result<Done> {
    let done = |input: &Arc<str>, parsed: Parsed, plan: Option<&Plan>| Done::Rows {
        input: input.clone(),
        parsed: parsed.into(),
        columns: plan.map(|plan| plan.chosen.clone()).unwrap_or_default(),
    };
    Ok(match job {
        Job::Text(block) => {
            done(&block.file, formats::parse(&block, rules, memo)?, block.layout.plan())
        }
        Job::Frame(slice) => done(slice.name(), slice.parse(rules, memo)?, slice.plan()),
        Job::EndOfInput => Done::EndOfInput,
    })
}

struct Counted<'a> {
    bytes: Bytes<'a>,
    progress: &'a AtomicU64,
}

impl io::Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.progress.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}
