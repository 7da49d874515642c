//! The caravan, which goes round its stops in the desert and trades only while it stands.

use std::sync::LazyLock;
use std::time::Duration;

use glam::Vec2;
use serde::Deserialize;

use super::chance;
use crate::content::{MapId, parse};
use crate::millis;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Route {
    seed: u64,
    stops: Vec<Vec2>,
    /// It is due to leave a stop this often.
    leaves_every_ms: u64,
    /// It leaves up to this much later.
    most_late_ms: u64,
    /// From one stop to the next.
    journey_ms: u64,
}

static ROUTE: LazyLock<Route> =
    LazyLock::new(|| parse("caravan", include_str!("../../content/ambient/caravan.json")));

impl Route {
    /// The halt with some number, counted from the Unix epoch.
    fn halt(&self, number: u64) -> Halt {
        let leaves_ms = |number| {
            let late_ms = chance(self.seed, [number]) * self.most_late_ms as f32;
            number * self.leaves_every_ms + late_ms as u64
        };
        let arrives_ms = number.checked_sub(1).map_or(0, |last| leaves_ms(last) + self.journey_ms);
        Halt {
            at: self.stops[(number % self.stops.len() as u64) as usize],
            from: Duration::from_millis(arrives_ms),
            until: Duration::from_millis(leaves_ms(number)),
        }
    }

    /// The number of the first halt that is not over.
    fn coming(&self, now: Duration) -> u64 {
        let due = millis(now) / self.leaves_every_ms;
        due + u64::from(self.halt(due).until <= now)
    }
}

/// A time for which the caravan stands still.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Halt {
    /// Where.
    pub at: Vec2,
    /// When it arrives, by the wall clock.
    pub from: Duration,
    /// When it moves on.
    pub until: Duration,
}

/// The caravan at some moment.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Caravan {
    /// On [`Caravan::MAP`].
    pub at: Vec2,
    /// Whether it is between two stops.
    pub is_moving: bool,
    /// The halt that it is making, or else the next.
    pub halt: Halt,
}

impl Caravan {
    /// Where it travels.
    pub const MAP: MapId = MapId::Desert;

    /// How long before and after a halt it still trades: a request takes time to arrive, and its
    /// sender's idea of the clock is a little off.
    pub const SLACK: Duration = Duration::from_secs(5);

    /// The caravan at a moment of the wall clock.
    pub fn at(now: Duration) -> Self {
        let number = ROUTE.coming(now);
        let halt = ROUTE.halt(number);
        if halt.from <= now {
            return Self { at: halt.at, is_moving: false, halt };
        }
        let last = ROUTE.halt(number - 1);
        let part = (now - last.until).div_duration_f32(halt.from - last.until);
        Self { at: last.at.lerp(halt.at, part), is_moving: true, halt }
    }

    /// Whether it stands still, or does within [`Caravan::SLACK`] of now.
    pub fn may_trade(now: Duration) -> bool {
        ROUTE.halt(ROUTE.coming(now.saturating_sub(Self::SLACK))).from <= now + Self::SLACK
    }
}
