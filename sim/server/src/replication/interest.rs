//! Who sees what.

use glam::Vec2;
use sim_shared::entity::{Entity, Zone};
use sim_shared::map::Join;

/// How far a player sees whatever is not always relevant, in metres along the ground.
const SIGHT: f32 = 160.0;

/// Where a player looks from.
#[derive(Clone)]
pub(super) struct Viewpoint {
    zone: Zone,
    at: Vec2,
    joins: &'static [Join],
}

impl Viewpoint {
    pub(super) fn of(player: &Entity) -> Self {
        let zone = player.status.zone;
        Self { zone, at: player.at(), joins: &zone.map.plan().joins }
    }

    pub(super) fn sees(&self, entity: &Entity) -> bool {
        let is_near = |at: Vec2| self.at.distance_squared(at) <= SIGHT * SIGHT;
        if entity.status.zone == self.zone {
            return entity.kind.is_always_relevant() || is_near(entity.at());
        }
        let across = self.joins.iter().find(|join| Zone::open(join.map) == entity.status.zone);
        across.is_some_and(|join| is_near(entity.at() + join.offset))
    }
}
