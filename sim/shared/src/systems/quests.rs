//! The elder's quests. A character can do each once.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::content::{ItemKind, Species, names, table};

names! {
    /// A quest.
    Quest { Wolves, Pelts }
}

/// What a quest asks and pays.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct QuestStats {
    /// What must be done.
    pub goal: Goal,
    /// How many times.
    pub count: u32,
    /// Paid when it is turned in.
    pub gold: u64,
    /// Likewise.
    pub xp: u32,
}

/// What a quest counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// Kills by the character, or by their party nearby, since it was accepted.
    Kill(Species),
    /// Items in the bag, which the elder keeps.
    Bring(ItemKind),
}

/// How far a character has got with a quest that they have accepted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Progress {
    /// Up to the quest's count.
    pub kills: u32,
    /// Whether it has been turned in.
    pub done: bool,
}

impl Quest {
    /// Its figures.
    pub fn stats(self) -> &'static QuestStats {
        static TABLE: LazyLock<Vec<QuestStats>> = LazyLock::new(|| {
            table::<Quest, _>("quests", include_str!("../../content/quests.json"))
        });
        &TABLE[self as usize]
    }
}
