//! The people of the town. Each family has a trade, and each trade a daily routine.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use glam::Vec2;
use serde::Deserialize;

use super::day::{DAY_MS, HOUR_MS};
use super::{Patch, TimeOfDay, chance, walked};
use crate::content::{MapId, parse};

/// In metres a second.
const STROLL: f32 = 1.4;

/// Each person is behind their family's routine by up to this much, so that they do not march.
const MOST_LATE_MS: f32 = HOUR_MS as f32 / 2.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Town {
    seed: u64,
    places: BTreeMap<String, Patch>,
    /// Every family has one member of each name.
    given_names: Vec<String>,
    families: Vec<Family>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Family {
    name: String,
    /// The hours at which they set out, in order, and where for.
    routine: Vec<(u64, String)>,
}

static TOWN: LazyLock<Town> =
    LazyLock::new(|| parse("townsfolk", include_str!("../../content/ambient/townsfolk.json")));

/// Someone who lives in the town.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Townsperson(usize);

/// Where a townsperson is at some moment.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Whereabouts {
    /// On [`Townsperson::MAP`].
    pub at: Vec2,
    /// The place where they are, or that they are walking to.
    pub place: &'static str,
    /// Whether they are still on their way.
    pub is_walking: bool,
}

impl Townsperson {
    /// Where they all live.
    pub const MAP: MapId = MapId::Vale;

    /// Everyone.
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..TOWN.families.len() * TOWN.given_names.len()).map(Self)
    }

    /// Their given name and their family's.
    pub fn name(self) -> String {
        format!("{} {}", TOWN.given_names[self.0 % TOWN.given_names.len()], self.family().name)
    }

    /// Where they are.
    pub fn whereabouts(self, now: Duration) -> Whereabouts {
        let (who, routine) = (self.0 as u64, &self.family().routine);
        let late_ms = (chance(TOWN.seed, [who]) * MOST_LATE_MS) as u64;
        let own_ms = (TimeOfDay::at(now).since_midnight_ms + DAY_MS - late_ms) % DAY_MS;
        // Before the day's first errand, yesterday's last still holds.
        let before = |errand: usize| (errand + routine.len() - 1) % routine.len();
        let errand = before(routine.partition_point(|(hour, _)| hour * HOUR_MS <= own_ms));
        let spot = |errand: usize| {
            let place = &routine[errand].1;
            let patch = TOWN.places.get(place);
            let patch = patch.unwrap_or_else(|| panic!("townsfolk.json has no place `{place}`"));
            patch.spot(TOWN.seed, who, errand as u64)
        };
        let (hour, place) = &routine[errand];
        let (from, to) = (spot(before(errand)), spot(errand));
        let at = walked(from, to, STROLL, (own_ms + DAY_MS - hour * HOUR_MS) % DAY_MS);
        Whereabouts { at, place, is_walking: at != to }
    }

    fn family(self) -> &'static Family {
        &TOWN.families[self.0 / TOWN.given_names.len()]
    }
}
