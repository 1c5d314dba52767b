//! From the parts of a data set to its sessions.
//!
//! Some choices depend on all the clicks, so each part is first read for its [`Survey`]. Then it is
//! read again and [`deal`]t by visitor, and [`sessions`] finishes each hand as a local read would.

use serde::{Deserialize, Serialize};

use crate::cancel::Cancel;
use crate::error::Result;
use crate::pages::PageKind;
use crate::read::account::Account;
use crate::read::clicks::{Addresses, Click, Clicks, Order};
use crate::read::gathered::{Part, mixed};
use crate::read::options::Options;
use crate::read::sites::Tally;
use crate::read::times::Evidence;
use crate::read::visits::Visits;
use crate::renumbering::Renumbering;
use crate::sessions::{Sessions, Time};

/// Clicks that go into one parcel before the next is begun, so that no value is too large to send.
const PARCEL_CLICKS: usize = 1 << 22;

/// What some parts say about how all are to be read.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    pub account: Account,
    pub addresses: Addresses,
    pub page_kind: Option<PageKind>,
    /// Set by the first click.
    pub order: Option<Order>,
    pub clicks: u64,
    has_sessions: bool,
    evidence: Evidence,
    sites: Tally,
    /// The first and the last time, as they were read and as the evidence may have them instead.
    periods: [Option<(Time, Time)>; 2],
}

impl Survey {
    pub fn of(part: &Part) -> Result<Self> {
        let mut survey = Self {
            account: part.account.clone(),
            page_kind: part.sessions.pages.kind(),
            clicks: part.sessions.clicks().len() as u64,
            has_sessions: !part.sessions.is_empty(),
            ..Self::default()
        };
        part.clicks.iter().try_for_each(|batch| survey.add(&Self::of_clicks(batch)))?;
        Ok(survey)
    }

    fn of_clicks(batch: &Clicks) -> Self {
        let survey = Self { evidence: batch.evidence.clone(), ..Self::default() };
        if batch.clicks.is_empty() {
            return survey;
        }
        let period = |times: &[Time]| times.iter().min().copied().zip(times.iter().max().copied());
        let mut times: Vec<Time> = batch.clicks.iter().map(|click| click.time).collect();
        let as_read = period(&times);
        batch.other_times.iter().for_each(|&(at, time)| times[at] = time);
        Self {
            addresses: batch.addresses,
            page_kind: batch.pages.kind(),
            order: Some(batch.order()),
            sites: Tally::of(&batch.pages, batch.clicks.iter().map(|click| click.page)),
            clicks: batch.clicks.len() as u64,
            periods: [as_read, period(&times)],
            ..survey
        }
    }

    /// Adds the survey of a later part.
    pub fn add(&mut self, later: &Survey) -> Result<()> {
        if self.order.is_some() && later.has_sessions {
            return Err(mixed("whole sessions", "clicks"));
        }
        if self.has_sessions && later.order.is_some() {
            return Err(mixed("clicks", "whole sessions"));
        }
        later.order.map(|order| order.join(&mut self.order)).transpose()?;
        later.page_kind.map(|kind| kind.join(&mut self.page_kind)).transpose()?;
        self.account.add(&later.account);
        self.addresses.add(later.addresses);
        self.clicks += later.clicks;
        self.has_sessions |= later.has_sessions;
        self.evidence.add(&later.evidence);
        self.sites.merge(&later.sites);
        for (period, later) in self.periods.iter_mut().zip(later.periods) {
            let both = period.iter().chain(&later).copied();
            *period = both.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        }
        Ok(())
    }

    /// Fails if the times cannot be read in one way. Returns the order in which the clicks of
    /// `files`, which make up this survey, count as having come: rotated logs go by their times.
    pub fn order_of(&self, files: &[Survey]) -> Result<Vec<usize>> {
        let reading = usize::from(self.evidence.favours_other()?);
        let mut order: Vec<usize> = (0..files.len()).collect();
        if self.order.is_some_and(|order| !order.has_ranks) {
            order.sort_by_key(|&file| files[file].periods[reading]);
        }
        Ok(order)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Parcel {
    Clicks(Box<Clicks>),
    Sessions(Box<Sessions>),
}

/// Shares a part out among `hands`, so that a visitor's clicks go to the same hand from every part.
/// Whole sessions go to any, beginning with `first_hand`.
pub fn deal(part: Part, hands: usize, first_hand: usize) -> Result<Vec<(usize, Parcel)>> {
    let mut parcels = Vec::new();
    let (sessions, mut start) = (&part.sessions, 0);
    for end in 1..=sessions.len() {
        let clicks = (sessions.offsets()[end] - sessions.offsets()[start]) as usize;
        if clicks >= PARCEL_CLICKS || end == sessions.len() {
            let parcel = Parcel::Sessions(sessions.select(start..end)?.into());
            parcels.push(((first_hand + parcels.len()) % hands, parcel));
            start = end;
        }
    }
    let mut open: Vec<Clicks> = std::iter::repeat_with(Clicks::default).take(hands).collect();
    for batch in part.clicks {
        // Keys are hashes already.
        let hand = |at: usize| (batch.clicks[at].key() % hands as u64) as usize;
        let mut dealt: Vec<_> = (0..batch.clicks.len()).map(|at| (hand(at), at)).collect();
        dealt.sort_by_key(|&(hand, _)| hand);
        for chosen in dealt.chunk_by(|a, b| a.0 == b.0) {
            let hand = chosen[0].0;
            copy(&batch, chosen.iter().map(|&(_, at)| at), &mut open[hand])?;
            if open[hand].clicks.len() >= PARCEL_CLICKS {
                parcels.push((hand, Parcel::Clicks(std::mem::take(&mut open[hand]).into())));
            }
        }
    }
    let filled = open.into_iter().enumerate().filter(|(_, hand)| !hand.clicks.is_empty());
    parcels.extend(filled.map(|(hand, clicks)| (hand, Parcel::Clicks(clicks.into()))));
    Ok(parcels)
}

fn copy(batch: &Clicks, chosen: impl Iterator<Item = usize>, into: &mut Clicks) -> Result<()> {
    let mut ids = Renumbering::default();
    into.has_times = batch.has_times;
    for at in chosen {
        let click = batch.clicks[at];
        let page = ids.of(click.page, &batch.pages, &mut into.pages)?;
        if let Ok(other) = batch.other_times.binary_search_by_key(&at, |&(at, _)| at) {
            into.other_times.push((into.clicks.len(), batch.other_times[other].1));
        }
        into.ranks.extend(batch.ranks.get(at));
        into.clicks.push(Click { page, ..click });
    }
    Ok(())
}

/// The sessions in one hand's parcels, which come in the order of the input.
pub fn sessions(
    parcels: Vec<Parcel>,
    whole: &Survey,
    options: &Options,
    cancel: &Cancel,
) -> Result<Sessions> {
    let (mut visits, mut sessions) = (Visits::default(), Sessions::default());
    visits.add(Clicks { evidence: whole.evidence.clone(), ..Clicks::default() })?;
    for parcel in parcels {
        match parcel {
            Parcel::Clicks(clicks) => visits.add(*clicks)?,
            Parcel::Sessions(listed) => sessions.append(*listed)?,
        }
    }
    if whole.has_sessions {
        return Ok(sessions);
    }
    let keep_host = options.keep_host.or_else(|| Some(whole.sites.needs_hosts()));
    visits.finish(&Options { keep_host, ..options.clone() }, &mut whole.account.clone(), cancel)
}
