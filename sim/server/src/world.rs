//! What every system shares: the entities, the maps, the time, and the way out for effects.

use std::collections::BTreeSet;
use std::time::Duration;

use glam::Vec2;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sim_shared::content::{ItemKind, MapId};
use sim_shared::entity::{Entity, EntityId, Kind, Placement, Private, Role, Spawn, Zone};
use sim_shared::map::{Atlas, Map};
use sim_shared::message::{Event, Happening, MapSet};
use sim_shared::request::Refusal;
use sim_shared::sheet::{Item, ItemId};
use sim_shared::{Defect, Tick};

use crate::{Effect, Settings};

#[derive(Clone)]
pub(crate) struct World {
    pub(crate) now: Duration,
    pub(crate) tick: Tick,
    pub(crate) rng: ChaCha8Rng,
    /// Since the last frame was sent.
    pub(crate) events: Vec<Event>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) items_made: u32,
    /// In order of id, with the ids kept beside them to be searched quickly.
    entities: Vec<Entity>,
    ids: Vec<EntityId>,
    ids_used: u32,
    defect: Option<Defect>,
    /// May be shared with other peers, so only `built` says what this server has.
    atlas: Atlas,
    ordered: MapSet,
    built: MapSet,
}

impl World {
    pub(crate) fn new(settings: &Settings, items_made: u32, atlas: Atlas) -> Self {
        Self {
            now: Duration::ZERO,
            tick: 0,
            rng: ChaCha8Rng::seed_from_u64(settings.seed),
            events: Vec::new(),
            effects: Vec::new(),
            items_made,
            entities: Vec::new(),
            ids: Vec::new(),
            ids_used: 0,
            defect: settings.defect,
            atlas,
            ordered: MapSet::default(),
            built: MapSet::default(),
        }
    }

    pub(crate) fn planted(&self, defect: Defect) -> bool {
        self.defect == Some(defect)
    }

    /// Says whether a map is built, and has it built if nobody has asked before.
    pub(crate) fn need(&mut self, map: MapId) -> bool {
        if self.ordered.insert(map) {
            self.effects.push(Effect::Build(map));
        }
        self.has(map)
    }

    pub(crate) fn has(&self, map: MapId) -> bool {
        self.built.contains(map)
    }

    pub(crate) fn add_map(&mut self, map: MapId) {
        self.built.insert(map);
    }

    pub(crate) fn map(&self, zone: Zone) -> &Map {
        debug_assert!(self.has(zone.map), "nothing is on {} before it is built", zone.map);
        self.atlas.whole(zone.map)
    }

    pub(crate) fn maps(&self) -> impl Iterator<Item = &Map> {
        self.built.iter().map(|map| &**self.atlas.whole(map))
    }

    pub(crate) fn new_id(&mut self) -> EntityId {
        self.ids_used += 1;
        EntityId(self.ids_used)
    }

    pub(crate) fn new_item(&mut self, kind: ItemKind) -> Item {
        self.items_made += 1;
        Item { id: ItemId(self.items_made), kind }
    }

    pub(crate) fn spawn(&mut self, kind: Kind, zone: Zone, at: Vec2) -> EntityId {
        let id = self.new_id();
        let pos = self.map(zone).on_ground(at);
        self.insert(Entity::spawn(id, Role::Local, Spawn { kind, zone, pos }));
        id
    }

    pub(crate) fn insert(&mut self, entity: Entity) {
        let place = self.ids.binary_search(&entity.id).expect_err("no id is used twice");
        self.ids.insert(place, entity.id);
        self.entities.insert(place, entity);
    }

    pub(crate) fn despawn(&mut self, id: EntityId) {
        if let Ok(place) = self.ids.binary_search(&id) {
            self.ids.remove(place);
            self.entities.remove(place);
        }
    }

    pub(crate) fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.entities.iter()
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = &Entity> {
        self.entities().filter(|entity| entity.role == Role::Proxy)
    }

    pub(crate) fn player_ids(&self) -> Vec<EntityId> {
        self.players().map(|player| player.id).collect()
    }

    /// The zones that have a player in them. No other is ticked.
    pub(crate) fn busy_zones(&self) -> BTreeSet<Zone> {
        let mut zones = BTreeSet::new();
        // Collecting would sort all the players' zones first, and most are the same.
        zones.extend(self.players().map(|player| player.status.zone));
        zones
    }

    /// For an id that may be stale, or that a client chose. Indexing is for ids known to be live.
    pub(crate) fn get(&self, id: EntityId) -> Option<&Entity> {
        Some(&self.entities[self.ids.binary_search(&id).ok()?])
    }

    /// The player `id` that `asker` has named: anyone in control, but themselves.
    pub(crate) fn other_player(&self, asker: EntityId, id: EntityId) -> Result<&Entity, Refusal> {
        let is_bound = |entity: &&Entity| entity.private.as_ref().is_some_and(|own| own.bound);
        self.get(id).filter(is_bound).filter(|_| id != asker).ok_or(Refusal::BadTarget)
    }

    pub(crate) fn private(&self, player: EntityId) -> &Private {
        self[player].private.as_deref().expect("the id is a player's")
    }

    pub(crate) fn private_mut(&mut self, player: EntityId) -> &mut Private {
        self[player].private.as_deref_mut().expect("the id is a player's")
    }

    /// Moves an entity by the server's will. If it is a player, its owner is told to jump there.
    pub(crate) fn place(&mut self, id: EntityId, zone: Zone, at: Vec2) {
        let at = self.map(zone).footing(at);
        let pos = self.map(zone).on_ground(at);
        let entity = &mut self[id];
        entity.pose.pos = pos;
        // Puppets take only a pose that is newer than their last.
        entity.pose.stamp_ms = entity.pose.stamp_ms.saturating_add(1);
        entity.pose.resting = true;
        if let Some(private) = &mut entity.private {
            private.placement = Placement { epoch: private.placement.epoch.wrapping_add(1), at };
            private.settled &= entity.status.zone == zone;
        }
        entity.status.zone = zone;
    }

    pub(crate) fn tell(&mut self, actor: EntityId, what: Happening) {
        self.events.push(Event { actor, what });
    }

    pub(crate) fn log(&mut self, line: String) {
        self.effects.push(Effect::Info(line));
    }
}

impl std::ops::Index<EntityId> for World {
    type Output = Entity;

    fn index(&self, id: EntityId) -> &Entity {
        self.get(id).unwrap_or_else(|| panic!("entity {id} is gone"))
    }
}

impl std::ops::IndexMut<EntityId> for World {
    fn index_mut(&mut self, id: EntityId) -> &mut Entity {
        &mut self.entities
            [self.ids.binary_search(&id).unwrap_or_else(|_| panic!("entity {id} is gone"))]
    }
}

/// Refuses with `refusal` unless `condition` holds.
pub(crate) fn require(condition: bool, refusal: Refusal) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(refusal) }
}
