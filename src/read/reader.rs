//! Reads inputs on all cores: one thread at a time cuts the next block, any parses it, and the
//! results are gathered in the blocks' order.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, iter, mem};

use arrow_array::ArrayRef;
use rayon::prelude::*;

use super::account::{Account, Reason};
use super::blocks::{Block, Splitter};
use super::clicks::{Addresses, Clicks};
use super::formats::{self, Parsed, name_items};
use super::frames::{self, Slice};
use super::options::Options;
use super::plan::Plan;
use super::rules::Rules;
use super::sifter::Memory;
use super::source::{self, Bytes};
use super::visits::Visits;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::sessions::Sessions;

pub enum Input<'a> {
    File(PathBuf),
    Stream { name: String, bytes: Bytes<'a> },
}

/// What was read, besides the sessions.
#[derive(Debug, Default)]
pub struct Summary {
    pub account: Account,
    /// Whether the rows were clicks, and not whole sessions.
    pub from_clicks: bool,
    pub visitors: Option<usize>,
    pub has_one_address: bool,
    /// The columns of the first table: see [`Plan::chosen`].
    pub columns: Vec<(String, String)>,
}

/// The clicks, or else the whole sessions, in one part of a data set.
#[derive(Default)]
pub struct Part {
    pub clicks: Vec<Clicks>,
    pub sessions: Sessions,
    pub account: Account,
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

enum Done {
    Rows { input: Arc<str>, parsed: Box<Parsed>, columns: Vec<(String, String)> },
    EndOfInput,
}

impl Reader {
    pub fn new(rules: Arc<Rules>) -> Self {
        Self { rules, gathered: Gathered::default() }
    }

    /// A reader for one part of a data set. It makes no sessions of its clicks: see [`Part`].
    pub fn of_part(rules: Arc<Rules>) -> Self {
        Self { rules, gathered: Gathered { loose: Some(Vec::new()), ..Gathered::default() } }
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
        let Gathered { loose, mut sessions, mut account, current, .. } =
            mem::take(&mut self.gathered);
        account.add(&current.account);
        sessions.append(current.sessions)?;
        Ok(Part { clicks: loose.unwrap_or_default(), sessions, account })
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
        jobs.enumerate().par_bridge().try_for_each_init(Memory::default, |memory, (index, job)| {
            cancel.check()?;
            let done = job.and_then(|job| work(job, rules, memory));
            let (next, waiting, gathered) =
                &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(index, done);
            while let Some(done) = waiting.remove(next) {
                gathered.add(done?)?;
                *next += 1;
            }
            Ok(())
        })
    }

    pub fn finish(self, cancel: &Cancel) -> Result<(Sessions, Summary)> {
        let Gathered { visits, sessions, mut account, columns, .. } = self.gathered;
        let Some(visits) = visits else {
            return Ok((sessions, Summary { account, ..Summary::default() }));
        };
        let (visitors, has_one_address) =
            (visits.visitors(), matches!(visits.addresses, Addresses::One(_)));
        let sessions = visits.finish(&self.rules.options, &mut account, cancel)?;
        Ok((sessions, Summary { account, from_clicks: true, visitors, has_one_address, columns }))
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

fn work(job: Job, rules: &Rules, memory: &mut Memory) -> Result<Done> {
    let done = |input: &Arc<str>, parsed: Parsed, plan: Option<&Plan>| Done::Rows {
        input: input.clone(),
        parsed: parsed.into(),
        columns: plan.map(|plan| plan.chosen.clone()).unwrap_or_default(),
    };
    Ok(match job {
        Job::Text(block) => {
            done(&block.file, formats::parse(&block, rules, memory)?, block.layout.plan())
        }
        Job::Frame(slice) => done(slice.name(), slice.parse(rules, memory)?, slice.plan()),
        Job::EndOfInput => Done::EndOfInput,
    })
}

#[derive(Default)]
struct Gathered {
    /// Only one of these two is used: inputs hold either clicks or whole sessions.
    visits: Option<Visits>,
    sessions: Sessions,
    /// If set, it takes the clicks in place of `visits`.
    loose: Option<Vec<Clicks>>,
    account: Account,
    columns: Vec<(String, String)>,
    current: Current,
}

/// What is known so far of the input that is being read.
#[derive(Default)]
struct Current {
    name: Option<Arc<str>>,
    account: Account,
    sessions: Sessions,
    item_names: Vec<(i64, String)>,
}

impl Gathered {
    fn add(&mut self, done: Done) -> Result<()> {
        let Done::Rows { input, parsed, columns } = done else { return self.end_input() };
        if self.columns.is_empty() {
            self.columns = columns;
        }
        self.add_rows(*parsed).map_err(|error| error.prefixed(&input))?;
        self.current.name = Some(input);
        Ok(())
    }

    fn add_rows(&mut self, parsed: Parsed) -> Result<()> {
        match parsed {
            Parsed::Sessions(listed) => {
                self.current.account.add(&listed.account);
                self.current.item_names.extend(listed.item_names);
                self.current.sessions.append(listed.sessions)
            }
            Parsed::Clicks(_) if !self.sessions.is_empty() => {
                Err(mixed("clicks", "whole sessions"))
            }
            Parsed::Clicks(clicks) => {
                self.current.account.add(&clicks.account);
                let Some(loose) = &mut self.loose else {
                    return self.visits.get_or_insert_default().add(clicks);
                };
                loose.push(clicks);
                Ok(())
            }
        }
    }

    fn end_input(&mut self) -> Result<()> {
        let Current { name, account, mut sessions, item_names } = mem::take(&mut self.current);
        check_readable(&account)?;
        self.account.add(&account);
        self.visits.iter_mut().for_each(Visits::end_input);
        if !item_names.is_empty() {
            sessions = name_items(&sessions, item_names)?;
        }
        self.add_sessions(sessions).map_err(|error| error.prefixed(name.unwrap_or_default()))
    }

    fn add_sessions(&mut self, sessions: Sessions) -> Result<()> {
        match self.visits {
            _ if sessions.is_empty() => Ok(()),
            Some(_) => Err(mixed("whole sessions", "clicks")),
            None => self.sessions.append(sessions),
        }
    }
}

pub fn check_readable(account: &Account) -> Result<()> {
    let Some(first) = account.mostly_unreadable() else { return Ok(()) };
    let (bad, all) = (account.count(Reason::Unreadable), account.rows);
    let why = format!("{}. Most rows are unreadable: {bad} of {all}", first.why);
    Err(Error::Data(why).prefixed(&first.place))
}

pub fn mixed(these: &str, earlier: &str) -> Error {
    Error::Data(format!(
        "this holds {these}, but an earlier input holds {earlier}; read them apart"
    ))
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
