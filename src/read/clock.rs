//! A stream's sense of now, which a click with a wild time must not carry off.

use serde::{Deserialize, Serialize};

use super::times::DAY;
use crate::sessions::Time;

/// Clicks in a row that it takes to make a doubtful jump, and to take one back.
const TO_JUMP: u32 = 3;
const TO_RETURN: u32 = 8;
/// Clicks that it takes to make a jump final.
const TO_SETTLE: u32 = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clock {
    lateness: Time,
    timeout: Time,
    /// The newest time that is believed.
    now: Time,
    /// The latest clicks, while they all lie far ahead: their number and the least of their times.
    ahead: (u32, Time),
    jump: Option<Jump>,
}

/// A jump that may yet be taken back.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Jump {
    from: Time,
    /// The clicks that have agreed with it, and the latest ones while they all disagree.
    agreeing: u32,
    disagreeing: u32,
}

impl Clock {
    pub fn new(lateness: Time, timeout: Time) -> Self {
        Self { lateness, timeout, now: Time::MIN, ahead: (0, Time::MAX), jump: None }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.lateness, self.timeout);
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// No click from before this is taken any more.
    #[inline]
    pub fn horizon(&self) -> Time {
        self.now.saturating_sub(self.lateness)
    }

    /// Moves the clock for a click, and returns whether the click is in time.
    ///
    /// On a quiet site hours pass between clicks, so there one click may move it by up to a day.
    #[inline]
    pub fn observe(&mut self, time: Time, is_quiet: bool) -> bool {
        let step = time.saturating_sub(self.now);
        if step > self.lateness.max(if is_quiet { DAY } else { 0 }) && self.now != Time::MIN {
            self.ahead = (self.ahead.0 + 1, self.ahead.1.min(time));
            if self.ahead.0 == TO_JUMP {
                self.advance(self.ahead.1, TO_JUMP);
            }
            return true;
        }
        if time < self.horizon() {
            self.ahead = (0, Time::MAX);
            return self.returns_to(time);
        }
        self.advance(time, 1);
        true
    }

    #[inline]
    fn advance(&mut self, time: Time, clicks: u32) {
        self.ahead = (0, Time::MAX);
        if time.saturating_sub(self.now) > self.timeout.saturating_add(self.lateness) {
            self.jump = Some(Jump { from: self.now, agreeing: 0, disagreeing: 0 });
        }
        self.now = self.now.max(time);
        if let Some(jump) = &mut self.jump {
            (jump.agreeing, jump.disagreeing) = (jump.agreeing + clicks, 0);
            self.jump.take_if(|jump| jump.agreeing >= TO_SETTLE);
        }
    }

    /// Takes the last jump back, if this late click shows it to have been false.
    fn returns_to(&mut self, time: Time) -> bool {
        let Some(jump) = &mut self.jump else { return false };
        if time < jump.from.saturating_sub(self.lateness) {
            return false;
        }
        jump.disagreeing += 1;
        let was_wild = jump.agreeing == 1 && self.now.saturating_sub(time) > DAY;
        if !was_wild && jump.disagreeing < TO_RETURN {
            return false;
        }
        self.now = jump.from.max(time);
        self.jump = None;
        true
    }
}
