//! Duels: both must ask, and nobody dies of one.

use sim_shared::entity::{Entity, EntityId};
use sim_shared::request::{Answer, Refusal};
use sim_shared::systems::duel::DUEL_RANGE;

use crate::world::{World, require};

/// The pairs that are fighting.
#[derive(Clone, Default)]
pub(crate) struct Duels(Vec<[EntityId; 2]>);

impl Duels {
    pub(crate) fn challenge(
        &mut self,
        world: &mut World,
        player: EntityId,
        with: EntityId,
    ) -> Answer {
        let opponent = world.other_player(player, with)?;
        let is_free = |id| world.private(id).duel.with.is_none();
        require(is_free(player) && is_free(with), Refusal::Busy)?;
        require(can_duel(&world[player], opponent), Refusal::TooFar)?;
        if world.private_mut(player).duel.challenged_by.take_if(|by| *by == with).is_some() {
            world.private_mut(player).duel.with = Some(with);
            world.private_mut(with).duel.with = Some(player);
            self.0.push([player, with]);
        } else {
            world.private_mut(with).duel.challenged_by = Some(player);
        }
        Ok(())
    }

    pub(crate) fn concede(&mut self, world: &mut World, player: EntityId) -> Answer {
        self.win(world, world.private(player).duel.with.ok_or(Refusal::NoDuel)?);
        Ok(())
    }

    pub(crate) fn win(&mut self, world: &mut World, winner: EntityId) {
        let story = &mut world.sheet_mut(winner).story;
        story.duels_won = story.duels_won.saturating_add(1);
        self.end(world, winner);
    }

    /// Nobody wins a duel that one side has left, fallen out of or walked away from.
    pub(super) fn tick(&mut self, world: &mut World) {
        while let Some(&[one, _]) = self.0.iter().find(|[a, b]| !can_duel(&world[*a], &world[*b])) {
            self.end(world, one);
        }
    }

    pub(super) fn forget(&mut self, world: &mut World, player: EntityId) {
        self.end(world, player);
        for other in world.player_ids() {
            world.private_mut(other).duel.challenged_by.take_if(|by| *by == player);
        }
    }

    fn end(&mut self, world: &mut World, player: EntityId) {
        for side in self.0.extract_if(.., |pair| pair.contains(&player)).flatten() {
            world.private_mut(side).duel.with = None;
        }
    }
}

fn can_duel(one: &Entity, other: &Entity) -> bool {
    one.is_within(DUEL_RANGE, other) && !one.status.dead && !other.status.dead
}
