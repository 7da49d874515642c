//! Companions and shadows: they keep beside their owner, and go for monsters that come close.
//!
//! Monsters ignore them, so they have no health. A companion is saved as a flag on its owner's sheet.

use std::collections::BTreeMap;
use std::time::Duration;

use sim_shared::entity::{Entity, EntityId, Kind};
use sim_shared::millis;
use sim_shared::request::{Answer, Refusal};
use sim_shared::systems::allies::{ALLY_REACH, ALLY_SPEED, Ally, HIRE_PRICE};
use sim_shared::systems::tags::Tag;
use sim_shared::systems::town::Service;

use super::tags;
use crate::Server;
use crate::combat::{Blow, can_strike, swing};
use crate::monsters::{LONGEST_THOUGHT, THINK_EVERY};
use crate::world::{World, require};

/// An ally rests this close to its owner, guards this far round them, and jumps to them from beyond
/// the last. It does not find its way round obstacles.
const HEEL: f32 = 2.0;
const GUARD_RANGE: f32 = 8.0;
const LOST_RANGE: f32 = 20.0;

const SWING_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(crate) struct Allies {
    minds: BTreeMap<EntityId, AiState>,
    thought_at: Duration,
}

#[derive(Clone, Copy)]
struct AiState {
    kind: Ally,
    owner: EntityId,
    swing_at: Duration,
}

impl Allies {
    pub(crate) fn hire(&mut self, world: &mut World, player: EntityId) -> Answer {
        world.served(player, Service::Barracks)?;
        let sheet = world.sheet_mut(player);
        require(!sheet.story.companion, Refusal::AlreadyDone)?;
        sheet.gold = sheet.gold.checked_sub(HIRE_PRICE).ok_or(Refusal::NotEnoughGold)?;
        sheet.story.companion = true;
        self.spawn(world, Ally::Companion, player);
        Ok(())
    }

    pub(crate) fn dismiss(&mut self, world: &mut World, player: EntityId) -> Answer {
        let had_one = std::mem::take(&mut world.sheet_mut(player).story.companion);
        require(had_one, Refusal::NoCompanion)?;
        self.despawn(world, |mind, _| mind.owner == player && mind.kind == Ally::Companion);
        Ok(())
    }

    pub(super) fn summon(&mut self, world: &mut World, player: EntityId, shadows: usize) {
        for _ in 0..shadows {
            let shadow = self.spawn(world, Ally::Shadow, player);
            tags::give(world, shadow, Tag::Fading);
        }
    }

    pub(super) fn welcome(&mut self, world: &mut World, player: EntityId) {
        if world.private(player).sheet.story.companion {
            self.spawn(world, Ally::Companion, player);
        }
    }

    pub(super) fn forget(&mut self, world: &mut World, player: EntityId) {
        self.despawn(world, |mind, _| mind.owner == player);
    }

    pub(super) fn beat(&mut self, world: &mut World) {
        self.despawn(world, |mind, it| {
            mind.kind == Ally::Shadow && !it.status.tags.has(Tag::Fading)
        });
    }

    /// Brings along those whose owner has gone through a portal, or has left them behind.
    pub(super) fn keep_up(&self, world: &mut World) {
        for (&id, mind) in &self.minds {
            let owner = &world[mind.owner];
            if !owner.is_within(LOST_RANGE, &world[id]) {
                world.place(id, owner.status.zone, owner.at());
            }
        }
    }

    fn spawn(&mut self, world: &mut World, kind: Ally, owner: EntityId) -> EntityId {
        let (zone, at) = (world[owner].status.zone, world[owner].at());
        let id = world.spawn(Kind::Ally(kind, owner), zone, at);
        world[id].pose.stamp_ms = millis(world.now);
        self.minds.insert(id, AiState { kind, owner, swing_at: world.now + SWING_TIME });
        id
    }

    fn despawn(&mut self, world: &mut World, is_meant: impl Fn(&AiState, &Entity) -> bool) {
        let gone = self.minds.extract_if(.., |id, mind| is_meant(mind, &world[*id]));
        Vec::from_iter(gone).into_iter().for_each(|(id, _)| world.despawn(id));
    }
}

impl Server {
    pub(super) fn move_allies(&mut self) {
        let (allies, now) = (&mut self.systems.allies, self.world.now);
        if !self.world.tick.is_multiple_of(THINK_EVERY) {
            return;
        }
        let since = now.saturating_sub(std::mem::replace(&mut allies.thought_at, now));
        let metres = ALLY_SPEED * since.min(LONGEST_THOUGHT).as_secs_f32();
        for id in Vec::from_iter(allies.minds.keys().copied()) {
            self.move_ally(id, metres);
        }
    }

    fn move_ally(&mut self, id: EntityId, metres: f32) {
        let world = &mut self.world;
        let mind = self.systems.allies.minds.get_mut(&id).expect("no blow despawns an ally");
        let (AiState { kind, owner, swing_at }, at) = (*mind, world[id].at());
        let Some(prey) = prey(world, &world[owner]) else {
            let is_at_heel = world[id].is_within(HEEL, &world[owner]);
            return world.walk(id, if is_at_heel { at } else { world[owner].at() }, metres);
        };
        if can_strike(world, &world[id], &world[prey], ALLY_REACH).is_err() {
            return world.walk(id, world[prey].at(), metres);
        }
        world.walk(id, at, 0.0);
        if world.now >= swing_at {
            mind.swing_at = world.now + SWING_TIME;
            swing(world, id);
            self.hurt(owner, prey, Blow { from: at, damage: kind.damage(), shove: 0.0 });
        }
    }
}

/// The living monster that is nearest to a living owner, if any is close.
fn prey(world: &World, owner: &Entity) -> Option<EntityId> {
    let is_close = |it: &&Entity| it.is_living_monster() && owner.is_within(GUARD_RANGE, it);
    let distance = |it: &Entity| it.at().distance_squared(owner.at());
    let nearest =
        world.entities().filter(is_close).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    nearest.filter(|_| !owner.status.dead).map(|it| it.id)
}
