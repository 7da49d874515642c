//! The rules of the game that the server keeps to itself, stated again so that it can be judged.

use std::time::Duration;

use glam::Vec2;
use sim_shared::content::MapId;
use sim_shared::entity::{Entity, Kind, Zone};
use sim_shared::map::Map;
use sim_shared::sheet::Sheet;

/// How far a player sees what is not always relevant, in metres along the ground.
pub(crate) const SIGHT: f32 = 160.0;

/// How close a drop must be to be picked up, in metres and in three dimensions.
pub(super) const PICKUP_RANGE: f32 = 1.0;

/// How long a drop lies.
pub(super) const DROP_LASTS: Duration = Duration::from_secs(90);

/// Party members this close to a kill share its experience, in metres.
pub(super) const SHARE_RANGE: f32 = 50.0;

/// How far a heavy blow knocks a monster back, in metres.
pub(super) const HEAVY_KNOCKBACK: f32 = 1.5;

/// The gameplay tick, and the most health and mana that one beat gives.
pub(super) const BEAT_MS: u128 = 600;
pub(super) const BEAT_HP: u32 = 3;
pub(super) const BEAT_MANA: u32 = 1;

/// A pull ends this far from whoever pulls, in metres.
pub(super) const PULLED_TO: f32 = 1.0;

/// A body that the server puts down may be moved to the middle of its cell: at most this far.
pub(super) const FOOTING: f32 = 0.75;

/// The farthest that monsters' blows move a player in one frame, in metres.
pub(super) const THROWN: f32 = 8.0;

/// What rounding may add to a distance, in metres.
pub(super) const ROUNDING: f32 = 0.01;

/// How far away something is for the purpose of sight, if it can be seen from there at all.
pub(crate) fn sight_distance(
    (from_zone, from): (Zone, Vec2),
    (zone, at): (Zone, Vec2),
    always_relevant: bool,
) -> Option<f32> {
    if zone == from_zone {
        return Some(if always_relevant { 0.0 } else { from.distance(at) });
    }
    let border = from_zone.map.plan().joins.iter().find(|join| Zone::open(join.map) == zone)?;
    Some(from.distance(at + border.offset))
}

/// How far apart two entities are along the ground. Between zones it is endless.
pub(super) fn apart(one: &Entity, other: &Entity) -> f32 {
    if one.status.zone == other.status.zone { one.at().distance(other.at()) } else { f32::INFINITY }
}

/// Where a player who leaves now will come back: a dungeon's visitor to anywhere in town.
pub(super) fn comeback(player: &Entity) -> (MapId, Option<Vec2>) {
    let map = player.status.zone.map;
    if map.plan().instanced { (MapId::START, None) } else { (map, Some(player.at())) }
}

/// An entity's sheet, if it is a player.
pub(super) fn sheet(entity: &Entity) -> Option<&Sheet> {
    entity.private.as_ref().map(|own| &own.sheet)
}

/// Whether an entity is gold or an item on the ground.
pub(super) fn is_drop(entity: &Entity) -> bool {
    matches!(entity.kind, Kind::Gold(_) | Kind::Item(_))
}

/// Whether the line between two places stays on walkable ground.
pub(super) fn is_straight_way(map: &Map, from: Vec2, to: Vec2) -> bool {
    const PROBES_PER_M: f32 = 10.0;
    let probes = (from.distance(to) * PROBES_PER_M) as u16;
    let between = (1..probes).map(|probe| from.lerp(to, f32::from(probe) / f32::from(probes)));
    between.chain([to]).all(|at| map.is_open(Map::cell(at)))
}
