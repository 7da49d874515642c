//! Running each dungeon's mechanisms, and telling its visitors: reliably on change, and again each second.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;
use sim_shared::entity::{Entity, EntityId, Zone};
use sim_shared::message::ToClient;
use sim_shared::millis;
use sim_shared::request::{Answer, Refusal};
use sim_shared::systems::mechanisms::{
    CONTROL_RANGE, Control, LAVA_BURN, Layout, Mechanisms, PASSABLE, lava,
};

use crate::combat::{Blow, wound};
use crate::session::Session;
use crate::world::{World, require};
use crate::{Connection, Effect, Server};

/// In ticks.
const REMIND_EVERY: u64 = 60;

#[derive(Clone, Default)]
pub(crate) struct Dungeons(BTreeMap<Zone, Dungeon>);

#[derive(Clone)]
struct Dungeon {
    layout: &'static Layout,
    state: Mechanisms,
    /// Who holds each lever down, by its index.
    holders: BTreeMap<u8, EntityId>,
    /// What each visitor was last told.
    told: BTreeMap<EntityId, Mechanisms>,
}

impl Dungeons {
    pub(crate) fn operate(
        &mut self,
        world: &World,
        player: EntityId,
        control: Control,
        index: u8,
    ) -> Answer {
        let player = &world[player];
        let dungeon = self.0.get_mut(&player.status.zone).ok_or(Refusal::BadTarget)?;
        let (layout, state, now_ms) = (dungeon.layout, &mut dungeon.state, millis(world.now));
        let at = layout.places(control).get(usize::from(index)).ok_or(Refusal::BadTarget)?;
        require(is_by(player, *at), Refusal::TooFar)?;
        let has_rung_all = |state: &Mechanisms| usize::from(state.rung) == layout.bells.len();
        match control {
            Control::Lever => {
                dungeon.holders.insert(index, player.id);
                state.levers |= 1 << index;
            }
            Control::Bell if has_rung_all(state) => {}
            Control::Bell if index == state.rung => state.rung += 1,
            Control::Bell => state.rung = u8::from(index == 0),
            _ => (state.quarter, state.turned_ms) = ((state.quarter + 1) % 4, Some(now_ms)),
        }
        let is_aligned = layout.mirror.as_ref().is_none_or(|it| it.aligned == state.quarter);
        if dungeon.holders.len() == layout.levers.len() && has_rung_all(state) && is_aligned {
            state.opened_ms.get_or_insert(now_ms);
        }
        Ok(())
    }

    pub(super) fn tick(&mut self, world: &mut World, busy: &BTreeSet<Zone>) {
        self.0.retain(|zone, _| busy.contains(zone));
        world.open_gates.clear();
        for &zone in busy {
            let Some(layout) = &zone.map.plan().mechanisms else { continue };
            let dungeon = self.0.entry(zone).or_insert_with(|| {
                let (holders, told) = Default::default();
                Dungeon { layout, state: Mechanisms::new(zone), holders, told }
            });
            dungeon.release(|index, holder| {
                let holder = &world[holder];
                let is_here = holder.status.zone == zone && !holder.status.dead;
                !(is_here && is_by(holder, layout.levers[usize::from(index)]))
            });
            world.open_gates.extend((dungeon.state.gate(world.now) >= PASSABLE).then_some(zone));
        }
    }

    /// High lava burns whoever stands in it.
    pub(super) fn beat(&self, world: &mut World) {
        for (zone, dungeon) in &self.0 {
            let Some(pool) = dungeon.layout.lava.filter(|_| lava(world.now) > 0.5) else {
                continue;
            };
            let is_in_it =
                |it: &&Entity| it.status.zone == *zone && !it.status.dead && pool.contains(it.at());
            for player in Vec::from_iter(world.players().filter(is_in_it).map(|it| it.id)) {
                wound(world, player, Blow { from: pool.at, damage: LAVA_BURN, shove: 0.0 }, 0);
            }
        }
    }

    pub(super) fn send(&mut self, world: &mut World, sessions: &BTreeMap<Connection, Session>) {
        for (zone, Dungeon { state, told, .. }) in &mut self.0 {
            for (to, Session { player, .. }) in sessions {
                if world.get(*player).is_none_or(|it| it.status.zone != *zone) {
                    told.remove(player);
                    continue;
                }
                let (tick, is_reminder) =
                    (world.tick, told.insert(*player, *state) == Some(*state));
                if !is_reminder || tick.is_multiple_of(REMIND_EVERY) {
                    let message = ToClient::Mechanisms { tick, state: *state, is_reminder };
                    world.effects.push(Effect::Send(*to, message));
                }
            }
        }
    }

    pub(super) fn forget(&mut self, player: EntityId) {
        for dungeon in self.0.values_mut() {
            dungeon.told.remove(&player);
            dungeon.release(|_, holder| holder == player);
        }
    }
}

impl Dungeon {
    fn release(&mut self, has_let_go: impl Fn(u8, EntityId) -> bool) {
        for (index, _) in self.holders.extract_if(.., |index, holder| has_let_go(*index, *holder)) {
            self.state.levers &= !(1 << index);
        }
    }
}

fn is_by(player: &Entity, control: Vec2) -> bool {
    player.at().distance(control) <= CONTROL_RANGE
}

impl Server {
    /// The truth about the mechanisms of each dungeon that has a visitor, in order of zone.
    pub fn mechanisms(&self) -> impl Iterator<Item = &Mechanisms> {
        self.systems.dungeons.0.values().map(|dungeon| &dungeon.state)
    }
}
