//! Items, monsters and maps: their names in code, and their figures in embedded JSON.
//!
//! Content that is missing or malformed is a panic that names the file, never a placeholder.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use strum::VariantArray;

use crate::map::Plan;
use crate::systems::abilities::Ability;
use crate::systems::merchant::Vendor;

/// Declares an enum whose variants are written in snake case in content, saves and scenarios.
macro_rules! names {
    ($(#[$doc:meta])* $name:ident { $($variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!(stringify!($variant), ".")] $variant),*
        }
    };
}
pub(crate) use names;

names! {
    /// A kind of item.
    ItemKind { Sword, Axe, Potion, Pelt, Gem, Grimoire, Manual }
}

names! {
    /// A kind of monster.
    Species { Wolf, Boar, Lurker, Skeleton }
}

names! {
    /// A map.
    MapId { Vale, Marsh, Desert, Saltcoast, Frostpeak, Highlands, Crypt, Forge }
}

names! {
    /// What an attribute point can be spent on.
    Attribute { Strength, Vitality, Spirit }
}

names! {
    /// What a player is called, by level.
    Title { Newcomer, Adventurer, Veteran }
}

/// What an item does.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ItemStats {
    /// Added to each blow, if it is a weapon.
    pub damage: Option<u32>,
    /// Health restored, if it can be drunk.
    pub heals: Option<u32>,
    /// What its reader learns, if it is a book.
    pub teaches: Option<Ability>,
    /// The gold that a vendor pays for it.
    pub worth: u64,
    #[serde(default)]
    pub(crate) prices: BTreeMap<Vendor, u64>,
}

/// How a monster fights, and what it leaves.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SpeciesStats {
    /// Its full health.
    pub hp: u32,
    /// Of one blow.
    pub damage: u32,
    /// In metres a second.
    pub speed: f32,
    /// In metres.
    pub reach: f32,
    /// How far some of its blows knock a player back, or pull them if negative.
    #[serde(default)]
    pub shove: f32,
    /// Experience for killing it.
    pub xp: u32,
    /// The least and the most gold that it drops.
    pub gold: (u64, u64),
    /// Items that it may drop, each with its chance.
    pub drops: Vec<(ItemKind, f64)>,
}

impl ItemKind {
    /// Its figures.
    pub fn stats(self) -> &'static ItemStats {
        static TABLE: LazyLock<Vec<ItemStats>> =
            LazyLock::new(|| table::<ItemKind, _>("items", include_str!("../content/items.json")));
        &TABLE[self as usize]
    }
}

impl Species {
    /// Its figures.
    pub fn stats(self) -> &'static SpeciesStats {
        static TABLE: LazyLock<Vec<SpeciesStats>> = LazyLock::new(|| {
            table::<Species, _>("monsters", include_str!("../content/monsters.json"))
        });
        &TABLE[self as usize]
    }
}

impl MapId {
    /// Where new and fallen players appear.
    pub const START: Self = Self::Vale;

    /// Its map file.
    pub fn plan(self) -> &'static Plan {
        static PLANS: LazyLock<Vec<Plan>> =
            LazyLock::new(|| MapId::VARIANTS.iter().map(|map| parse(map, map.file())).collect());
        &PLANS[self as usize]
    }

    fn file(self) -> &'static str {
        match self {
            Self::Vale => include_str!("../content/maps/vale.json"),
            Self::Marsh => include_str!("../content/maps/marsh.json"),
            Self::Desert => include_str!("../content/maps/desert.json"),
            Self::Saltcoast => include_str!("../content/maps/saltcoast.json"),
            Self::Frostpeak => include_str!("../content/maps/frostpeak.json"),
            Self::Highlands => include_str!("../content/maps/highlands.json"),
            Self::Crypt => include_str!("../content/maps/crypt.json"),
            Self::Forge => include_str!("../content/maps/forge.json"),
        }
    }
}

/// Reads a file that has an entry for every `K`, in the order of the variants.
pub(crate) fn table<K, V>(file: &str, json: &str) -> Vec<V>
where
    K: VariantArray + DeserializeOwned + Ord + Display,
    V: DeserializeOwned,
{
    let mut entries: BTreeMap<K, V> = parse(file, json);
    let mut entry =
        |name| entries.remove(name).unwrap_or_else(|| panic!("{file}.json has no `{name}`"));
    K::VARIANTS.iter().map(&mut entry).collect()
}

pub(crate) fn parse<T: DeserializeOwned>(file: impl Display, json: &str) -> T {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("{file}.json: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "items.json has no `axe`")]
    fn a_missing_entry_is_named() {
        table::<ItemKind, ItemStats>("items", r#"{ "sword": { "worth": 1 } }"#);
    }

    #[test]
    fn nothing_can_be_bought_for_less_than_it_sells_for() {
        for stats in ItemKind::VARIANTS.iter().map(|kind| kind.stats()) {
            assert!(stats.prices.values().all(|price| *price > stats.worth), "{stats:?}");
        }
    }

    #[test]
    fn every_monster_drops_gold_and_is_slower_than_a_player() {
        for stats in Species::VARIANTS.iter().map(|species| species.stats()) {
            assert!(0 < stats.gold.0 && stats.gold.0 <= stats.gold.1, "{stats:?}");
            assert!(stats.speed < crate::movement::WALK_SPEED, "{stats:?}");
        }
    }
}
