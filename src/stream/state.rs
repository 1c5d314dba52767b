//! A stream as bytes, which ride on its forest's snapshot. docs/streams.md describes them.
//!
//! The body is the structs themselves in postcard, the sessionizer's included, so changing one of
//! them changes the format: that takes a new version, and a migration from the old one.

use serde::{Deserialize, Serialize};

use super::counter::Counter;
use super::intake::Intake;
use super::queue::Queue;
use crate::error::{Error, Result};

const MAGIC: &[u8; 6] = b"stream";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct State {
    /// The options that it was made with, which only the caller reads.
    pub options: String,
    pub intake: Intake,
    pub counter: Counter,
}

impl State {
    pub fn to_bytes(&mut self) -> Result<Vec<u8>> {
        self.intake.queues.values_mut().try_for_each(|queue| queue.compact())?;
        postcard::to_extend(self, [&MAGIC[..], &VERSION.to_le_bytes()].concat())
            .map_err(|error| Error::Snapshot(format!("cannot write the stream's state: {error}")))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let state: Self = postcard::from_bytes(body(bytes)?).map_err(|_| damaged())?;
        let is_sound = |queue: &Queue| queue.next == 0 && queue.all.is_sound();
        let is_sound = state.intake.queues.values().all(is_sound) && state.counter.is_sound();
        is_sound.then_some(state).ok_or_else(damaged)
    }

    pub fn options_in(bytes: &[u8]) -> Result<&str> {
        postcard::from_bytes(body(bytes)?).map_err(|_| damaged())
    }
}

fn body(bytes: &[u8]) -> Result<&[u8]> {
    let rest = bytes.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk());
    let (version, body) = rest.ok_or_else(damaged)?;
    match u32::from_le_bytes(*version) {
        VERSION => Ok(body),
        version => Err(Error::Snapshot(format!(
            "the stream's state has format version {version}, and this navmine reads version \
             {VERSION}; it comes from a newer navmine"
        ))),
    }
}

fn damaged() -> Error {
    Error::Snapshot("what the snapshot holds besides its forest is no stream's state".into())
}
