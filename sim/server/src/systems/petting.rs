//! Petting an animal that exists only as a schedule.

use sim_shared::ambient::Animal;
use sim_shared::entity::EntityId;
use sim_shared::message::EventKind;
use sim_shared::request::{Answer, Refusal};

use crate::world::{World, require};

pub(crate) fn pet(world: &mut World, player: EntityId, index: u8) -> Answer {
    let animal = Animal::from_index(index).ok_or(Refusal::BadTarget)?;
    let (map, at) = (world[player].status.zone.map, world[player].at());
    require(animal.is_within_reach(map, at, world.wall_clock()), Refusal::TooFar)?;
    let story = &mut world.sheet_mut(player).story;
    story.pets = story.pets.saturating_add(1);
    world.tell(player, EventKind::Pet(index));
    Ok(())
}
