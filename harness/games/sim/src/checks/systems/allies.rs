//! Each ally was paid for or summoned, keeps to its pace or to its owner, and strikes within reach.

use sim_shared::entity::{Entity, Kind};
use sim_shared::request::Request;
use sim_shared::sheet::Sheet;
use sim_shared::systems::allies::{ALLY_SPEED, Ally, HIRE_PRICE};
use sim_shared::systems::tags::Tag;
use sim_shared::systems::town::Service;

use super::{Attempt, Findings, Goods, Permission, Rules, Scene, Vitals};
use crate::checks::attempt::need;
use crate::checks::check;
use crate::checks::rules::{FOOTING, ROUNDING, THROWN, apart, sheet};
use crate::checks::scene::Cause;
use crate::checks::spoils::helpers;

/// The most time that one frame's step may make up for, in seconds.
const LONGEST_STEP_S: f32 = 0.1;

#[derive(Clone)]
pub(super) struct Allies;

impl Rules for Allies {
    fn permit(&self, attempt @ Attempt { own, request, .. }: Attempt) -> Permission<bool> {
        let has_one = own.sheet.story.companion;
        match request {
            Request::Hire => {
                attempt.is_served_by(Service::Barracks)?;
                need(!has_one, "story", "a player hired a second companion")?;
            }
            Request::Dismiss => need(has_one, "story", "a player dismissed nobody")?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, after: &Entity, wanted: &mut Vitals) {
        match (scene.cause, &after.kind) {
            (Cause::Frame, Kind::Ally(_, owner)) => {
                let has_walked = apart(before, after) <= ALLY_SPEED * LONGEST_STEP_S + ROUNDING;
                if has_walked || scene.after(*owner).is_some_and(|it| apart(it, after) <= THROWN) {
                    (wanted.status.zone, wanted.at) = (after.status.zone, after.at());
                }
                wanted.status.swings +=
                    after.status.swings.wrapping_sub(before.status.swings).min(1);
            }
            (Cause::Frame, Kind::Monster(_)) => {
                wanted.allow_hp(after, helpers(scene, before).map(|(it, _)| it.damage()).sum(), 0);
                if after.status.dead && !before.status.dead && apart(before, after) <= FOOTING {
                    wanted.at = after.at();
                }
            }
            _ => match scene.said_by(before) {
                Some(Request::Hire) => wanted.story.to_mut().companion = true,
                Some(Request::Dismiss) => wanted.story.to_mut().companion = false,
                _ => {}
            },
        }
    }

    /// A companion who is gone too soon is missed by `watch`.
    fn removes(&self, scene: &Scene, entity: &Entity) -> bool {
        let Kind::Ally(kind, owner) = entity.kind else { return false };
        kind == Ally::Companion
            || scene.after(owner).is_none()
            || entity.status.tags.end(Tag::Fading) <= scene.beat()
    }

    fn pay(&self, request: &Request, _: &Sheet, goods: &mut Goods) {
        if *request == Request::Hire {
            goods.gold -= i128::from(HIRE_PRICE);
        }
    }

    fn watch(&mut self, scene: &Scene, findings: &mut Findings) {
        let mut due = match scene.deed() {
            Some((caster, Request::Cast { ability, .. })) => {
                vec![caster.id; ability.stats().shadows]
            }
            _ => Vec::new(),
        };
        for shadow in scene.came() {
            let Kind::Ally(Ally::Shadow, owner) = shadow.kind else { continue };
            let end = shadow.status.tags.end(Tag::Fading);
            if due.pop() != Some(owner) || end != scene.beat() + Tag::Fading.beats() {
                let findings = findings.under(check::LEGAL_ACTION);
                findings.breach(
                    shadow,
                    "kind",
                    "a shadow was not summoned",
                    format_args!("for {owner}"),
                );
            }
        }
        if let Some(caster) = due.pop().and_then(|id| scene.after(id)) {
            findings.under(check::LEGAL_ACTION).breach(
                caster,
                "kind",
                "a shadow did not come",
                "it was paid for",
            );
        }
        let has_changed = scene.came().chain(scene.went()).next().is_some();
        if has_changed || scene.granted().is_some() || scene.is_beat() {
            roll_call(scene, findings.under(check::VALID_STATE));
        }
    }
}

fn roll_call(scene: &Scene, findings: &mut Findings) {
    for entity in scene.server.entities() {
        if let Some(sheet) = sheet(entity) {
            let companion = Kind::Ally(Ally::Companion, entity.id);
            let found = scene.server.entities().filter(|it| it.kind == companion).count();
            let cause = "a player's companions are not as their sheet says";
            findings.same(entity, "story", cause, (found, sheet.story.companion.into()));
        } else if let Kind::Ally(kind, owner) = entity.kind {
            let is_spent = kind == Ally::Shadow && !entity.status.tags.has(Tag::Fading);
            if is_spent || scene.after(owner).and_then(sheet).is_none() {
                findings.breach(
                    entity,
                    "kind",
                    "an ally has outlived its time or its owner",
                    owner,
                );
            }
        }
    }
}
