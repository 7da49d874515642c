//! What a bot has seen and done for itself, so that free play can head for the rest.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;
use sim_shared::content::MapId;
use sim_shared::entity::Private;
use sim_shared::map::{Map, Surface};
use sim_shared::request::{Answer, Refusal};

/// Places are remembered as squares of this side, in metres.
const PLACE: f32 = 24.0;

/// It lasts as long as the bot, and is bounded by the size of the maps.
#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) ground: BTreeSet<Surface>,
    /// The names of requests.
    pub(crate) granted: BTreeSet<&'static str>,
    pub(crate) refusals: BTreeSet<Refusal>,
    places: BTreeMap<MapId, BTreeSet<[i32; 2]>>,
}

impl Memory {
    pub(crate) fn hear(&mut self, request: &'static str, answer: Answer) {
        match answer {
            Ok(()) => self.granted.insert(request),
            Err(refusal) => self.refusals.insert(refusal),
        };
    }

    pub(crate) fn look(&mut self, map: &Map, at: Vec2, own: &Private) {
        self.ground.extend(map.surfaces(Map::cell(at)));
        self.refusals.extend(own.trade_refusal);
        self.places.entry(map.id()).or_default().insert(place(at));
    }

    pub(crate) fn knows_map(&self, map: MapId) -> bool {
        self.places.contains_key(&map)
    }

    pub(crate) fn knows_place(&self, map: MapId, at: Vec2) -> bool {
        self.places.get(&map).is_some_and(|places| places.contains(&place(at)))
    }
}

fn place(at: Vec2) -> [i32; 2] {
    Map::cell(at / PLACE).into()
}
