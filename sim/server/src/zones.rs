//! Filling a zone from its map file as players come near, and closing dungeons that they have left.

use std::collections::{BTreeMap, BTreeSet};

use sim_shared::entity::{Entity, Kind, Zone};
use sim_shared::map::Placed;

use crate::monsters::{Monsters, SpawnPoint};
use crate::world::World;

/// A pack appears when a player comes this close, which is before it could be seen.
const PACK_RANGE: f32 = 170.0;

type Pack = &'static [Placed];

#[derive(Clone, Default)]
pub(crate) struct Zones {
    /// Each open zone's packs that have yet to appear.
    open: BTreeMap<Zone, Vec<Pack>>,
    instances_made: u32,
}

impl Zones {
    pub(crate) fn new_instance(&mut self) -> u32 {
        self.instances_made += 1;
        self.instances_made
    }

    pub(crate) fn tick(
        &mut self,
        world: &mut World,
        monsters: &mut Monsters,
        busy: &BTreeSet<Zone>,
    ) {
        for &zone in busy {
            let packs = self.open.entry(zone).or_insert_with(|| {
                let plan = zone.map.plan();
                populate(world, monsters, zone, &plan.spawns, true);
                plan.packs.iter().map(Vec::as_slice).collect()
            });
            // One pack a frame, so that an arrival never costs a long one.
            if let Some(closest) = closest_pack(world, zone, packs) {
                populate(world, monsters, zone, packs.remove(closest), true);
                continue;
            }
            let is_new_here = |player: &&Entity| {
                player.status.zone == zone
                    && player.private.as_ref().is_some_and(|own| !own.settled)
            };
            for player in world.players().filter(is_new_here).map(|it| it.id).collect::<Vec<_>>() {
                world.private_mut(player).settled = true;
            }
        }
        let is_deserted =
            |zone: &Zone, _: &mut _| zone.map.plan().instanced && !busy.contains(zone);
        for (zone, _) in self.open.extract_if(.., is_deserted) {
            monsters.forget(zone);
            let within = world.entities().filter(|entity| entity.status.zone == zone);
            within
                .map(|entity| entity.id)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|id| world.despawn(id));
        }
    }
}

/// Spawns what a map file lists.
pub(crate) fn populate(
    world: &mut World,
    monsters: &mut Monsters,
    zone: Zone,
    list: Pack,
    refills: bool,
) {
    for Placed { kind, at } in list {
        if let Kind::Monster(species) = *kind {
            monsters.spawn(world, SpawnPoint { species, zone, home: *at, refills });
        } else {
            world.spawn(kind.clone(), zone, *at);
        }
    }
}

fn closest_pack(world: &World, zone: Zone, packs: &[Pack]) -> Option<usize> {
    let players = || world.players().filter(|player| player.status.zone == zone);
    let distances = packs.iter().enumerate().flat_map(|(index, pack)| {
        players().map(move |player| (index, player.at().distance(pack[0].at)))
    });
    let near = distances.filter(|(_, distance)| *distance <= PACK_RANGE);
    near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}
