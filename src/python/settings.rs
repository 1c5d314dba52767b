//! A forest's settings to and from `navmine.settings.Settings`, which Python has already checked.

use pyo3::prelude::*;

use super::tkp::counting;
use crate::tkp::{Axis, Counting, Forgetting, Maintenance, Settings};

#[derive(FromPyObject, IntoPyObject, Default)]
pub struct Options {
    k: usize,
    unit: String,
    keep_backtracks: bool,
    memory: usize,
    maintenance: String,
    maintain_every: Option<u64>,
    by_time: bool,
    window: Option<i64>,
    step: Option<i64>,
    half_life: Option<i64>,
}

impl From<Options> for Settings {
    fn from(options: Options) -> Self {
        let axis = if options.by_time { Axis::Time } else { Axis::Sessions };
        let forgetting = match (options.window.zip(options.step), options.half_life) {
            (Some((window, step)), _) => Forgetting::Window { axis, step, steps: window / step },
            (None, Some(half_life)) => Forgetting::Decay { axis, half_life },
            (None, None) => Forgetting::Never,
        };
        let maintenance = if options.maintenance == "paper" {
            Maintenance::Paper { maintain_every: options.maintain_every }
        } else {
            let counting = counting(&options.unit, options.keep_backtracks);
            Maintenance::Bounded { counting, memory: options.memory, forgetting }
        };
        Self { k: options.k, maintenance }
    }
}

impl From<Settings> for Options {
    fn from(Settings { k, maintenance }: Settings) -> Self {
        let mut options = Self { k, unit: "forward_path".into(), ..Self::default() };
        match maintenance {
            Maintenance::Paper { maintain_every } => {
                options.maintenance = "paper".into();
                options.maintain_every = maintain_every;
            }
            Maintenance::Bounded { counting, memory, forgetting } => {
                options.maintenance = "bounded".into();
                if counting != Counting::ForwardPaths {
                    options.unit = "session".into();
                }
                options.keep_backtracks = counting == Counting::RawSessions;
                options.memory = memory;
                options.by_time = forgetting.axis() == Some(Axis::Time);
                match forgetting {
                    Forgetting::Never => {}
                    Forgetting::Window { step, steps, .. } => {
                        (options.window, options.step) = (Some(step * steps), Some(step));
                    }
                    Forgetting::Decay { half_life, .. } => options.half_life = Some(half_life),
                }
            }
        }
        options
    }
}
