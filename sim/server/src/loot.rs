//! What monsters leave, and who picks it up.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use glam::Vec2;
use rand::RngExt;
use sim_shared::content::Species;
use sim_shared::entity::{Entity, EntityId, Kind, Zone};
use sim_shared::movement::BODY_RADIUS;

use crate::world::World;

/// In three dimensions: a player at the wrong height gets nothing.
const PICKUP_RANGE: f32 = 1.0;

const LASTS: Duration = Duration::from_secs(90);

#[derive(Clone, Default)]
pub(crate) struct Loot {
    /// When each drop disappears.
    lying: BTreeMap<EntityId, Duration>,
}

impl Loot {
    /// Drops fall on the far side of the monster, so that picking them up is a choice.
    pub(crate) fn drop_from(
        &mut self,
        world: &mut World,
        monster: EntityId,
        species: Species,
        killer: EntityId,
    ) {
        let stats = species.stats();
        let mut drops = vec![Kind::Gold(world.rng.random_range(stats.gold.0..=stats.gold.1))];
        for &(kind, chance) in &stats.drops {
            if world.rng.random_bool(chance) {
                drops.push(Kind::Item(world.new_item(kind)));
            }
        }
        let (zone, at) = (world[monster].status.zone, world[monster].at());
        let away = (at - world[killer].at()).normalize_or(Vec2::X);
        for kind in drops {
            let thrown = at + away * 1.5 + away.perp() * world.rng.random_range(-1.0..1.0);
            let lands = world.map(zone).sweep(at, thrown, BODY_RADIUS);
            self.lying.insert(world.spawn(kind, zone, lands), world.now + LASTS);
        }
    }

    pub(crate) fn tick(&mut self, world: &mut World, busy: &BTreeSet<Zone>) {
        if self.lying.is_empty() || !world.tick.is_multiple_of(2) {
            return;
        }
        let players = world.player_ids();
        self.lying.retain(|&id, until| {
            // It is gone already if its dungeon has closed.
            let Some(drop) = world.get(id) else { return false };
            // What an ally's blow has just brought down lies for a frame, as all else does.
            let has_just_fallen = *until == world.now + LASTS;
            if has_just_fallen || !busy.contains(&drop.status.zone) {
                return true;
            }
            let finder = players.iter().copied().find(|player| picks_up(&world[*player], drop));
            if let Some(finder) = finder {
                let kind = drop.kind.clone();
                let sheet = &mut world.private_mut(finder).sheet;
                match kind {
                    Kind::Gold(gold) => sheet.gold += gold,
                    Kind::Item(item) => sheet.bag.push(item),
                    _ => unreachable!("only gold and items are dropped"),
                }
            }
            let stays = finder.is_none() && world.now < *until;
            if !stays {
                world.despawn(id);
            }
            stays
        });
    }
}

fn picks_up(player: &Entity, drop: &Entity) -> bool {
    player.status.zone == drop.status.zone
        && player.pose.pos.distance_squared(drop.pose.pos) <= PICKUP_RANGE * PICKUP_RANGE
        && !player.status.dead
        && player.private.as_ref().is_some_and(|private| private.has_room_for(&drop.kind))
}

#[cfg(test)]
mod tests {
    use sim_shared::FRAME;
    use sim_shared::content::MapId;
    use sim_shared::entity::Role;
    use sim_shared::map::Atlas;

    use super::*;
    use crate::Settings;

    #[test]
    fn a_drop_that_lands_on_a_player_lies_until_a_later_frame() {
        let (mut world, zone) =
            (World::new(&Settings::default(), 0, Atlas::default()), Zone::open(MapId::START));
        world.add_map(zone.map);
        let [player, wolf] = [Kind::Player("ana".into()), Kind::Monster(Species::Wolf)]
            .map(|kind| world.spawn(kind, zone, zone.map.plan().safe.at));
        let (mut loot, busy) = (Loot::default(), BTreeSet::from([zone]));
        loot.drop_from(&mut world, wolf, Species::Wolf, player);
        let pose = world.entities().find(|it| matches!(it.kind, Kind::Gold(_))).unwrap().pose;
        let ana = &mut world[player];
        (ana.role, ana.pose, ana.private) = (Role::Proxy, pose, Some(Box::default()));

        loot.tick(&mut world, &busy);
        assert_eq!(world.private(player).sheet.gold, 0);
        world.now += FRAME;
        loot.tick(&mut world, &busy);
        assert!(world.private(player).sheet.gold > 0);
    }
}
