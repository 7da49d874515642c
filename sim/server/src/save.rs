//! The save: its format, and when one is written.
//!
//! The world and all its characters are one file, captured within one frame, so that no crash can
//! keep one half of a trade.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sim_shared::content::MapId;
use sim_shared::entity::{Entity, EntityId, Kind, Private, Role, Spawn, Zone};
use sim_shared::map::Map;
use sim_shared::sheet::{Kit, Sheet, is_valid_name};

use crate::combat::{restore, show_sheet, town_spot};
use crate::world::World;
use crate::{Carried, Effect};

const FORMAT: u32 = 2;

/// Anyone who gets in can make a character, so there is a most.
const MAX_CHARACTERS: usize = 10_000;

/// All that outlasts a server's life. The default is a new world.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Save {
    format: u32,
    pub(crate) items_made: u32,
    #[serde(default)]
    raids_repelled: u32,
    /// Shared, so that a capture does not copy those who are away.
    characters: BTreeMap<String, Arc<Character>>,
    /// Those of them that are only copies of what their players keep.
    #[serde(default)]
    pub(crate) carried: BTreeMap<String, Carried>,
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
        }
    }
}

impl Save {
    /// Reads the text of a save file.
    pub fn from_json(json: &str) -> Result<Self, SaveError> {
        let save = Self { format: FORMAT, ..read_json(json, FORMAT)? };
        let mut item_ids = BTreeSet::new();
        for (name, character) in &save.characters {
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
pub(crate) fn read_json<T: DeserializeOwned>(json: &str, newest: u32) -> Result<T, SaveError> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let Header { format } = serde_json::from_str(json)?;
    if format > newest {
        return Err(SaveError::Newer(format, newest));
    }
    Ok(serde_json::from_str(json)?)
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

/// Keeps the characters, and has at most one save on its way to the disk.
#[derive(Clone)]
pub(crate) struct Saves {
    pub(crate) save: Save,
    wanted: bool,
    writing: bool,
    began_at: Duration,
    pub(crate) written: u64,
}

impl Saves {
    pub(crate) fn new(save: Save) -> Self {
        Self { save, wanted: false, writing: false, began_at: Duration::ZERO, written: 0 }
    }

    pub(crate) fn character(&self, name: &str) -> Option<&Character> {
        self.save.characters.get(name).map(Arc::as_ref)
    }

    pub(crate) fn has_room_for(&self, name: &str) -> bool {
        self.save.characters.len() < MAX_CHARACTERS || self.character(name).is_some()
    }

    pub(crate) fn keep(&mut self, name: &str, character: Character) {
        self.save.characters.insert(name.into(), Arc::new(character));
    }

    pub(crate) fn forget(&mut self, name: &str) {
        self.save.characters.remove(name);
    }

    pub(crate) fn raids_repelled(&self) -> u32 {
        self.save.raids_repelled
    }

    pub(crate) fn count_raid(&mut self) {
        self.save.raids_repelled = self.save.raids_repelled.saturating_add(1);
        self.want();
    }

    /// Has a save begin as soon as none is being written.
    pub(crate) fn want(&mut self) {
        self.wanted = true;
    }

    pub(crate) fn tick(&mut self, world: &mut World, autosave: Option<Duration>) {
        let is_due =
            autosave.is_some_and(|period| world.now.saturating_sub(self.began_at) >= period);
        if self.writing || !(self.wanted || is_due) {
            return;
        }
        for player in world.players() {
            self.keep(player.name().expect("the entity is a player"), Character::capture(player));
        }
        self.save.items_made = world.items_made;
        (self.wanted, self.writing, self.began_at) = (false, true, world.now);
        world.effects.push(Effect::Save(self.save.clone()));
    }

    pub(crate) fn finished(
        &mut self,
        world: &mut World,
        result: Result<(), String>,
        stopping: bool,
    ) {
        self.writing = false;
        self.written += u64::from(result.is_ok());
        world.effects.push(match &result {
            Ok(()) => Effect::Info(format!("saved, characters: {}", self.save.characters.len())),
            Err(cause) => Effect::Error(format!("could not save: {cause}")),
        });
        if stopping && !self.wanted {
            world.effects.push(Effect::Stopped { saved: result.is_ok() });
        }
    }
}
