//! Clicks that have been read, and wait for their turn among those of other files.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::pages::{PageId, Pages};
use crate::read::account::Account;
use crate::read::clicks::{Click, Clicks, Key};
use crate::renumbering::Renumbering;
use crate::sessions::Time;

/// The clicks after one by which its time is judged.
pub const LOOKAHEAD: usize = 3;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct View {
    pub time: Time,
    key: Key,
    pub page: PageId,
}

/// Page views whose times are settled. Their pages are sited, as those of [`Clicks`] are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Views {
    pub pages: Pages,
    pub views: Vec<View>,
}

impl Views {
    /// Appends views of `pages`.
    #[inline]
    pub fn extend(
        &mut self,
        views: impl Iterator<Item = View>,
        pages: &Pages,
        ids: &mut Renumbering,
    ) -> Result<()> {
        for view in views {
            self.views.push(View { page: ids.of(view.page, pages, &mut self.pages)?, ..view });
        }
        Ok(())
    }

    #[inline]
    pub fn copy(
        &mut self,
        other: &Views,
        range: Range<usize>,
        ids: &mut Renumbering,
    ) -> Result<()> {
        self.extend(other.views[range].iter().copied(), &other.pages, ids)
    }

    pub fn add(&mut self, batch: &Clicks) -> Result<()> {
        let view = |click: &Click| View { time: click.time, key: click.key(), page: click.page };
        self.extend(batch.clicks.iter().map(view), &batch.pages, &mut Renumbering::default())
    }

    pub fn into_clicks(self) -> Clicks {
        let click = |View { time, key, page }| Click { visitor: key, session: 0, time, page };
        Clicks {
            account: Account::of_kept(self.views.len()),
            clicks: self.views.into_iter().map(click).collect(),
            pages: self.pages,
            has_times: true,
            ..Clicks::default()
        }
    }

    pub fn is_sound(&self) -> bool {
        self.views.iter().all(|view| (view.page as usize) < self.pages.len())
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    pub all: Views,
    /// The first view that has not been passed on.
    pub next: usize,
    /// That of its file. Where times are equal, the file that began earlier goes first.
    pub first_time: Time,
    /// The file's name, until its first view has been passed on.
    #[serde(skip)]
    pub begins: Option<String>,
}

impl Queue {
    pub fn waiting(&self) -> usize {
        self.all.views.len().saturating_sub(self.next)
    }

    /// Lets go of the views that were passed on, and of their pages.
    pub fn compact(&mut self) -> Result<()> {
        let all = std::mem::take(&mut self.all);
        self.all.copy(
            &all,
            std::mem::take(&mut self.next)..all.views.len(),
            &mut Renumbering::default(),
        )
    }

    /// When the next view is due. A time that most of the following ones are behind counts as
    /// theirs, so that a wild one does not hold back its whole file.
    #[inline]
    pub fn due(&self) -> Option<Time> {
        match *self.all.views.get(self.next..)? {
            [own, a, b, c, ..] => {
                let median = a.time.max(b.time).min(a.time.min(b.time).max(c.time));
                Some(own.time.min(median))
            }
            ref last => last.iter().map(|view| view.time).min(),
        }
    }
}
