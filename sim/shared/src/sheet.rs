//! A character's lasting possessions and progress.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::content::{Attribute, ItemKind, Title};
use crate::systems::abilities::Ability;
use crate::systems::bank::{BANK_SLOTS, Bank};
use crate::systems::quests::{Goal, Progress, Quest};

/// The most gold that a character can hold.
pub const MAX_GOLD: u64 = 1_000_000_000_000;

/// The largest bag, so that a whole sheet fits in one datagram.
pub const MAX_BAG_SLOTS: usize = 64;

/// The longest character name, in bytes.
pub const MAX_NAME: usize = 32;

const MAX_LEVEL: u32 = 50;

/// Whether a character may be called `name`.
pub fn is_valid_name(name: &str) -> bool {
    (1..=MAX_NAME).contains(&name.len()) && name.trim() == name && !name.contains(char::is_control)
}

/// Tells an item from every other in its world. None is 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ItemId(pub u32);

/// One item. It takes one slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// Its identity.
    pub id: ItemId,
    /// What it is.
    pub kind: ItemKind,
}

/// What a new character asks to start with. A server grants it only if told to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Kit {
    /// In the purse.
    pub gold: u64,
    /// In the bag.
    pub items: Vec<ItemKind>,
    /// The bag's size.
    pub bag_slots: usize,
}

impl Default for Kit {
    fn default() -> Self {
        Self { gold: 0, items: Vec::new(), bag_slots: 20 }
    }
}

impl Kit {
    /// Says which field makes the kit impossible, and why.
    pub fn check(&self) -> Result<(), (&'static str, String)> {
        let Self { gold, items, bag_slots } = self;
        if *gold > MAX_GOLD {
            Err(("gold", format!("a character holds at most {MAX_GOLD} gold")))
        } else if *bag_slots > MAX_BAG_SLOTS {
            Err(("bag_slots", format!("a bag has at most {MAX_BAG_SLOTS} slots")))
        } else if items.len() > *bag_slots {
            Err(("items", format!("{} items do not fit in {bag_slots} slots", items.len())))
        } else {
            Ok(())
        }
    }
}

/// A character sheet. Only the server changes one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sheet {
    /// In the purse.
    pub gold: u64,
    /// What the bag holds.
    pub bag: Vec<Item>,
    /// How much it can hold.
    pub bag_slots: usize,
    /// In the hand, and not in the bag.
    pub weapon: Option<Item>,
    /// Experience.
    pub xp: u32,
    /// Monsters finished off.
    pub kills: u32,
    /// Where each attribute point went.
    pub spent: Vec<Attribute>,
    /// What is put by.
    #[serde(default)]
    pub bank: Bank,
    /// What the character has done.
    #[serde(default)]
    pub story: Progression,
}

/// What a character has done, besides gathering goods and experience.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Progression {
    /// The quests that have been accepted.
    pub quests: BTreeMap<Quest, Progress>,
    /// What books have taught.
    pub learned: BTreeSet<Ability>,
    /// Whether a companion is hired.
    pub companion: bool,
    /// Duels won.
    pub duels_won: u32,
    /// How often an animal has been petted.
    pub pets: u32,
}

impl Sheet {
    /// Why no play could lead to this sheet, if none could.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_overdone = |(quest, progress): (&Quest, &Progress)| match quest.stats().goal {
            Goal::Kill(_) if progress.done => progress.kills != quest.stats().count,
            Goal::Kill(_) => progress.kills > quest.stats().count,
            Goal::Bring(_) => progress.kills > 0,
        };
        let flaws = [
            (self.gold.max(self.bank.gold) > MAX_GOLD, "it has too much gold"),
            (
                self.bag.len() > self.bag_slots || self.bag_slots > MAX_BAG_SLOTS,
                "its bag is too large or too full",
            ),
            (self.bank.items.len() > BANK_SLOTS, "its bank is too full"),
            (self.spent.len() >= self.level() as usize, "it has spent points that it never had"),
            (
                self.weapon.is_some_and(|item| item.kind.stats().damage.is_none()),
                "it wields what is no weapon",
            ),
            (
                self.story.learned.iter().any(|ability| !ability.stats().learned),
                "it has learned what no book teaches",
            ),
            (self.story.quests.iter().any(is_overdone), "a quest's count of kills is impossible"),
        ];
        flaws.into_iter().find_map(|(is_flawed, why)| is_flawed.then_some(why))
    }

    /// Every item that the character owns: in the bag, in the hand and in the bank.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.bag.iter().chain(&self.weapon).chain(&self.bank.items)
    }

    /// The same, in the same order.
    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut Item> {
        self.bag.iter_mut().chain(&mut self.weapon).chain(&mut self.bank.items)
    }

    /// Whether the character can use an ability.
    pub fn knows(&self, ability: Ability) -> bool {
        !ability.stats().learned || self.story.learned.contains(&ability)
    }

    /// Level n takes 10 (n - 1)² experience.
    pub fn level(&self) -> u32 {
        ((self.xp / 10).isqrt() + 1).min(MAX_LEVEL)
    }

    /// What others call the character.
    pub fn title(&self) -> Title {
        match self.level() {
            ..3 => Title::Newcomer,
            3..10 => Title::Adventurer,
            _ => Title::Veteran,
        }
    }

    /// Attribute points left to spend: each level gained gives one.
    pub fn points(&self) -> u32 {
        (self.level() - 1).saturating_sub(self.spent.len() as u32)
    }

    /// Points spent on `attribute`.
    pub fn attribute(&self, attribute: Attribute) -> u32 {
        self.spent.iter().filter(|spent| **spent == attribute).count() as u32
    }

    /// Full health.
    pub fn max_hp(&self) -> u32 {
        100 + 10 * self.attribute(Attribute::Vitality)
    }

    /// Full mana.
    pub fn max_mana(&self) -> u32 {
        30 + 10 * self.attribute(Attribute::Spirit)
    }

    /// Of an ordinary blow.
    pub fn damage(&self) -> u32 {
        let weapon = self.weapon.and_then(|item| item.kind.stats().damage);
        12 + 2 * self.attribute(Attribute::Strength) + weapon.unwrap_or(0)
    }

    /// Empty slots in the bag.
    pub fn bag_free(&self) -> usize {
        self.bag_slots.saturating_sub(self.bag.len())
    }

    /// The item `id`, if it is in the bag.
    pub fn find(&self, id: ItemId) -> Option<Item> {
        self.bag.iter().find(|item| item.id == id).copied()
    }

    /// Takes the item `id` out of the bag.
    pub fn remove(&mut self, id: ItemId) {
        self.bag.retain(|item| item.id != id);
    }
}
