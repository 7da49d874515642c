//! The world's save file.
//!
//! The world and all its characters are one file, captured within one frame, so that no crash can
//! keep one half of a trade.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use sim_shared::content::MapId;
use sim_shared::entity::{Entity, EntityId, Kind, Private, Role, Spawn, Zone};
use sim_shared::map::Map;
use sim_shared::sheet::{Kit, Sheet, is_valid_name};

use crate::combat::{restore, show_sheet, town_spot};
use crate::limits::Timers;
use crate::world::World;
use crate::{Carried, Displaced};

const FORMAT: u32 = 3;

/// All that outlasts a server's life. The default is a new world.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Save {
    format: u32,
    pub(crate) items_made: u32,
    pub(crate) raids_repelled: u32,
    /// Shared, so that a capture does not copy those who are away.
    pub(crate) characters: BTreeMap<String, Arc<Character>>,
    /// Those of them that are only copies of what their players keep.
    pub(crate) carried: BTreeMap<String, Carried>,
    pub(crate) displaced: Vec<Displaced>,
    /// By character, for those that have any running.
    pub(crate) timers: BTreeMap<String, Timers>,
}

/// A save as format 2 had it, in a file or in a journal of version 2.
#[derive(Deserialize)]
pub(crate) struct SaveFormat2 {
    #[serde(rename = "format")]
    _format: u32,
    items_made: u32,
    #[serde(default)]
    raids_repelled: u32,
    characters: BTreeMap<String, Arc<Character>>,
    #[serde(default)]
    carried: BTreeMap<String, Carried>,
}

impl From<SaveFormat2> for Save {
    fn from(old: SaveFormat2) -> Self {
        let SaveFormat2 { items_made, raids_repelled, characters, carried, .. } = old;
        Self { items_made, raids_repelled, characters, carried, ..Self::default() }
    }
}

/// Why a save or a character file cannot be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// It is cut short, or is not a save.
    #[error("it is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    /// A later release wrote it.
    #[error("it has format {0}, and this build reads up to format {1}")]
    Newer(u32, u32),
    /// No release wrote it.
    #[error("it has format {0}, which no release has written")]
    Older(u32),
    /// It holds a character that no play could lead to.
    #[error("the character {0:?} is impossible: {1}")]
    Impossible(String, &'static str),
}

impl Default for Save {
    fn default() -> Self {
        Self {
            format: FORMAT,
            items_made: 0,
            raids_repelled: 0,
            characters: BTreeMap::new(),
            carried: BTreeMap::new(),
            displaced: Vec::new(),
            timers: BTreeMap::new(),
        }
    }
}

impl Save {
    /// Reads the text of a save file.
    pub fn from_json(json: &str) -> Result<Self, SaveError> {
        let save: Self = match read_format(json, 2..=FORMAT)? {
            2 => serde_json::from_str::<SaveFormat2>(json)?.into(),
            _ => serde_json::from_str(json)?,
        };
        let mut item_ids = BTreeSet::new();
        let displaced = save.displaced.iter().map(|it| (&it.name, &it.character));
        for (name, character) in save.characters.iter().chain(displaced) {
            let mut items = character.sheet.items();
            let flaw = if !is_valid_name(name) {
                "its name is not allowed"
            } else if let Some(flaw) = character.sheet.flaw() {
                flaw
            } else if !items
                .all(|item| (1..=save.items_made).contains(&item.id.0) && item_ids.insert(item.id))
            {
                "it has an item that was never made, or that is also elsewhere"
            } else {
                continue;
            };
            return Err(SaveError::Impossible(name.clone(), flaw));
        }
        Ok(save)
    }

    /// Its characters, in order of name.
    pub fn characters(&self) -> impl Iterator<Item = (&str, &Character)> {
        self.characters.iter().map(|(name, character)| (name.as_str(), &**character))
    }

    /// Those of them that their players keep, in order of name.
    pub fn carried(&self) -> impl Iterator<Item = (&str, &Carried)> {
        self.carried.iter().map(|(name, carried)| (name.as_str(), carried))
    }

    /// The copies that namesakes have displaced.
    pub fn displaced(&self) -> &[Displaced] {
        &self.displaced
    }

    /// How many raids the world has beaten off.
    pub fn raids_repelled(&self) -> u32 {
        self.raids_repelled
    }

    /// The text of a save file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a save has only text keys") + "\n"
    }
}

/// Reads the format's number first, since nothing else of a newer file can be judged.
pub(crate) fn read_format(json: &str, known: RangeInclusive<u32>) -> Result<u32, SaveError> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let Header { format } = serde_json::from_str(json)?;
    if format > *known.end() {
        Err(SaveError::Newer(format, *known.end()))
    } else if format < *known.start() {
        Err(SaveError::Older(format))
    } else {
        Ok(format)
    }
}

/// A character while it is not in the world.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Character {
    /// The map that it comes back to.
    pub map: MapId,
    /// Where on it. None for the town.
    pub at: Option<Vec2>,
    /// Health. At 0 it comes back dead.
    pub hp: u32,
    /// Mana.
    pub mana: u32,
    /// Its possessions and progress.
    pub sheet: Sheet,
}

impl Character {
    pub(crate) fn new(world: &mut World, kit: &Kit) -> Self {
        let mut sheet = Sheet::default();
        sheet.gold = kit.gold;
        sheet.bag_slots = kit.bag_slots;
        sheet.bag = kit.items.iter().map(|kind| world.new_item(*kind)).collect();
        Self { map: MapId::START, at: None, hp: sheet.max_hp(), mana: sheet.max_mana(), sheet }
    }

    /// A dungeon will not be there when its visitor comes back, so they come back to town.
    pub(crate) fn capture(player: &Entity) -> Self {
        let (status, map) = (player.status, player.status.zone.map);
        let (map, at) =
            if map.plan().instanced { (MapId::START, None) } else { (map, Some(player.at())) };
        let sheet = player.private.as_ref().expect("the entity is a player").sheet.clone();
        Self { map, at, hp: status.hp, mana: status.mana, sheet }
    }

    pub(crate) fn spawn(&self, world: &mut World, id: EntityId, name: &str) {
        let zone = Zone::open(self.map);
        let map = world.map(zone);
        // The map may have changed since the save was made.
        let haven = if self.map == MapId::START { town_spot(id) } else { self.map.plan().safe.at };
        let at =
            self.at.filter(|at| map.connects(Map::cell(*at), Map::cell(haven))).unwrap_or(haven);
        let spawn = Spawn { kind: Kind::Player(name.into()), zone, pos: map.on_ground(at) };
        let mut player = Entity::spawn(id, Role::Proxy, spawn);
        player.private.insert(Box::new(Private::default())).sheet = self.sheet.clone();
        player.status.dead = self.hp == 0;
        show_sheet(&mut player);
        world.insert(player);
        restore(world, id, self.hp, self.mana);
        world.place(id, zone, at);
    }
}
