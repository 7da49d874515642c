//! The `valid-state` check: whatever led to it, is this a world that the rules allow?

use sim_server::{Effect, Input};
use sim_shared::entity::{Entity, Kind, Private};
use sim_shared::map::Map;
use sim_shared::request::{MAX_PARTY, TRADE_RANGE};
use sim_shared::sheet::{MAX_BAG_SLOTS, MAX_GOLD, Sheet, is_valid_name};
use sim_shared::systems::bank::BANK_SLOTS;
use sim_shared::systems::town::DUMMY_HP;

use super::findings::Findings;
use super::rules::{ROUNDING, apart};
use super::scene::{Cause, Change, Scene};

pub(super) fn judge(scene: &Scene, findings: &mut Findings) {
    findings.count(scene.changes.len());
    let mut ties_changed = matches!(scene.input, Input::Parted(..))
        || scene.effects.iter().any(|effect| matches!(effect, Effect::Dismiss(..)));
    for change in scene.changes {
        let (before, entity) = match *change {
            Change::Came(entity) => (None, entity),
            Change::Stayed(before, entity) => (Some(before), entity),
            Change::Went(entity) => {
                ties_changed |= entity.private.is_some();
                continue;
            }
        };
        place(scene, entity, findings);
        if let (None, Kind::Monster(species)) = (before, &entity.kind) {
            let cause = "an entity is not made as its content says";
            findings.same(entity, "hp", cause, (entity.status.hp, species.stats().hp));
        }
        let private_changed = before.is_none_or(|before| before.private != entity.private);
        ties_changed |= private_changed && entity.private.is_some();
        if private_changed || before.is_some_and(|before| before.status != entity.status) {
            body(entity, findings);
        }
    }
    if ties_changed {
        let players: Vec<_> = scene.players().collect();
        players.iter().for_each(|player| ties(scene, player, &players, findings));
    }
    // A frame ends the trades that have become impossible since the last.
    if matches!(scene.cause, Cause::Frame) {
        let seated = scene.past.seats.values().filter_map(|seat| scene.after(seat.player));
        seated.for_each(|player| trade_is_possible(scene, player, findings));
    }
}

fn place(scene: &Scene, entity: &Entity, findings: &mut Findings) {
    let (pos, zone, map) = (entity.pose.pos, entity.status.zone, scene.map(entity));
    if !pos.is_finite() {
        let field = ["x", "y", "z"]
            [if pos.x.is_finite() { 1 + usize::from(!pos.z.is_finite()) } else { 0 }];
        return findings.breach(
            entity,
            field,
            "a position is not finite",
            format_args!("it is {pos}"),
        );
    }
    let cell = Map::cell(entity.at());
    if !map.is_open(cell) {
        let detail = format_args!("{:.2} in {} is {}", entity.at(), zone.map, map.ground(cell));
        findings.breach(entity, "x", "an entity is not on walkable ground", detail);
    }
    let ground = map.height(entity.at());
    if (pos.y - ground).abs() > ROUNDING {
        let detail = format_args!("`y` is {:.2}, and the ground is at {ground:.2}", pos.y);
        findings.breach(entity, "y", "an entity is not at the height of its ground", detail);
    }
    if zone.map.plan().instanced != (zone.instance != 0) {
        let detail = format_args!("it is in copy {} of {}", zone.instance, zone.map);
        findings.breach(entity, "instance", "an entity is in a zone that cannot exist", detail);
    }
}

fn body(entity: &Entity, findings: &mut Findings) {
    const IMPOSSIBLE: &str = "an actor's state is impossible";
    let status = entity.status;
    let armour = status.tags.iter().map(|(tag, _)| tag.armour()).sum();
    findings.same(entity, "armour", IMPOSSIBLE, (status.armour, armour));
    let most_hp = match (&entity.kind, entity.private.as_deref()) {
        (Kind::Monster(species), None) => species.stats().hp,
        (Kind::Dummy, None) => DUMMY_HP,
        (Kind::Player(_), Some(Private { sheet, .. })) => {
            character(entity, sheet, findings);
            sheet.max_hp()
        }
        (Kind::Player(_), None) | (_, Some(_)) => {
            return findings.breach(
                entity,
                "kind",
                IMPOSSIBLE,
                "players have sheets, and only they",
            );
        }
        _ => return,
    };
    findings.at_most(entity, "hp", IMPOSSIBLE, (status.hp, most_hp));
    findings.same(entity, "dead", IMPOSSIBLE, (status.dead, status.hp == 0));
}

