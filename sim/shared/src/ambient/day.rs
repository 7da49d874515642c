//! Day and night.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use crate::millis;

/// From one midnight to the next.
pub const DAY: Duration = Duration::from_millis(DAY_MS);

pub(super) const DAY_MS: u64 = 36 * 60 * 1000;
pub(super) const HOUR_MS: u64 = DAY_MS / 24;

const DAYLIGHT_HOURS: Range<u64> = 6..20;

/// What the town's clock shows. It is written like `06:30`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimeOfDay {
    pub(super) since_midnight_ms: u64,
}

impl TimeOfDay {
    /// The time of day at a moment of the wall clock.
    pub fn at(now: Duration) -> Self {
        Self { since_midnight_ms: millis(now) % DAY_MS }
    }

    /// From 0 up to 24.
    pub fn hour(self) -> f32 {
        self.since_midnight_ms as f32 / HOUR_MS as f32
    }

    /// Whether it is between 20:00 and 06:00.
    pub fn is_night(self) -> bool {
        !DAYLIGHT_HOURS.contains(&(self.since_midnight_ms / HOUR_MS))
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let minutes = self.since_midnight_ms * 60 / HOUR_MS;
        write!(f, "{:02}:{:02}", minutes / 60, minutes % 60)
    }
}
