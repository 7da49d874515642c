//! Giving timed effects, and running them on the beat.

use sim_shared::entity::{EntityId, Kind, Status};
use sim_shared::systems::tags::{BURN, Tag, Tags};
use sim_shared::systems::town::DUMMY_HP;

use crate::world::World;

/// One that is there already starts again.
pub(crate) fn give(world: &mut World, actor: EntityId, tag: Tag) {
    let end = world.beat() + tag.beats();
    let status = &mut world[actor].status;
    status.tags.set(tag, end);
    show_armour(status);
}

pub(super) fn beat(world: &mut World) {
    let beat = world.beat();
    for actor in world.entities_mut().filter(|it| it.status.tags != Tags::default()) {
        let status = &mut actor.status;
        if status.tags.has(Tag::Burning) && !status.dead {
            status.hp = status.hp.saturating_sub(BURN).max(1);
        }
        status.tags = status.tags.at(beat);
        show_armour(status);
        if !status.tags.has(Tag::Combo) {
            status.combo = 0;
        }
        if actor.kind == Kind::Dummy && !status.tags.has(Tag::Dented) {
            status.hp = DUMMY_HP;
        }
    }
}

fn show_armour(status: &mut Status) {
    status.armour = status.tags.iter().map(|(tag, _)| tag.armour()).sum();
}
