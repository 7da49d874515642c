//! Blows, death and return, and what a character gains from them.

use glam::Vec2;
use sim_shared::Bucket;
use sim_shared::content::{Attribute, MapId, Species};
use sim_shared::entity::{Entity, EntityId, Kind, Zone};
use sim_shared::message::EventKind;
use sim_shared::movement::BODY_RADIUS;
use sim_shared::request::{Answer, HEAVY_MANA, MELEE_RANGE, Refusal, SWING_S};
use sim_shared::systems::tags::Tag;

use crate::limits::Limit;
use crate::monsters::Monsters;
use crate::systems::{quests, tags};
use crate::world::{World, require};
use crate::{Connection, Server};

/// Blows may arrive in a bunch, but never faster on average than they can be struck.
pub(crate) const SWINGS: Bucket = Bucket::new(1.0 / SWING_S, 3.0);

const HEAVY_KNOCKBACK: f32 = 1.5;

/// Party members this close to a kill share in it.
const SHARE_RANGE: f32 = 50.0;

#[derive(Clone, Copy)]
pub(crate) struct Blow {
    pub(crate) from: Vec2,
    pub(crate) damage: u32,
    /// How far it knocks its target back, or pulls it if negative, in metres.
    pub(crate) shove: f32,
}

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
        let is_opponent = world.private(player).duel.with == Some(target);
        let foe = world.get(target).filter(|it| is_foe(it) || (is_opponent && !it.status.dead));
        can_strike(world, &world[player], foe.ok_or(Refusal::BadTarget)?, MELEE_RANGE)?;
        let mana = if heavy { HEAVY_MANA } else { 0 };
        require(world[player].status.mana >= mana, Refusal::NoMana)?;
        require(session.limits[Limit::Swings].take(world.now, 1.0), Refusal::TooSoon)?;

        world[player].status.mana -= mana;
        swing(world, player);
        let (from, damage) = (world[player].at(), world.private(player).sheet.damage());
        let (damage, shove) = if heavy { (damage * 2, HEAVY_KNOCKBACK) } else { (damage, 0.0) };
        let damage = self.systems.combo.chain(world, &self.settings, player, damage);
        self.hurt(player, target, Blow { from, damage, shove });
        Ok(())
    }

    /// Lands a blow that is to a player's credit: their own, an ability's or an ally's.
    pub(crate) fn hurt(&mut self, player: EntityId, target: EntityId, blow: Blow) {
        let world = &mut self.world;
        match world[target].kind {
            Kind::Monster(species) => {
                wound(world, target, blow, 0);
                if world[target].status.dead {
                    self.reward(player, target, species);
                } else {
                    self.monsters.provoke(target, player);
                }
            }
            Kind::Dummy => {
                wound(world, target, Blow { shove: 0.0, ..blow }, 1);
                tags::give(world, target, Tag::Dented);
            }
            _ => {
                wound(world, target, blow, 1);
                if world[target].status.hp == 1 {
                    self.systems.duels.win(world, player);
                }
            }
        }
    }

    fn reward(&mut self, killer: EntityId, monster: EntityId, species: Species) {
        let world = &mut self.world;
        let sheet = world.sheet_mut(killer);
        sheet.kills = sheet.kills.saturating_add(1);
        for member in self.parties.members(killer) {
            if world[member].is_within(SHARE_RANGE, &world[monster]) {
                quests::count_kill(world.sheet_mut(member), species);
                gain_xp(world, member, species.stats().xp);
            }
        }
        self.loot.drop_from(world, monster, species, killer);
    }
}

/// Whether anyone may strike it.
pub(crate) fn is_foe(entity: &Entity) -> bool {
    entity.is_living_monster() || entity.kind == Kind::Dummy
}

pub(crate) fn gain_xp(world: &mut World, player: EntityId, xp: u32) {
    let sheet = world.sheet_mut(player);
    sheet.xp = sheet.xp.saturating_add(xp);
    show_sheet(&mut world[player]);
}

/// The same test for players and for monsters.
pub(crate) fn can_strike(world: &World, attacker: &Entity, target: &Entity, reach: f32) -> Answer {
    require(attacker.is_within(reach, target), Refusal::TooFar)?;
    require(world.map(attacker.status.zone).is_clear(attacker.at(), target.at()), Refusal::Blocked)
}

pub(crate) fn swing(world: &mut World, by: EntityId) {
    world[by].status.swings += 1;
    world.tell(by, EventKind::Swing);
}

/// Takes health off a living actor, down to `least_hp`, and moves it as far as obstacles allow.
pub(crate) fn wound(world: &mut World, target: EntityId, blow: Blow, least_hp: u32) {
    let Blow { from, damage, shove } = blow;
    let damage = damage.saturating_sub(world[target].status.armour).max(1);
    world.tell(target, EventKind::Hit(damage));
    let status = &mut world[target].status;
    status.hp = status.hp.saturating_sub(damage).max(least_hp);
    status.dead = status.hp == 0;

    let (zone, dead, at) = (status.zone, status.dead, world[target].at());
    if dead {
        world.tell(target, EventKind::Death);
        // An owner has walked on by the time it hears.
        world.place(target, zone, at);
    } else if shove != 0.0 {
        let (away, apart) = (at - from).normalize_and_length();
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

/// On each beat mana comes back, and health unless the player is in a fight.
pub(crate) fn regenerate(world: &mut World, monsters: &Monsters) {
    for player in world.player_ids() {
        let is_fighting = monsters.are_after(player) || world.private(player).duel.with.is_some();
        if !world[player].status.dead {
            restore(world, player, if is_fighting { 0 } else { 3 }, 1);
        }
    }
}
