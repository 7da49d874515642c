//! What time alone may do: monsters walk and strike, wounds heal, travellers arrive, drops are found.

use sim_shared::content::SpeciesStats;
use sim_shared::entity::{Entity, Kind};
use sim_shared::millis;

use crate::checks::findings::Findings;
use crate::checks::rules::{BEAT_HP, BEAT_MANA, FOOTING, PICKUP_RANGE, ROUNDING, apart, sheet};
use crate::checks::scene::Scene;
use crate::checks::spoils;
use crate::checks::systems::Rules;
use crate::checks::vitals::Vitals;

/// Each knockback adds a millisecond to a stamp, so a monster's may be a little ahead.
const STAMP_SLACK_MS: u64 = 20;

pub(super) fn judge(scene: &Scene, systems: &[Box<dyn Rules>], findings: &mut Findings) {
    let strikers = Vec::from_iter(scene.stayed().filter_map(|(before, after)| match after.kind {
        Kind::Monster(species) if after.status.swings != before.status.swings => {
            Some((after, species.stats()))
        }
        _ => None,
    }));
    for (before, after) in scene.stayed() {
        let mut wanted = Vitals::of(before);
        // Most of what changes in a frame is a monster's step.
        if before.status != after.status || !matches!(after.kind, Kind::Monster(_)) {
            systems.iter().for_each(|it| it.expect(scene, before, after, &mut wanted));
        }
        match after.kind {
            Kind::Monster(species) if !before.status.dead => {
                let since_ms = millis(scene.now).saturating_sub(before.pose.stamp_ms);
                let most = species.stats().speed * (since_ms + STAMP_SLACK_MS) as f32 / 1e3;
                if apart(before, after) <= most {
                    wanted.at = after.at();
                }
                let blows = after.status.swings.wrapping_sub(before.status.swings).min(1);
                wanted.status.swings = before.status.swings.wrapping_add(blows);
            }
            Kind::Player(_) => {
                arrive(scene, before, after, &mut wanted, findings);
                fight(scene, &strikers, after, &mut wanted);
                pick_up(scene, before, after, findings);
                spoils::reward(scene, after, &mut wanted);
            }
            _ => {}
        }
        wanted.judge(after, "a frame did what time alone may not", findings);
    }
}

fn arrive(
    scene: &Scene,
    before: &Entity,
    after: &Entity,
    wanted: &mut Vitals,
    findings: &mut Findings,
) {
    let Some(own) = after.private.as_deref().filter(|own| own.travelling.is_none()) else { return };
    let Some(to) = wanted.travelling.take() else { return };
    let (zone, arrival) = (after.status.zone, to.plan().arrival(before.status.zone.map));
    (wanted.status.zone.map, wanted.status.zone.instance) = (to, zone.instance);
    wanted.at = if arrival.distance(after.at()) <= FOOTING { after.at() } else { arrival };

    let company = Vec::from_iter(scene.players().filter(|it| it.status.zone == zone));
    let is_fellow = |it: &&Entity| own.party.iter().any(|member| it.name() == Some(member));
    let is_alone = company.len() == 1;
    if to.plan().instanced
        && !is_alone
        && !company.iter().any(|it| it.id != after.id && is_fellow(it))
    {
        let detail = format_args!("no fellow of theirs is in copy {} of {to}", zone.instance);
        findings.breach(after, "instance", "a player entered another party's dungeon", detail);
    }
}

/// Health falls only by the blows of monsters within reach, and rises only on the beat.
fn fight(
    scene: &Scene,
    strikers: &[(&Entity, &SpeciesStats)],
    after: &Entity,
    wanted: &mut Vitals,
) {
    let status = &mut wanted.status;
    if status.dead {
        return;
    }
    let strikers = || strikers.iter().filter(|(monster, _)| monster.status.zone == status.zone);
    // One blow may have thrown the player within reach of the next.
    let thrown: f32 = strikers().map(|(_, stats)| stats.shove.abs() + FOOTING).sum();
    let is_safe = status.zone.map.plan().safe.contains(wanted.at);
    let reaching = strikers().filter(|(monster, stats)| {
        !is_safe && monster.at().distance(wanted.at) <= stats.reach + thrown
    });
    let damage: u32 = reaching.map(|(_, stats)| stats.damage).sum();
    if damage > 0 && wanted.at.distance(after.at()) <= thrown {
        wanted.at = after.at();
    }
    let beats = u32::from(scene.is_beat());
    status.hp =
        after.status.hp.clamp(status.hp.saturating_sub(damage), status.hp + beats * BEAT_HP);
    status.mana = after.status.mana.clamp(status.mana, status.mana + beats * BEAT_MANA);
}

/// What a living player gained lay within reach. That it lay anywhere is the ledger's matter.
fn pick_up(scene: &Scene, before: &Entity, after: &Entity, findings: &mut Findings) {
    let Some((had, has)) = sheet(before).zip(sheet(after)) else { return };
    if has.gold <= had.gold && has.bag.len() <= had.bag.len() {
        return;
    }
    let mut gold = has.gold.saturating_sub(had.gold);
    let mut beyond = Vec::new();
    for drop in scene.went() {
        let metres = after.pose.pos.distance(drop.pose.pos);
        let is_near = drop.status.zone == after.status.zone && metres <= PICKUP_RANGE + ROUNDING;
        match drop.kind {
            Kind::Gold(found) if is_near && !after.status.dead => gold = gold.saturating_sub(found),
            _ if is_near && !after.status.dead => {}
            _ => beyond.push((drop, metres)),
        }
    }
    let taken = beyond.into_iter().find(|(drop, _)| match drop.kind {
        Kind::Gold(_) => gold > 0,
        Kind::Item(item) => has.bag.contains(&item),
        _ => false,
    });
    if let Some((drop, metres)) = taken {
        let dead = after.status.dead;
        let detail = format_args!("{} lay {metres:.2} m away, and `dead` is {dead}", drop.id);
        findings.breach(after, "bag", "a drop was picked up from out of reach", detail);
    }
}
