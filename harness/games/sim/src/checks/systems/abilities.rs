//! A cast is known, ready, paid for and well aimed, and only the server starts what is its to start.

use glam::Vec2;
use sim_shared::entity::{Entity, Kind, Private};
use sim_shared::request::Request;
use sim_shared::systems::abilities::{Ability, HURT_PERCENT, Policy, SPLASH};
use strum::VariantArray;

use super::{Attempt, Permission, Rules, Scene, Vitals};
use crate::checks::attempt::need;
use crate::checks::rules::ROUNDING;
use crate::checks::rules::is_straight_way;

#[derive(Clone)]
pub(super) struct Abilities;

impl Rules for Abilities {
    fn permit(
        &self,
        attempt @ Attempt { scene, player, own, request }: Attempt,
    ) -> Permission<bool> {
        let Request::Cast { ability, aim, .. } = *request else { return Ok(false) };
        let stats = ability.stats();
        let is_theirs = ![Policy::ServerInitiated, Policy::LocalOnly].contains(&stats.policy);
        need(is_theirs, "casting", "a player cast what is not theirs to ask for")?;
        is_ready(scene, own, ability)?;
        need(player.status.mana >= stats.mana, "mana", "a cast was not paid for")?;
        need(
            aim.is_some() == stats.range.is_some(),
            "casting",
            "a cast had the wrong kind of aim",
        )?;
        if let Some((aim, range)) = aim.zip(stats.range) {
            attempt.is_near(player.status.zone.map, aim, range)?;
            let is_clear = is_straight_way(scene.map(player), player.at(), aim);
            need(is_clear, "x", "a cast went through an obstacle")?;
        }
        Ok(true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, after: &Entity, wanted: &mut Vitals) {
        if scene.is_beat() {
            return initiate(scene, before, after, wanted);
        }
        let Some((caster, &Request::Cast { ability, aim, key })) = scene.deed() else { return };
        let stats = ability.stats();
        if before.id == caster.id {
            wanted.casting.key = key;
            wanted.casting.cooldowns.set(ability, scene.beat() + stats.cooldown);
            wanted.status.mana -= stats.mana;
            stats.tag.filter(|_| aim.is_none()).into_iter().for_each(|tag| wanted.tag(scene, tag));
        } else if aim.is_some_and(|aim| is_hit(scene, caster, aim, before)) {
            wanted.suffer(scene, caster, after, stats.damage, stats.shove);
            stats.tag.into_iter().for_each(|tag| wanted.tag(scene, tag));
        }
    }
}

fn is_ready(scene: &Scene, own: &Private, ability: Ability) -> Permission {
    let is_known = !ability.stats().learned || own.sheet.story.learned.contains(&ability);
    need(is_known, "story", "a player cast what they have not learned")?;
    need(own.casting.cooldowns.end(ability) <= scene.beat(), "casting", "a cast came too soon")
}

fn is_hit(scene: &Scene, caster: &Entity, aim: Vec2, foe: &Entity) -> bool {
    (foe.is_living_monster() || foe.kind == Kind::Dummy)
        && foe.status.zone == caster.status.zone
        && foe.at().distance(aim) <= SPLASH + ROUNDING
        && is_straight_way(scene.map(foe), aim, foe.at())
}

/// What the server started must have been due.
fn initiate(scene: &Scene, before: &Entity, after: &Entity, wanted: &mut Vitals) {
    let Some((was, is)) = before.private.as_deref().zip(after.private.as_deref()) else { return };
    for &ability in Ability::VARIANTS {
        let (stats, hp) = (ability.stats(), after.status.hp);
        let was_hurt =
            hp > stats.heals && (hp - stats.heals) * 100 < was.sheet.max_hp() * HURT_PERCENT;
        if stats.policy == Policy::ServerInitiated
            && is.casting.initiated != was.casting.initiated
            && was_hurt
            && is_ready(scene, was, ability).is_ok()
        {
            wanted.casting.initiated += 1;
            wanted.casting.cooldowns.set(ability, scene.beat() + stats.cooldown);
            wanted.allow_hp(after, 0, stats.heals);
        }
    }
}