fn character(player: &Entity, sheet: &Sheet, findings: &mut Findings) {
    const IMPOSSIBLE: &str = "a sheet is impossible";
    const MISSHOWN: &str = "a player is not shown as their sheet says";
    let status = player.status;
    if !player.name().is_some_and(is_valid_name) {
        findings.breach(player, "name", IMPOSSIBLE, "the name is not allowed");
    }
    findings.at_most(player, "gold", IMPOSSIBLE, (sheet.gold, MAX_GOLD));
    findings.at_most(player, "bag", IMPOSSIBLE, (sheet.bag.len(), sheet.bag_slots));
    findings.at_most(player, "bank", IMPOSSIBLE, (sheet.bank.gold, MAX_GOLD));
    findings.at_most(player, "bank", IMPOSSIBLE, (sheet.bank.items.len(), BANK_SLOTS));
    findings.at_most(player, "bag_slots", IMPOSSIBLE, (sheet.bag_slots, MAX_BAG_SLOTS));
    findings.at_most(player, "spent", IMPOSSIBLE, (sheet.spent.len(), sheet.level() as usize - 1));
    findings.at_most(player, "mana", IMPOSSIBLE, (status.mana, sheet.max_mana()));
    let wielded = sheet.weapon.map(|item| item.kind);
    if let Some(kind) = wielded.filter(|kind| kind.stats().damage.is_none()) {
        findings.breach(player, "wielded", IMPOSSIBLE, format_args!("a {kind} is no weapon"));
    }
    findings.same(player, "level", MISSHOWN, (status.level, sheet.level()));
    findings.same(player, "title", MISSHOWN, (status.title, Some(sheet.title())));
    findings.same(player, "weapon", MISSHOWN, (status.weapon, wielded));
}

/// What a player refers to is there, and refers back.
fn ties(scene: &Scene, player: &Entity, players: &[&Entity], findings: &mut Findings) {
    const DANGLING: &str = "a reference is not live";
    let Some(own) = player.private.as_deref() else { return };
    let other = |id| players.iter().find(|it| it.id == id && id != player.id)?.private.as_deref();
    let partner = own.trade.as_ref().map(|trade| trade.with);
    for (field, id) in
        [("invited_by", own.invited_by), ("trade_asked_by", own.trade_asked_by), ("trade", partner)]
    {
        if let Some(id) = id.filter(|id| other(*id).is_none()) {
            findings.breach(player, field, DANGLING, format_args!("{id} is no other player"));
        }
    }
    if let Some((trade, theirs)) = own.trade.as_ref().zip(partner.and_then(other)) {
        let seen = theirs.trade.as_ref().map(|it| (it.with, it.terms, &it.theirs, &it.mine));
        let wanted = Some((player.id, trade.terms, &trade.mine, &trade.theirs));
        findings.same(player, "trade", "the two sides see different trades", (seen, wanted));
    }
    party(player, own, players, findings);
    let mut seats = scene.past.seats.iter();
    if !seats.any(|(connection, seat)| seat.player == player.id && !scene.ends(*connection)) {
        findings.breach(player, "kind", DANGLING, "the player has no connection");
    }
    if let Some(twin) = players.iter().find(|it| it.id < player.id && it.kind == player.kind) {
        let detail = format_args!("it is also {}", twin.id);
        findings.breach(player, "name", "a character is in the world twice", detail);
    }
}

fn party(player: &Entity, own: &Private, players: &[&Entity], findings: &mut Findings) {
    let shares_it = |it: &&&Entity| it.private.as_ref().is_some_and(|it| it.party == own.party);
    let is_listed = |it: &Entity| own.party.iter().any(|name| it.name() == Some(name));
    let members = || players.iter().filter(shares_it).filter(|it| is_listed(it)).count();
    let size = own.party.len();
    if size > 0 && !((2..=MAX_PARTY).contains(&size) && is_listed(player) && members() == size) {
        let detail = format_args!("it lists {:?}, of whom {} agree", own.party, members());
        findings.breach(player, "party", "a party is impossible", detail);
    }
}

fn trade_is_possible(scene: &Scene, player: &Entity, findings: &mut Findings) {
    let trade = player.private.as_ref().and_then(|own| own.trade.as_ref());
    let Some(partner) = trade.and_then(|trade| scene.after(trade.with)) else { return };
    let (metres, dead) = (apart(player, partner), player.status.dead);
    if dead || metres > TRADE_RANGE + ROUNDING {
        let detail = format_args!("{} is {metres:.1} m away, and `dead` is {dead}", partner.id);
        findings.breach(player, "trade", "an impossible trade stays open", detail);
    }
}
