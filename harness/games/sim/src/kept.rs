//! The part of a player's state that says what their character file holds.

use serde::Serialize;
use sim_server::Character;

#[derive(Serialize, Default)]
pub(crate) struct Kept {
    map: String,
    gold: u64,
    xp: u32,
    items: usize,
}

impl Kept {
    pub(crate) fn of(Character { map, sheet, .. }: &Character) -> Self {
        Self { map: map.to_string(), gold: sheet.gold, xp: sheet.xp, items: sheet.items().count() }
    }
}
