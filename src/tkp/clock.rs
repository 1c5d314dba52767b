//! How a forest forgets: sliding windows, exponential decay, and what to make of a wild time.

use serde::{Deserialize, Serialize};

/// A session's place on the clock: its time in epoch seconds, or its number.
pub type Moment = f64;

const DAY: Moment = 86_400.0;
/// Ticks are at most this many, so that sums of a few cannot overflow.
const MAX_TICKS: i64 = 1 << 61;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Axis {
    Time,
    Sessions,
}

/// Lengths are in whole *ticks*, microseconds or sessions, so that steps have exact borders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Forgetting {
    Never,
    /// Covers the step that holds the newest session, and those before it: `steps` in all.
    Window {
        axis: Axis,
        step: i64,
        steps: i64,
    },
    Decay {
        axis: Axis,
        half_life: i64,
    },
}

impl Axis {
    #[inline]
    fn ticks_per_moment(self) -> f64 {
        if self == Self::Time { 1e6 } else { 1.0 }
    }

    #[inline]
    fn ticks(self, moment: Moment) -> i64 {
        ((moment * self.ticks_per_moment()).round_ties_even() as i64).clamp(-MAX_TICKS, MAX_TICKS)
    }

    #[inline]
    fn moments(self, ticks: i64) -> Moment {
        ticks as f64 / self.ticks_per_moment()
    }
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
    pub fn step_of(&self, moment: Moment) -> i64 {
        let Self::Window { axis, step, .. } = *self else { return 0 };
        axis.ticks(moment).div_euclid(step)
    }

    /// The first step of a window that ends with step `last`.
    #[inline]
    pub fn first_step(&self, last: i64) -> i64 {
        last - (self.steps() - 1)
    }

    /// The moments that a window covers, the last excluded.
    pub fn span(&self, newest: Moment) -> Option<(Moment, Moment)> {
        let Self::Window { axis, step, .. } = *self else { return None };
        let last = self.step_of(newest);
        let [start, stop] = [self.first_step(last), last + 1].map(|n| axis.moments(n * step));
        Some(if axis == Axis::Time { (start, stop) } else { (start.max(0.0), newest + 1.0) })
    }

    #[inline]
    pub fn weight(&self, age: Moment) -> f64 {
        let Self::Decay { axis, half_life } = *self else { return 1.0 };
        (-age / axis.moments(half_life)).exp2()
    }

    /// A time this far from the newest is not believed until the next session bears it out.
    #[inline]
    pub fn leap(&self) -> Option<Moment> {
        let ticks = match *self {
            Self::Window { axis: Axis::Time, step, steps } => step * steps,
            Self::Decay { axis: Axis::Time, half_life } => half_life,
            _ => return None,
        };
        Some((10.0 * Axis::Time.moments(ticks)).max(DAY))
    }

    /// Whether answers count a time that is `ahead` of the newest while it is still in doubt.
    /// A quiet spell is likelier than a wrong clock, up to a point.
    pub fn is_plausible(ahead: Moment) -> bool {
        (0.0..180.0 * DAY).contains(&ahead)
    }

    pub fn is_sound(&self) -> bool {
        match *self {
            Self::Never => true,
            Self::Window { step, steps, .. } => {
                step > 0 && steps > 0 && step.checked_mul(steps).is_some_and(|all| all <= MAX_TICKS)
            }
            Self::Decay { half_life, .. } => half_life > 0,
        }
    }
}
