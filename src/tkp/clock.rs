//! How a forest forgets: sliding windows, exponential decay, and what to make of a wild time.
//!
//! A *moment* is a session's place on the clock: its time in microseconds, or its number.

use serde::{Deserialize, Serialize};

const DAY: i64 = 86_400_000_000;
/// Moments and lengths are at most this large, so that sums of a few cannot overflow.
pub const MAX_MOMENT: i64 = 1 << 61;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Axis {
    Time,
    Sessions,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Forgetting {
    Never,
    /// Covers the step that holds the newest session, and those before it: `steps` in all.
    Window { axis: Axis, step: i64, steps: i64 },
    Decay { axis: Axis, half_life: f64 },
}

impl Forgetting {
    pub fn axis(&self) -> Option<Axis> {
        match *self {
            Self::Never => None,
            Self::Window { axis, .. } | Self::Decay { axis, .. } => Some(axis),
        }
    }

    pub fn decays(&self) -> bool {
        matches!(self, Self::Decay { .. })
    }

    pub fn steps(&self) -> i64 {
        if let Self::Window { steps, .. } = *self { steps } else { 1 }
    }

    #[inline]
    pub fn step_of(&self, moment: i64) -> i64 {
        if let Self::Window { step, .. } = *self { moment.div_euclid(step) } else { 0 }
    }

    pub fn start_of(&self, step_number: i64) -> i64 {
        if let Self::Window { step, .. } = *self { step_number * step } else { 0 }
    }

    #[inline]
    pub fn oldest_step(&self, newest: i64) -> i64 {
        self.step_of(newest) - (self.steps() - 1)
    }

    /// The moments that a window covers, the last excluded.
    pub fn span(&self, newest: i64) -> Option<(i64, i64)> {
        let Self::Window { axis, .. } = *self else { return None };
        let start = self.start_of(self.oldest_step(newest));
        let stop = self.start_of(self.step_of(newest) + 1);
        Some(if axis == Axis::Time { (start, stop) } else { (start.max(0), newest + 1) })
    }

    #[inline]
    pub fn weight(&self, age: i64) -> f64 {
        if let Self::Decay { half_life, .. } = *self { (-age as f64 / half_life).exp2() } else { 1.0 }
    }

    /// A time this far from the newest is not believed until the next session bears it out.
    #[inline]
    pub fn leap(&self) -> Option<i64> {
        let length = match *self {
            Self::Window { axis: Axis::Time, step, steps } => step * steps,
            Self::Decay { axis: Axis::Time, half_life } => half_life as i64,
            _ => return None,
        };
        Some(length.saturating_mul(10).max(DAY))
    }

    /// Whether answers count a time that is `ahead` of the newest while it is still in doubt.
    /// A quiet spell is likelier than a wrong clock, up to a point.
    pub fn is_plausible(ahead: i64) -> bool {
        (0..180 * DAY).contains(&ahead)
    }

    pub fn is_sound(&self) -> bool {
        match *self {
            Self::Never => true,
            Self::Window { step, steps, .. } => {
                step > 0 && steps > 0 && step.checked_mul(steps).is_some_and(|all| all <= MAX_MOMENT)
            }
            Self::Decay { half_life, .. } => half_life > 0.0 && half_life.is_finite(),
        }
    }
}
