//! Parties. The first member leads, and a party of one is no party.

use sim_shared::entity::EntityId;
use sim_shared::request::{Answer, MAX_PARTY, Refusal};

use crate::world::{World, require};

#[derive(Clone, Default)]
pub(crate) struct Parties(Vec<Vec<EntityId>>);

impl Parties {
    /// A player's party, or just the player.
    pub(crate) fn members(&self, player: EntityId) -> Vec<EntityId> {
        self.position(player).map_or_else(|| vec![player], |party| self.0[party].clone())
    }

    pub(crate) fn invite(&self, world: &mut World, leader: EntityId, guest: EntityId) -> Answer {
        world.other_player(leader, guest)?;
        self.can_join(leader, guest)?;
        world.private_mut(guest).invited_by = Some(leader);
        Ok(())
    }

    pub(crate) fn accept(&mut self, world: &mut World, guest: EntityId) -> Answer {
        let leader = world.private_mut(guest).invited_by.take().ok_or(Refusal::NoInvite)?;
        self.can_join(leader, guest)?;
        let party = self.position(leader).unwrap_or_else(|| {
            self.0.push(vec![leader]);
            self.0.len() - 1
        });
        self.0[party].push(guest);
        show(world, &self.0[party]);
        Ok(())
    }

    pub(crate) fn leave(&mut self, world: &mut World, player: EntityId) -> Answer {
        let party = self.position(player).ok_or(Refusal::NoParty)?;
        self.0[party].retain(|member| *member != player);
        world.private_mut(player).party.clear();
        if let [last] = self.0[party][..] {
            world.private_mut(last).party.clear();
            self.0.remove(party);
        } else {
            show(world, &self.0[party]);
        }
        Ok(())
    }

    /// Removes every reference to a player who is about to be despawned.
    pub(crate) fn forget(&mut self, world: &mut World, player: EntityId) {
        // Being in no party is fine here.
        let _ = self.leave(world, player);
        for other in world.player_ids() {
            world.private_mut(other).invited_by.take_if(|leader| *leader == player);
        }
    }

    /// Tested at the invitation, and again at its acceptance.
    fn can_join(&self, leader: EntityId, guest: EntityId) -> Answer {
        let members = self.members(leader);
        require(self.position(guest).is_none(), Refusal::InParty)?;
        require(members[0] == leader, Refusal::NotLeader)?;
        require(members.len() < MAX_PARTY, Refusal::PartyFull)
    }

    fn position(&self, player: EntityId) -> Option<usize> {
        self.0.iter().position(|party| party.contains(&player))
    }
}

fn show(world: &mut World, party: &[EntityId]) {
    let names: Vec<_> = party.iter().filter_map(|id| world[*id].name()).map(String::from).collect();
    for member in party {
        world.private_mut(*member).party.clone_from(&names);
    }
}
