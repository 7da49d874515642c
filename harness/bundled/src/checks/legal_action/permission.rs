//! Whether the rules allowed a request, in the world as it was before it.

use std::collections::BTreeSet;

use glam::Vec2;
use sim_shared::content::MapId;
use sim_shared::entity::{Entity, EntityId, Kind, Private};
use sim_shared::request::{
    HEAVY_MANA, MAX_OFFER, MAX_PARTY, MELEE_RANGE, PORTAL_RANGE, Request, TRADE_RANGE,
};
use sim_shared::sheet::{Item, ItemId};

use super::steps::is_straight_way;
use crate::checks::rules::{ROUNDING, apart};
use crate::checks::scene::{Asked, Scene};
use crate::checks::systems::Rules;

/// Nothing, or the field that forbids it and the rule that was broken.
pub(in crate::checks) type Permission<T = ()> = Result<T, (&'static str, &'static str)>;

/// A request from a player who is free to act, with that player as they were.
#[derive(Clone, Copy)]
pub(in crate::checks) struct Plea<'a> {
    pub(in crate::checks) scene: &'a Scene<'a>,
    pub(in crate::checks) player: &'a Entity,
    pub(in crate::checks) own: &'a Private,
    pub(in crate::checks) request: &'a Request,
}

impl<'a> Plea<'a> {
    pub(in crate::checks) fn held(self, id: ItemId) -> Permission<Item> {
        self.own.sheet.find(id).ok_or(("bag", "a player used an item that is not theirs"))
    }

    pub(in crate::checks) fn other(self, id: EntityId) -> Permission<(&'a Entity, &'a Private)> {
        other(self.scene, self.player.id, id)
    }

    pub(in crate::checks) fn reaches(self, target: &Entity, metres: f32) -> Permission {
        within(metres, self.player, target)
    }

    pub(in crate::checks) fn is_near(self, map: MapId, at: Vec2, metres: f32) -> Permission {
        let is_near = self.player.at().distance(at) <= metres + ROUNDING;
        need(is_near && self.player.status.zone.map == map, "x", "a player acted from out of range")
    }
}

pub(super) fn of(
    scene: &Scene,
    systems: &[Box<dyn Rules>],
    Asked { sender, actor, request, .. }: Asked,
) -> Permission {
    let (player, own) =
        in_control(scene, sender).ok_or(("bound", "a player acted before ready"))?;
    need(actor == sender, "actor", "a player acted through an entity that is not theirs")?;
    need(own.travelling.is_none(), "travelling", "a traveller acted")?;
    if *request == Request::Respawn {
        return need(player.status.dead, "dead", "a living player respawned");
    }
    need(
        !player.status.dead || matches!(request, Request::Say { .. }),
        "dead",
        "a dead player acted",
    )?;
    let plea = Plea { scene, player, own, request };
    let held = |id| plea.held(id);
    match request {
        Request::Respawn => Ok(()),
        Request::Attack { target, heavy } => attack(plea, *target, *heavy),
        Request::SpendPoint { .. } => {
            need(own.sheet.points() > 0, "spent", "a player spent a point that they did not have")
        }
        Request::UseItem { item } => {
            let stats = held(*item)?.kind.stats();
            need(stats.heals.or(stats.damage).is_some(), "bag", "a useless item was used")
        }
        Request::Unequip => {
            let can = own.sheet.weapon.is_some() && own.sheet.bag_free() > 0;
            need(can, "wielded", "a weapon was put away without a weapon or a slot")
        }
        Request::Discard { item } => held(*item).map(drop),
        Request::Invite { player: guest } => join((player, own), other(scene, sender, *guest)?.1),
        Request::AcceptParty => {
            let leader = own.invited_by.ok_or(("invited_by", "a player joined uninvited"))?;
            join(other(scene, sender, leader)?, own)
        }
        Request::LeaveParty => need(!own.party.is_empty(), "party", "a player left no party"),
        Request::TradeOffer { items, .. } => {
            items.iter().try_for_each(|item| held(*item).map(drop))?;
            let is_a_set = BTreeSet::from_iter(items).len() == items.len();
            need(is_a_set && items.len() <= MAX_OFFER, "trade", "an offer is too long or repeats")?;
            trade(scene, player, own, request)
        }
        Request::TradeOpen { .. } | Request::TradeLock | Request::TradeAccept { .. } => {
            trade(scene, player, own, request)
        }
        Request::TradeCancel => Ok(()),
        Request::Travel { portal } => {
            let portal = scene.before(*portal).filter(|it| matches!(it.kind, Kind::Portal(_)));
            let portal = portal.ok_or(("travelling", "a player travelled without a portal"))?;
            within(PORTAL_RANGE, player, portal)
        }
        _ => {
            let verdict = systems.iter().map(|it| it.permit(plea)).find(|it| *it != Ok(false));
            verdict.unwrap_or(Err(("request", "no rule allows a request"))).map(drop)
        }
    }
}

