//! Portals. A traveller waits in place until both the server and their own client have the map.

use sim_shared::content::MapId;
use sim_shared::entity::{EntityId, Kind, Zone};
use sim_shared::request::{Answer, PORTAL_RANGE, Refusal};

use crate::Server;
use crate::world::{World, require};

pub(crate) fn depart(world: &mut World, player: EntityId, portal: EntityId) -> Answer {
    let portal = world.get(portal).ok_or(Refusal::BadTarget)?;
    let Kind::Portal(to) = portal.kind else { return Err(Refusal::BadTarget) };
    require(world[player].is_within(PORTAL_RANGE, portal), Refusal::TooFar)?;
    world.need(to);
    world.private_mut(player).travelling = Some(to);
    Ok(())
}

impl Server {
    pub(crate) fn move_travellers(&mut self) {
        let due = self.sessions.values().filter_map(|session| {
            let to = self.world.get(session.player)?.private.as_ref()?.travelling?;
            (self.world.has(to) && session.loaded.contains(to)).then_some((session.player, to))
        });
        for (player, to) in due.collect::<Vec<_>>() {
            let (from, zone) = (self.world[player].status.zone.map, self.zone_for(player, to));
            self.world.private_mut(player).travelling = None;
            self.world.place(player, zone, to.plan().arrival(from));
        }
    }

    /// In a dungeon, the copy that a party member is in, or else a new one.
    fn zone_for(&mut self, player: EntityId, map: MapId) -> Zone {
        if !map.plan().instanced {
            return Zone::open(map);
        }
        let members = self.parties.members(player);
        let shared =
            members.iter().map(|member| self.world[*member].status.zone).find(|it| it.map == map);
        shared.unwrap_or_else(|| Zone { map, instance: self.zones.new_instance() })
    }
}
