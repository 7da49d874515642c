//! What a granted request does to the actors that it concerns, and that it does nothing else.

use glam::Vec2;
use sim_shared::content::{Attribute, MapId};
use sim_shared::entity::{Entity, EntityId, Kind, Status, Zone};
use sim_shared::request::{HEAVY_MANA, Request};
use sim_shared::sheet::{Item, Sheet};

use super::steps::is_straight_way;
use crate::checks::docket::Docket;
use crate::checks::rules::{FOOTING, HEAVY_KNOCKBACK, ROUNDING, SHARE_RANGE, apart, sheet};
use crate::checks::scene::{Asked, Scene};

/// What an actor should be. It begins as what it was, and each cause adds its part.
pub(super) struct Vitals<'a> {
    pub(super) status: Status,
    pub(super) at: Vec2,
    pub(super) travelling: Option<MapId>,
    xp: u32,
    kills: u32,
    bag_slots: usize,
    wielded: Option<Item>,
    /// The points that were spent before, and one more.
    spent: (&'a [Attribute], Option<Attribute>),
}

impl<'a> Vitals<'a> {
    pub(super) fn of(entity: &'a Entity) -> Self {
        let sheet = sheet(entity);
        Self {
            status: entity.status,
            at: entity.at(),
            travelling: entity.private.as_ref().and_then(|own| own.travelling),
            xp: sheet.map_or(0, |it| it.xp),
            kills: sheet.map_or(0, |it| it.kills),
            bag_slots: sheet.map_or(0, |it| it.bag_slots),
            wielded: sheet.and_then(|it| it.weapon),
            spent: (sheet.map_or(&[], |it| &it.spent), None),
        }
    }

    /// Finds each way in which `entity` is not this.
    pub(super) fn judge(&self, entity: &Entity, cause: &'static str, docket: &mut Docket) {
        let now = Vitals::of(entity);
        docket.same(entity, "map", cause, (now.status.zone, self.status.zone));
        docket.same(entity, "hp", cause, (now.status.hp, self.status.hp));
        docket.same(entity, "mana", cause, (now.status.mana, self.status.mana));
        docket.same(entity, "swings", cause, (now.status.swings, self.status.swings));
        // A position that is not finite equals no other, and is `valid-state`'s matter.
        if now.at.is_finite() {
            docket.same(entity, "x", cause, (now.at.to_array(), self.at.to_array()));
        }
        docket.same(entity, "travelling", cause, (now.travelling, self.travelling));
        docket.same(entity, "xp", cause, (now.xp, self.xp));
        docket.same(entity, "kills", cause, (now.kills, self.kills));
        docket.same(entity, "bag_slots", cause, (now.bag_slots, self.bag_slots));
        docket.same(entity, "wielded", cause, (now.wielded, self.wielded));
        let spent = || self.spent.0.iter().chain(&self.spent.1);
        if !spent().eq(now.spent.0) {
            docket.same(entity, "spent", cause, (Vec::from_iter(now.spent.0), spent().collect()));
        }
    }

    /// The part of a request that falls on the player who made it.
    fn ask(&mut self, scene: &Scene, request: &Request, sheet: &Sheet, after: &Entity) {
        match *request {
            Request::Attack { heavy, .. } => {
                self.status.swings = self.status.swings.wrapping_add(1);
                self.status.mana -= if heavy { HEAVY_MANA } else { 0 };
            }
            Request::Respawn => {
                (self.status.hp, self.status.mana) = (sheet.max_hp(), sheet.max_mana());
                self.status.zone = Zone::open(MapId::START);
                let town = MapId::START.plan().safe;
                self.at = if town.contains(after.at()) { after.at() } else { town.at };
            }
            Request::SpendPoint { attribute } => self.spent.1 = Some(attribute),
            Request::UseItem { item } => match sheet.find(item).map(|it| it.kind.stats().heals) {
                Some(Some(hp)) => self.status.hp = (self.status.hp + hp).min(sheet.max_hp()),
                _ => self.wielded = sheet.find(item),
            },
            Request::Unequip => self.wielded = None,
            Request::Travel { portal } => {
                if let Some(Kind::Portal(to)) = scene.before(portal).map(|it| &it.kind) {
                    self.travelling = Some(*to);
                }
            }
            _ => {}
        }
    }
}

/// Judges the outcome of a request that the rules allowed.
pub(super) fn judge(scene: &Scene, asked: Asked, docket: &mut Docket) {
    let Some(actor) = scene.before(asked.actor) else { return };
    let Some(sheet) = sheet(actor) else { return };
    for (before, after) in scene.stayed() {
        let mut wanted = Vitals::of(before);
        if before.id == actor.id {
            wanted.ask(scene, asked.request, sheet, after);
        }
        match *asked.request {
            Request::Attack { target, heavy } if target == before.id => {
                let damage = sheet.damage() * if heavy { 2 } else { 1 };
                wanted.status.hp = before.status.hp.saturating_sub(damage);
                let most = FOOTING + if heavy { HEAVY_KNOCKBACK } else { 0.0 };
                let (from, to) = (before.at(), after.at());
                if from.distance(to) <= most && is_straight_way(scene.map(after), from, to) {
                    wanted.at = to;
                }
            }
            Request::Attack { target, .. } => reward(scene, actor, target, after, &mut wanted),
            _ => {}
        }
        wanted.judge(after, "a request did not do what the rules say", docket);
    }
}

/// What a blow at `target` earns a player.
fn reward(scene: &Scene, killer: &Entity, target: EntityId, player: &Entity, wanted: &mut Vitals) {
    let Some(monster) = scene.after(target).filter(|it| it.status.dead) else { return };
    let (Kind::Monster(species), Some(name)) = (&monster.kind, player.name()) else { return };
    let is_killer = player.id == killer.id;
    wanted.kills = wanted.kills.saturating_add(is_killer.into());
    let mut party = killer.private.iter().flat_map(|own| &own.party);
    let is_near = apart(player, monster) <= SHARE_RANGE + ROUNDING;
    if is_near && (is_killer || party.any(|member| member == name)) {
        wanted.xp = wanted.xp.saturating_add(species.stats().xp);
    }
}