fn attack(Plea { scene, player, own, .. }: Plea, target: EntityId, heavy: bool) -> Permission {
    let is_game = |it: &&Entity| {
        let is_opponent = own.duel.with == Some(it.id);
        !it.status.dead && (is_opponent || matches!(it.kind, Kind::Monster(_) | Kind::Dummy))
    };
    let target = scene.before(target).filter(is_game);
    let target = target.ok_or(("target", "a blow struck what is no foe"))?;
    within(MELEE_RANGE, player, target)?;
    let is_clear = is_straight_way(scene.map(player), player.at(), target.at());
    need(is_clear, "x", "a blow went through an obstacle")?;
    need(!heavy || player.status.mana >= HEAVY_MANA, "mana", "a heavy blow was not paid for")
}

fn join((leader, led): (&Entity, &Private), guest: &Private) -> Permission {
    need(guest.party.is_empty(), "party", "a member of one party was let into another")?;
    let leads = led.party.first().is_none_or(|first| leader.name() == Some(first));
    need(leads, "party", "someone other than the leader invited")?;
    need(led.party.len() < MAX_PARTY, "party", "a full party took another")
}

fn trade(scene: &Scene, player: &Entity, own: &Private, request: &Request) -> Permission {
    let open = own.trade.as_ref();
    if let Request::TradeOpen { with } = *request {
        let (partner, theirs) = other(scene, player.id, with)?;
        if open.is_some_and(|trade| trade.with == with) {
            return Ok(());
        }
        need(open.or(theirs.trade.as_ref()).is_none(), "trade", "a player got into two trades")?;
        return can_trade(player, partner);
    }
    let open = open.ok_or(("trade", "a player traded with no trade open"))?;
    let Request::TradeAccept { terms } = *request else { return Ok(()) };
    need(open.mine.locked && open.theirs.locked, "trade", "an unlocked trade was accepted")?;
    need(terms == open.terms, "trade", "a player accepted other terms than those on the table")?;
    if open.theirs.accepted {
        can_trade(player, other(scene, player.id, open.with)?.0)?;
    }
    Ok(())
}

fn can_trade(player: &Entity, partner: &Entity) -> Permission {
    need(!partner.status.dead, "dead", "a player traded with the dead")?;
    within(TRADE_RANGE, player, partner)
}

fn in_control<'a>(scene: &Scene<'a>, id: EntityId) -> Option<(&'a Entity, &'a Private)> {
    let player = scene.before(id)?;
    player.private.as_deref().filter(|own| own.bound).map(|own| (player, own))
}

fn other<'a>(
    scene: &Scene<'a>,
    me: EntityId,
    id: EntityId,
) -> Permission<(&'a Entity, &'a Private)> {
    let found = in_control(scene, id).filter(|_| id != me);
    found.ok_or(("target", "a request named what is no other ready player"))
}

fn within(metres: f32, player: &Entity, target: &Entity) -> Permission {
    need(apart(player, target) <= metres + ROUNDING, "x", "a player acted from out of range")
}

pub(in crate::checks) fn need(
    holds: bool,
    field: &'static str,
    broken: &'static str,
) -> Permission {
    if holds { Ok(()) } else { Err((field, broken)) }
}
