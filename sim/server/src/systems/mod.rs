//! The game's systems beyond the core, one to a file, and the moments at which each is called.
//!
//! A system keeps what players see in their entities, so replication and saving need no word of it.
//! One that nobody is using does no work and sends nothing.

mod abilities;
mod allies;
pub(crate) mod bank;
pub(crate) mod books;
pub(crate) mod chat;
mod combo;
mod duels;
mod dungeons;
pub(crate) mod merchant;
pub(crate) mod petting;
pub(crate) mod quests;
mod raid;
pub(crate) mod shrines;
pub(crate) mod tags;

use std::collections::BTreeSet;

use sim_shared::entity::{EntityId, Zone};

use crate::world::World;
use crate::{Server, combat};

/// What the systems remember that is in no entity.
#[derive(Clone, Default)]
pub(crate) struct Systems {
    pub(crate) allies: allies::Allies,
    pub(crate) combo: combo::Combo,
    pub(crate) duels: duels::Duels,
    pub(crate) dungeons: dungeons::Dungeons,
    raid: raid::Raid,
}

impl Systems {
    /// A player has just been spawned.
    pub(crate) fn welcome(&mut self, world: &mut World, player: EntityId) {
        self.allies.welcome(world, player);
    }

    /// Removes every reference to a player who is about to be despawned.
    pub(crate) fn forget(&mut self, world: &mut World, player: EntityId) {
        self.allies.forget(world, player);
        self.duels.forget(world, player);
        self.dungeons.forget(player);
        shrines::forget(world, player);
    }
}

impl Server {
    /// In each frame, once travellers have arrived and before deserted dungeons close.
    pub(crate) fn begin_systems(&mut self, busy: &BTreeSet<Zone>, is_frozen: bool) {
        self.systems.allies.keep_up(&mut self.world);
        self.systems.dungeons.tick(&mut self.world, busy);
        if !is_frozen {
            self.move_allies();
        }
    }

    /// In the first frame of each gameplay tick.
    pub(crate) fn beat_systems(&mut self) {
        combat::regenerate(&mut self.world, &self.monsters);
        tags::beat(&mut self.world);
        self.systems.allies.beat(&mut self.world);
        self.systems.dungeons.beat(&mut self.world);
        abilities::beat(&mut self.world);
    }

    /// In each frame, once all blows have landed.
    pub(crate) fn end_systems(&mut self) {
        self.systems.duels.tick(&mut self.world);
        self.tend_raid();
        self.systems.dungeons.send(&mut self.world, &self.sessions);
    }
}
