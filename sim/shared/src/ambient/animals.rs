//! Cats, dogs and goats. Each walks to a new spot on its patch, rests there, and walks again.

use std::sync::LazyLock;
use std::time::Duration;

use glam::Vec2;
use serde::Deserialize;
use strum::{Display, EnumString, VariantArray};

use super::{Patch, chance, walked};
use crate::content::{MapId, parse};
use crate::millis;

/// From the start of one walk to the start of the next. It is time enough to cross any patch.
const WALK_EVERY_MS: u64 = 40_000;

/// A kind of animal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Breed {
    /// Keeps near a house.
    Cat,
    /// Has the run of the town.
    Dog,
    /// Grazes outside it.
    Goat,
}

impl Breed {
    /// In metres a second.
    fn speed(self) -> f32 {
        match self {
            Self::Cat => 1.0,
            Self::Dog => 2.0,
            Self::Goat => 0.7,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Menagerie {
    seed: u64,
    animals: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    breed: Breed,
    patch: Patch,
}

static MENAGERIE: LazyLock<Menagerie> =
    LazyLock::new(|| parse("animals", include_str!("../../content/ambient/animals.json")));

/// An animal that exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Animal(u8);

impl Animal {
    /// Where they all live.
    pub const MAP: MapId = MapId::Vale;

    /// How near to its schedule a player must be to pet it, in metres. It is generous, since the
    /// player saw the animal by a clock that is only close to the server's.
    pub const PET_REACH: f32 = 18.0;

    /// Every animal.
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..MENAGERIE.animals.len() as u8).map(Self)
    }

    /// The animal that a request names, if there is one.
    pub fn from_index(index: u8) -> Option<Self> {
        (usize::from(index) < MENAGERIE.animals.len()).then_some(Self(index))
    }

    /// How a request names it.
    pub fn index(self) -> u8 {
        self.0
    }

    /// What it is called, in lower case.
    pub fn name(self) -> &'static str {
        &self.entry().name
    }

    /// What it is.
    pub fn breed(self) -> Breed {
        self.entry().breed
    }

    /// Where it is, on [`Animal::MAP`].
    pub fn at(self, now: Duration) -> Vec2 {
        let (seed, who, entry) = (MENAGERIE.seed, u64::from(self.0), self.entry());
        let own_ms = millis(now) + (chance(seed, [who]) * WALK_EVERY_MS as f32) as u64;
        let spot = |walk| entry.patch.spot(seed, who, walk);
        let walk = own_ms / WALK_EVERY_MS;
        walked(spot(walk), spot(walk + 1), entry.breed.speed(), own_ms % WALK_EVERY_MS)
    }

    /// Whether a player who stands at some place may pet it.
    pub fn is_within_reach(self, map: MapId, from: Vec2, now: Duration) -> bool {
        map == Self::MAP && from.distance(self.at(now)) <= Self::PET_REACH
    }

    fn entry(self) -> &'static Entry {
        &MENAGERIE.animals[usize::from(self.0)]
    }
}
