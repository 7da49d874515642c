//! Three blows in a row, and the hit-stop of the third.
//!
//! Stopping the world for a moment makes a blow feel heavy. With anyone else in it, it is lag.

use std::time::Duration;

use sim_shared::Defect;
use sim_shared::entity::EntityId;
use sim_shared::request::FINISHER;
use sim_shared::systems::tags::Tag;

use super::tags;
use crate::world::World;
use crate::{Server, Settings};

const HIT_STOP: Duration = Duration::from_millis(200);

#[derive(Clone, Default)]
pub(crate) struct Combo {
    frozen_until: Duration,
    hit_stops: u64,
}

impl Combo {
    /// Counts a blow, and gives the damage that it does in its place in the combo.
    pub(crate) fn chain(
        &mut self,
        world: &mut World,
        settings: &Settings,
        player: EntityId,
        damage: u32,
    ) -> u32 {
        let step = world[player].status.combo % FINISHER + 1;
        world[player].status.combo = step;
        tags::give(world, player, Tag::Combo);
        if step < FINISHER {
            return damage;
        }
        if settings.solo || world.planted(Defect::HitStopOnline) {
            (self.frozen_until, self.hit_stops) = (world.now + HIT_STOP, self.hit_stops + 1);
        }
        damage + damage / 2
    }

    /// Whether nothing moves by itself, and nothing new is shown.
    pub(crate) fn is_frozen(&self, now: Duration) -> bool {
        now < self.frozen_until
    }
}

impl Server {
    /// How often a finisher has stopped the world, in this life.
    pub fn hit_stops(&self) -> u64 {
        self.systems.combo.hit_stops
    }
}
