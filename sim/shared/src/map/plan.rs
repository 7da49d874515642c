//! A map file: what is placed by hand. The map's generator and seed give the rest.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2};
use serde::Deserialize;

use crate::content::MapId;
use crate::entity::Kind;
use crate::systems::mechanisms::Layout;

/// The contents of a map file. Places are `[x, z]`, in metres from the map's middle.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// In metres, both even.
    pub size: IVec2,
    /// Whether each party gets a copy of its own.
    pub instanced: bool,
    /// Places with names.
    pub landmarks: BTreeMap<String, Vec2>,
    /// Where monsters leave players alone.
    pub safe: Disc,
    /// Maps that share a border with this one.
    pub joins: Vec<Join>,
    /// Entities that are there from the start.
    pub spawns: Vec<Placed>,
    /// Groups of entities that appear when a player comes near.
    pub packs: Vec<Vec<Placed>>,
    /// The raiders of the world event. They gather at the landmark `raid`.
    pub raid: Vec<Placed>,
    /// A dungeon's gate, and what opens it.
    pub mechanisms: Option<Layout>,
    pub(super) seed: u64,
    pub(super) flats: Vec<Disc>,
    pub(super) mounds: Vec<Disc>,
    pub(super) mountains: Vec<Disc>,
    pub(super) lakes: Vec<Disc>,
    pub(super) random_lakes: usize,
    pub(super) buildings: Vec<Rect>,
    pub(super) walls: Vec<Rect>,
    pub(super) doors: Vec<Rect>,
    pub(super) plants: usize,
    pub(super) clutter: usize,
}

/// A round feature.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disc {
    /// Its middle.
    pub at: Vec2,
    /// In metres.
    pub radius: f32,
    #[serde(default)]
    pub(super) height: f32,
}

impl Disc {
    /// Whether a place is inside it.
    pub fn contains(&self, at: Vec2) -> bool {
        self.at.distance_squared(at) <= self.radius * self.radius
    }
}

/// The cells from one corner up to, and not including, the other.
#[derive(Debug, Clone, Copy, Deserialize)]
pub(crate) struct Rect(pub(super) IVec2, pub(super) IVec2);

/// A neighbouring map.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// Which.
    pub map: MapId,
    /// Where its middle is, from this map's.
    pub offset: Vec2,
}

/// An entity in a map file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Placed {
    /// What.
    pub kind: Kind,
    /// Where.
    pub at: Vec2,
}

impl Plan {
    /// Each portal's destination and place.
    pub fn portals(&self) -> impl Iterator<Item = (MapId, Vec2)> {
        self.spawns.iter().filter_map(|placed| match placed.kind {
            Kind::Portal(to) => Some((to, placed.at)),
            _ => None,
        })
    }

    /// Where a traveller from the map `from` arrives: beside the way back.
    pub fn arrival(&self, from: MapId) -> Vec2 {
        let way_back = self.portals().find(|(to, _)| *to == from);
        way_back.map_or(self.safe.at, |(_, at)| at.move_towards(self.safe.at, 2.0))
    }

    /// Every place that random features must keep away from.
    pub(super) fn spots(&self) -> impl Iterator<Item = Vec2> {
        let placed = self.spawns.iter().chain(self.packs.iter().flatten()).chain(&self.raid);
        self.landmarks.values().copied().chain(placed.map(|placed| placed.at))
    }
}
