//! A duel begins when both have asked, and is won only by the last blow or by the other's word.

use sim_shared::entity::Entity;
use sim_shared::request::Request;
use sim_shared::systems::duel::{DUEL_RANGE, Duel};

use super::{Attempt, Findings, Permission, Rules, Scene, Vitals};
use crate::checks::attempt::need;
use crate::checks::check;
use crate::checks::rules::{ROUNDING, apart};
use crate::checks::scene::Cause;

#[derive(Clone)]
pub(super) struct Duels;

impl Rules for Duels {
    fn permit(&self, attempt @ Attempt { own, request, .. }: Attempt) -> Permission<bool> {
        match *request {
            Request::Duel { with } => {
                let (rival, theirs) = attempt.other(with)?;
                need(
                    own.duel.with.or(theirs.duel.with).is_none(),
                    "duel",
                    "a player got into two duels",
                )?;
                need(!rival.status.dead, "dead", "a player challenged the dead")?;
                attempt.reaches(rival, DUEL_RANGE)?;
            }
            Request::Concede => need(own.duel.with.is_some(), "duel", "a player conceded no duel")?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, after: &Entity, wanted: &mut Vitals) {
        let Some((actor, request)) = scene.deed() else {
            wanted.duel.challenged_by.take_if(|by| scene.after(*by).is_none());
            let is_off =
                |with: &mut _| scene.after(*with).is_none_or(|it| !can_go_on(after, it, -ROUNDING));
            wanted.duel.with.take_if(|with| duel(after).with.is_none() && is_off(with));
            return;
        };
        let (is_actor, Duel { with: opponent, challenged_by, .. }) =
            (before.id == actor.id, duel(actor));
        let winner = match *request {
            Request::Duel { with } => {
                match (challenged_by == Some(with), is_actor, before.id == with) {
                    (true, true, _) => {
                        (wanted.duel.with, wanted.duel.challenged_by) = (Some(with), None)
                    }
                    (true, _, true) => wanted.duel.with = Some(actor.id),
                    (false, _, true) => wanted.duel.challenged_by = Some(actor.id),
                    _ => {}
                }
                None
            }
            Request::Concede => opponent,
            Request::Attack { target, .. } if opponent == Some(target) => {
                scene.after(target).filter(|it| it.status.hp <= 1).map(|_| actor.id)
            }
            _ => None,
        };
        if winner.is_some() && (is_actor || opponent == Some(before.id)) {
            wanted.duel.with = None;
            let won = &mut wanted.story.to_mut().duels_won;
            *won = won.saturating_add((winner == Some(before.id)).into());
        }
    }

    fn watch(&mut self, scene: &Scene, findings: &mut Findings) {
        if !scene.is_beat() && matches!(scene.cause, Cause::Frame) {
            return;
        }
        for player in scene.players() {
            let Duel { with, challenged_by, .. } = duel(player);
            let is_mutual = |id| {
                scene.after(id).is_some_and(|it| {
                    duel(it).with == Some(player.id)
                        && (!scene.is_beat() || can_go_on(player, it, ROUNDING))
                })
            };
            if !with.is_none_or(is_mutual)
                || challenged_by.is_some_and(|id| scene.after(id).is_none())
            {
                let detail = format_args!("it is {:?}", duel(player));
                findings.under(check::VALID_STATE).breach(
                    player,
                    "duel",
                    "a duel is impossible",
                    detail,
                );
            }
        }
    }
}

fn duel(player: &Entity) -> Duel {
    player.private.as_ref().map(|own| own.duel).unwrap_or_default()
}

fn can_go_on(one: &Entity, other: &Entity, margin: f32) -> bool {
    !one.status.dead && !other.status.dead && apart(one, other) <= DUEL_RANGE + margin
}
