//! Shared objects. No player owns a shrine, so each asks through their own entity, and only ever
//! for their own bit.

use sim_shared::entity::{Entity, EntityId, Kind};
use sim_shared::request::{Answer, Refusal};
use sim_shared::systems::tags::Tag;
use sim_shared::systems::town::SERVICE_RANGE;

use super::tags;
use crate::world::{World, require};

pub(crate) fn select(world: &mut World, player: EntityId, shrine: EntityId, on: bool) -> Answer {
    is_at(world, player, shrine)?;
    if on {
        let is_free = |bit: &u8| world.players().all(|it| it.status.bit != Some(*bit));
        let bit = world[player].status.bit.or_else(|| (0..u64::BITS as u8).find(is_free));
        world[player].status.bit = Some(bit.ok_or(Refusal::NoRoom)?);
        world[shrine].status.selected |= mask(&world[player]);
    } else {
        world[shrine].status.selected &= !mask(&world[player]);
    }
    Ok(())
}

pub(crate) fn activate(world: &mut World, player: EntityId, shrine: EntityId) -> Answer {
    is_at(world, player, shrine)?;
    require(world[shrine].status.selected & mask(&world[player]) != 0, Refusal::NotSelected)?;
    let selected = std::mem::take(&mut world[shrine].status.selected);
    for other in world.player_ids() {
        if selected & mask(&world[other]) != 0 {
            tags::give(world, other, Tag::Blessed);
        }
    }
    Ok(())
}

/// Whoever is given a leaver's bit must not inherit their selections.
pub(super) fn forget(world: &mut World, player: EntityId) {
    let theirs = mask(&world[player]);
    world.entities_mut().for_each(|entity| entity.status.selected &= !theirs);
}

fn is_at(world: &World, player: EntityId, shrine: EntityId) -> Answer {
    let shrine =
        world.get(shrine).filter(|it| it.kind == Kind::Shrine).ok_or(Refusal::BadTarget)?;
    let player = &world[player];
    require(player.is_within(SERVICE_RANGE, shrine), Refusal::TooFar)?;
    require(world.map(shrine.status.zone).is_clear(player.at(), shrine.at()), Refusal::Blocked)
}

fn mask(player: &Entity) -> u64 {
    player.status.bit.map_or(0, |bit| 1 << bit)
}
