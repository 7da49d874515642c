//! Blows, death and return, and what a character gains from them.

use std::time::Duration;

use glam::Vec2;
use sim_shared::content::{Attribute, MapId, Species};
use sim_shared::entity::{Entity, EntityId, Kind, Zone};
use sim_shared::message::Happening;
use sim_shared::movement::BODY_RADIUS;
use sim_shared::request::{Answer, HEAVY_MANA, MELEE_RANGE, Refusal};

use crate::monsters::Monsters;
use crate::world::{World, require};
use crate::{Connection, Server};

const HEAVY_KNOCKBACK: f32 = 1.5;

/// Party members this close to a kill share in its experience.
const SHARE_RANGE: f32 = 50.0;

/// Regeneration has a beat of its own, apart from the frames.
const GAMEPLAY_TICK_MS: u128 = 600;

impl Server {
    pub(crate) fn attack(
        &mut self,
        from: Connection,
        player: EntityId,
        target: EntityId,
        heavy: bool,
    ) -> Answer {
        let session = self.sessions.get_mut(&from).expect("the request was vetted");
        let world = &mut self.world;
        let monster = world.get(target).filter(|it| !it.status.dead).ok_or(Refusal::BadTarget)?;
        let Kind::Monster(species) = monster.kind else { return Err(Refusal::BadTarget) };
        can_strike(world, &world[player], monster, MELEE_RANGE)?;
        let mana = if heavy { HEAVY_MANA } else { 0 };
        require(world[player].status.mana >= mana, Refusal::NoMana)?;
        require(session.swings.take(world.now, 1.0), Refusal::TooSoon)?;

        world[player].status.mana -= mana;
        let damage = world.private(player).sheet.damage();
        let (damage, shove) = if heavy { (damage * 2, HEAVY_KNOCKBACK) } else { (damage, 0.0) };
        strike(world, player, target, damage, shove);
        if world[target].status.dead {
            self.reward(player, target, species);
        } else {
            self.monsters.provoke(target, player);
        }
        Ok(())
    }

    fn reward(&mut self, killer: EntityId, monster: EntityId, species: Species) {
        let world = &mut self.world;
        let sheet = &mut world.private_mut(killer).sheet;
        sheet.kills = sheet.kills.saturating_add(1);
        for member in self.parties.company(killer) {
            if world[member].is_within(SHARE_RANGE, &world[monster]) {
                let sheet = &mut world.private_mut(member).sheet;
                sheet.xp = sheet.xp.saturating_add(species.stats().xp);
                show_sheet(&mut world[member]);
            }
        }
        self.loot.drop_from(world, monster, species, killer);
    }
}

/// The same test for players and for monsters.
pub(crate) fn can_strike(world: &World, attacker: &Entity, target: &Entity, reach: f32) -> Answer {
    require(attacker.is_within(reach, target), Refusal::TooFar)?;
    require(world.map(attacker.status.zone).is_clear(attacker.at(), target.at()), Refusal::Blocked)
}

/// Lands a blow that knocks its target back by `shove` metres, or pulls it if that is negative.
pub(crate) fn strike(world: &mut World, by: EntityId, target: EntityId, damage: u32, shove: f32) {
    world[by].status.swings += 1;
    world.tell(by, Happening::Swing);
    world.tell(target, Happening::Hit(damage));
    let status = &mut world[target].status;
    status.hp = status.hp.saturating_sub(damage);
    status.dead = status.hp == 0;

    let (zone, dead, at) = (status.zone, status.dead, world[target].at());
    if dead {
        world.tell(target, Happening::Death);
        // An owner has walked on by the time it hears.
        world.place(target, zone, at);
    } else if shove != 0.0 {
        let (away, apart) = (at - world[by].at()).normalize_and_length();
        let to = at + away * shove.max((1.0 - apart).min(0.0));
        world.place(target, zone, world.map(zone).sweep(at, to, BODY_RADIUS));
    }
}

/// Brings what everyone sees of a player in line with their sheet.
pub(crate) fn show_sheet(player: &mut Entity) {
    let sheet = &player.private.as_ref().expect("the entity is a player").sheet;
    player.status.level = sheet.level();
    player.status.title = Some(sheet.title());
    player.status.weapon = sheet.weapon.map(|item| item.kind);
}

/// Where a player appears in town: one of nine spots, so that they seldom overlap.
pub(crate) fn town_spot(player: EntityId) -> Vec2 {
    let spot = Vec2::new((player.0 % 3) as f32, (player.0 / 3 % 3) as f32);
    MapId::START.plan().safe.at + (spot - 1.0) * 1.5
}

pub(crate) fn respawn(world: &mut World, player: EntityId) -> Answer {
    require(world[player].status.dead, Refusal::NotDead)?;
    require(world.has(MapId::START), Refusal::NotReady)?;
    world[player].status.dead = false;
    restore(world, player, u32::MAX, u32::MAX);
    world.place(player, Zone::open(MapId::START), town_spot(player));
    Ok(())
}

pub(crate) fn spend_point(world: &mut World, player: EntityId, attribute: Attribute) -> Answer {
    let sheet = &mut world.private_mut(player).sheet;
    require(sheet.points() > 0, Refusal::NoPoints)?;
    sheet.spent.push(attribute);
    Ok(())
}

/// Gives back health and mana, up to what the sheet allows.
pub(crate) fn restore(world: &mut World, player: EntityId, hp: u32, mana: u32) {
    let sheet = &world.private(player).sheet;
    let (max_hp, max_mana) = (sheet.max_hp(), sheet.max_mana());
    let status = &mut world[player].status;
    status.hp = status.hp.saturating_add(hp).min(max_hp);
    status.mana = status.mana.saturating_add(mana).min(max_mana);
}

/// Mana always comes back, and health while no monster is after the player.
pub(crate) fn regenerate(world: &mut World, monsters: &Monsters, last_frame: Duration) {
    if last_frame.as_millis() / GAMEPLAY_TICK_MS == world.now.as_millis() / GAMEPLAY_TICK_MS {
        return;
    }
    for player in world.player_ids() {
        if !world[player].status.dead {
            restore(world, player, if monsters.are_after(player) { 0 } else { 3 }, 1);
        }
    }
}
