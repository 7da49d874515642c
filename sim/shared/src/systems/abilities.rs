//! Abilities: what each costs and does, and which side runs it.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::beat::{Beat, Timers};
use super::tags::Tag;
use crate::content::{names, table};

names! {
    /// Something that a character can cast.
    Ability { Firebolt, Ward, Repel, Hook, Summon, SecondWind, Flare }
}

/// An aimed ability hits each foe this close to its aim, in metres.
pub const SPLASH: f32 = 2.5;

/// The server starts an ability that heals once health is under this many hundredths of the full.
pub const HURT_PERCENT: u32 = 50;

/// Which side runs an ability.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// The owner shows it at once, and the server confirms it or has it rolled back.
    Predicted,
    /// The server starts it unasked, and the owner is told.
    ServerInitiated,
    /// The owner asks, and shows nothing until the server has run it.
    ServerOnly,
    /// The owner runs it, and the server never hears.
    LocalOnly,
}

/// An ability's figures.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AbilityStats {
    /// Who runs it.
    pub policy: Policy,
    /// Its cost.
    #[serde(default)]
    pub mana: u32,
    /// In beats.
    pub cooldown: Beat,
    /// Whether it must be learned from a book.
    #[serde(default)]
    pub learned: bool,
    /// How far it can be aimed, in metres, if it takes an aim.
    pub range: Option<f32>,
    /// To each foe that it hits.
    #[serde(default)]
    pub damage: u32,
    /// How far it knocks them back, or pulls them if negative.
    #[serde(default)]
    pub shove: f32,
    /// Put on each foe that it hits, or on the caster if it takes no aim.
    pub tag: Option<Tag>,
    /// Health restored to the caster.
    #[serde(default)]
    pub heals: u32,
    /// How many shadows it calls.
    #[serde(default)]
    pub shadows: usize,
}

/// The beat at which each ability that has been used is ready again.
pub type Cooldowns = Timers<Ability, { Ability::VARIANTS.len() }>;

/// What an owner is told of their abilities.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Casting {
    /// When each is ready.
    pub cooldowns: Cooldowns,
    /// The key of the last cast that was granted. It arrives with that cast's cost, so that an
    /// owner never takes a predicted cost off twice.
    pub key: u32,
    /// How many the server has started unasked.
    pub initiated: u32,
}

impl Ability {
    /// Its figures.
    pub fn stats(self) -> &'static AbilityStats {
        static TABLE: LazyLock<Vec<AbilityStats>> = LazyLock::new(|| {
            table::<Ability, _>("abilities", include_str!("../../content/abilities.json"))
        });
        &TABLE[self as usize]
    }
}
