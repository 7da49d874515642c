//! What a granted request does to the actors that it concerns, and that it does nothing else.

use sim_shared::content::MapId;
use sim_shared::entity::{Entity, Kind, Zone};
use sim_shared::request::{FINISHER, HEAVY_MANA, Request};
use sim_shared::sheet::Sheet;
use sim_shared::systems::tags::Tag;

use crate::checks::findings::Findings;
use crate::checks::rules::{HEAVY_KNOCKBACK, sheet};
use crate::checks::scene::{Asked, Scene};
use crate::checks::spoils;
use crate::checks::systems::Rules;
use crate::checks::vitals::Vitals;

/// Judges the outcome of a request that the rules allowed.
pub(super) fn judge(
    scene: &Scene,
    systems: &[Box<dyn Rules>],
    asked: Asked,
    findings: &mut Findings,
) {
    let Some(actor) = scene.before(asked.actor) else { return };
    let Some(sheet) = sheet(actor) else { return };
    for (before, after) in scene.stayed() {
        let mut wanted = Vitals::of(before);
        match *asked.request {
            _ if before.id == actor.id => ask(scene, asked.request, sheet, after, &mut wanted),
            Request::Attack { target, heavy } if target == before.id => {
                let (halves, shove) = if heavy { (4, HEAVY_KNOCKBACK) } else { (2, 0.0) };
                let halves =
                    if actor.status.combo + 1 == FINISHER { halves * 3 / 2 } else { halves };
                wanted.suffer(scene, actor, after, sheet.damage() * halves / 2, shove);
            }
            _ => {}
        }
        systems.iter().for_each(|system| system.expect(scene, before, after, &mut wanted));
        spoils::reward(scene, after, &mut wanted);
        wanted.judge(after, "a request did not do what the rules say", findings);
    }
}

/// The part of a request that falls on the player who made it.
fn ask(scene: &Scene, request: &Request, sheet: &Sheet, after: &Entity, wanted: &mut Vitals) {
    let status = &mut wanted.status;
    match *request {
        Request::Attack { heavy, .. } => {
            status.swings = status.swings.wrapping_add(1);
            status.mana -= if heavy { HEAVY_MANA } else { 0 };
            status.combo = if status.combo == FINISHER { 1 } else { status.combo + 1 };
            wanted.tag(scene, Tag::Combo);
        }
        Request::Respawn => {
            (status.hp, status.mana) = (sheet.max_hp(), sheet.max_mana());
            status.zone = Zone::open(MapId::START);
            let town = MapId::START.plan().safe;
            wanted.at = if town.contains(after.at()) { after.at() } else { town.at };
        }
        Request::SpendPoint { attribute } => wanted.spent.1 = Some(attribute),
        Request::UseItem { item } => match sheet.find(item).map(|it| it.kind.stats().heals) {
            Some(Some(hp)) => status.hp = (status.hp + hp).min(sheet.max_hp()),
            _ => wanted.wielded = sheet.find(item),
        },
        Request::Unequip => wanted.wielded = None,
        Request::Travel { portal } => {
            if let Some(Kind::Portal(to)) = scene.before(portal).map(|it| &it.kind) {
                wanted.travelling = Some(*to);
            }
        }
        _ => {}
    }
}
