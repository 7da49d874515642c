//! What is no entity of the sim, but must be alike on every peer: maps, mechanisms and ambient life.
//! Each is an entity of the view, with an id beyond those of the sim.

use std::collections::BTreeMap;
use std::time::Duration;

use botnight_probe::View;
use sim_shared::ambient::{Animal, Caravan, TimeOfDay, Townsperson};
use sim_shared::map::Map;
use sim_shared::message::{MapSet, encode};
use sim_shared::systems::mechanisms::Mechanisms;
use xxhash_rust::xxh3::xxh3_64;

use super::Fields;

const FIRST_MAP: u64 = 1 << 32;
const FIRST_DUNGEON: u64 = 2 << 32;
const AMBIENT: u64 = 3 << 32;

/// Ambient life is computed for the last multiple of this many seconds.
const AMBIENT_EVERY_S: u64 = 10;

/// What has been told.
#[derive(Default)]
pub(super) struct Scenery {
    maps: MapSet,
    dungeons: BTreeMap<u64, Mechanisms>,
    ambient_at: Option<Duration>,
}

impl Scenery {
    pub(super) fn maps<'a>(&mut self, maps: impl Iterator<Item = &'a Map>, view: &mut View) {
        for map in maps.filter(|map| self.maps.insert(map.id())) {
            let mut fields = Fields { id: FIRST_MAP + map.id() as u64, changes: &mut view.changes };
            fields.set("kind", "map");
            fields.set("name", map.id());
            fields.set("fingerprint", format!("{:016x}", map.fingerprint()));
        }
    }

    pub(super) fn dungeons<'a>(
        &mut self,
        all: impl Iterator<Item = &'a Mechanisms>,
        view: &mut View,
    ) {
        let mut told = std::mem::take(&mut self.dungeons);
        for state in all {
            let (id, map) = (FIRST_DUNGEON + u64::from(state.zone.instance), state.zone.map);
            self.dungeons.insert(id, *state);
            let Some(gate) =
                map.plan().landmarks.get("gate").filter(|_| told.remove(&id) != Some(*state))
            else {
                continue;
            };
            let mut fields = Fields { id, changes: &mut view.changes };
            fields.set("kind", "mechanisms");
            fields.set("map", map);
            fields.set("instance", state.zone.instance);
            fields.set("x", gate.x);
            fields.set("z", gate.y);
            fields.set("levers", state.levers);
            fields.set("rung", state.rung);
            fields.set("quarter", state.quarter);
            fields.set("turned_ms", state.turned_ms);
            fields.set("opened_ms", state.opened_ms);
        }
        view.gone.extend(told.into_keys());
    }

    /// `world_time` is that of the view's tick.
    pub(super) fn ambient(&mut self, world_time: Duration, view: &mut View) {
        let now = Duration::from_secs(world_time.as_secs() / AMBIENT_EVERY_S * AMBIENT_EVERY_S);
        if self.ambient_at.replace(now) == Some(now) {
            return;
        }
        let people = Townsperson::all().map(|person| person.whereabouts(now).at);
        let places = Vec::from_iter(people.chain(Animal::all().map(|animal| animal.at(now))));
        let mut fields = Fields { id: AMBIENT, changes: &mut view.changes };
        fields.set("kind", "ambient");
        fields.set("time_of_day", TimeOfDay::at(now).to_string());
        fields.set("caravan", format!("{:.1}", Caravan::at(now).at));
        fields.set("townsfolk_and_animals", format!("{:016x}", xxh3_64(&encode(&places))));
    }
}
