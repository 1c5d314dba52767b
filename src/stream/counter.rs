//! From merged clicks, through the sessionizer, into the forest.

use serde::{Deserialize, Serialize};

use super::merge::Batch;
use super::queue::Views;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::pages::PageKind;
use crate::read::options::Options;
use crate::read::sessionizer::{Sessionizer, VIEWS_TO_DECIDE};
use crate::read::sites::Tally;
use crate::renumbering::Renumbering;
use crate::sessions::{Sessions, Time};
use crate::tkp::{Feed, Forest, Glossary};

#[derive(Serialize, Deserialize)]
pub struct Counter {
    pub sessionizer: Sessionizer,
    lateness: Time,
    memory: usize,
    opening: Option<Opening>,
    /// The sessions that have ended, and those of them that the forest had no room for.
    pub sessions: u64,
    pub oversized: u64,
}

/// All views so far, while they are too few to decide whether pages keep their hosts.
///
/// Answers cannot wait for that. So they go by the views so far, and if the decision changes, all
/// is counted again. How the input was dealt out over runs then makes no difference.
#[derive(Default, Serialize, Deserialize)]
struct Opening {
    views: Views,
    tally: Tally,
    keep_host: bool,
}

/// Where sessions go.
pub struct Target<'a> {
    pub forest: &'a mut Forest,
    pub options: &'a Options,
    /// A stream that goes on must get past a session that can never fit.
    pub skips_oversized: bool,
    pub cancel: &'a Cancel,
}

impl Counter {
    /// `may_recount` says that the forest holds nothing but what this counter puts in.
    pub fn new(options: &Options, lateness: Time, memory: usize, may_recount: bool) -> Self {
        let opening = (may_recount && options.keep_host.is_none()).then(Opening::default);
        let keep_host = opening.as_ref().map(|opening| opening.keep_host).or(options.keep_host);
        let sessionizer =
            Sessionizer::new(&Options { keep_host, ..options.clone() }, lateness, memory);
        Self { sessionizer, lateness, memory, opening, sessions: 0, oversized: 0 }
    }

    pub fn count(
        &mut self,
        Batch { mut views, sessions }: Batch,
        target: &mut Target,
    ) -> Result<()> {
        sessions.iter().try_for_each(|sessions| self.add(sessions, target))?;
        if views.views.is_empty() {
            return Ok(());
        }
        if let Some(mut opening) = self.opening.take() {
            if opening.changes_with(&views)? {
                let options =
                    Options { keep_host: Some(opening.keep_host), ..target.options.clone() };
                *self = Self::new(&options, self.lateness, self.memory, false);
                *target.forest = Forest::new(target.forest.settings())?;
                views = opening.views.clone();
            }
            self.opening = (opening.tally.total < VIEWS_TO_DECIDE).then_some(opening);
        }
        let ended = self.sessionizer.push(views.into_clicks())?;
        self.add(&ended, target)
    }

    pub fn end_sessions(&mut self, target: &mut Target) -> Result<()> {
        self.opening.take_if(|opening| opening.tally.total > 0);
        let ended = self.sessionizer.flush()?;
        self.add(&ended, target)
    }

    fn add(&mut self, sessions: &Sessions, target: &mut Target) -> Result<()> {
        let glossary = &mut Glossary::default();
        let mut feed = Feed::new(&sessions.pages, glossary);
        for (index, session) in sessions.iter().enumerate() {
            let time = sessions.end_in_seconds(index);
            match target.forest.add(session, time, &mut feed, Some(target.cancel)) {
                Err(Error::Limit(_)) if target.skips_oversized => self.oversized += 1,
                Err(Error::Type(why)) => return Err(Error::Data(why)),
                added => drop(added?),
            }
            self.sessions += 1;
        }
        Ok(())
    }

    pub fn is_sound(&self) -> bool {
        self.opening.iter().all(|opening| opening.views.is_sound())
    }
}

impl Opening {
    /// Takes in more views, and tells whether they change the decision.
    fn changes_with(&mut self, more: &Views) -> Result<bool> {
        self.views.copy(more, 0..more.views.len(), &mut Renumbering::default())?;
        let kind = more.pages.kind().unwrap_or(PageKind::Text);
        for view in
            more.views.iter().take(VIEWS_TO_DECIDE.saturating_sub(self.tally.total) as usize)
        {
            self.tally.add(kind, more.pages.key(view.page), 1);
        }
        Ok(std::mem::replace(&mut self.keep_host, self.tally.needs_hosts()) != self.keep_host)
    }
}
