//! The server's side of abilities: it believes no cost, no cooldown and no aim.

use glam::Vec2;
use sim_shared::entity::{Entity, EntityId};
use sim_shared::message::EventKind;
use sim_shared::request::{Answer, Refusal};
use sim_shared::systems::abilities::{Ability, HURT_PERCENT, Policy, SPLASH};
use strum::VariantArray;

use super::tags;
use crate::Server;
use crate::combat::{Blow, is_foe, restore};
use crate::world::{World, require};

impl Server {
    pub(crate) fn cast(
        &mut self,
        player: EntityId,
        ability: Ability,
        aim: Option<Vec2>,
        key: u32,
    ) -> Answer {
        let (world, stats) = (&mut self.world, ability.stats());
        let is_asked_for = matches!(stats.policy, Policy::Predicted | Policy::ServerOnly);
        require(is_asked_for, Refusal::NotCastable)?;
        can_cast(world, player, ability)?;
        can_aim(world, &world[player], stats.range, aim)?;

        world.private_mut(player).casting.key = key;
        commit(world, player, ability);
        self.systems.allies.summon(world, player, stats.shadows);
        let from = world[player].at();
        for foe in aim.map(|aim| foes_at(world, &world[player], aim)).unwrap_or_default() {
            self.hurt(player, foe, Blow { from, damage: stats.damage, shove: stats.shove });
            stats.tag.into_iter().for_each(|tag| tags::give(&mut self.world, foe, tag));
        }
        Ok(())
    }
}

/// Starts the abilities that are the server's to start, for players who are badly hurt.
pub(super) fn beat(world: &mut World) {
    let is_hurt = |player: &&Entity| {
        let full = player.private.as_ref().map_or(0, |own| own.sheet.max_hp());
        !player.status.dead && player.status.hp * 100 < full * HURT_PERCENT
    };
    for player in Vec::from_iter(world.players().filter(is_hurt).map(|it| it.id)) {
        for &ability in Ability::VARIANTS {
            let is_due = ability.stats().policy == Policy::ServerInitiated;
            if is_due && can_cast(world, player, ability).is_ok() {
                world.private_mut(player).casting.initiated += 1;
                commit(world, player, ability);
            }
        }
    }
}

fn can_cast(world: &World, player: EntityId, ability: Ability) -> Answer {
    let own = world.private(player);
    require(own.sheet.knows(ability), Refusal::NotLearned)?;
    require(world.beat() >= own.casting.cooldowns.end(ability), Refusal::TooSoon)?;
    require(world[player].status.mana >= ability.stats().mana, Refusal::NoMana)
}

fn can_aim(world: &World, caster: &Entity, range: Option<f32>, aim: Option<Vec2>) -> Answer {
    match (range, aim) {
        (None, None) => Ok(()),
        (Some(range), Some(aim)) if aim.is_finite() => {
            require(caster.at().distance(aim) <= range, Refusal::TooFar)?;
            require(world.map(caster.status.zone).is_clear(caster.at(), aim), Refusal::Blocked)
        }
        _ => Err(Refusal::BadAim),
    }
}

/// Takes the cost, starts the cooldown, and does what falls on the caster.
fn commit(world: &mut World, player: EntityId, ability: Ability) {
    let (stats, beat) = (ability.stats(), world.beat());
    world[player].status.mana -= stats.mana;
    world.private_mut(player).casting.cooldowns.set(ability, beat + stats.cooldown);
    restore(world, player, stats.heals, 0);
    if let (Some(tag), None) = (stats.tag, stats.range) {
        tags::give(world, player, tag);
    }
    world.tell(player, EventKind::Cue(ability));
}

fn foes_at(world: &World, caster: &Entity, aim: Vec2) -> Vec<EntityId> {
    let zone = caster.status.zone;
    let is_hit = |it: &&Entity| {
        is_foe(it)
            && it.status.zone == zone
            && it.at().distance(aim) <= SPLASH
            && world.map(zone).is_clear(aim, it.at())
    };
    world.entities().filter(is_hit).map(|it| it.id).collect()
}
