//! Each player sets and clears their own bit and no other, and a shrine blesses those whose bits are set.

use sim_shared::entity::{Entity, Kind};
use sim_shared::request::Request;
use sim_shared::systems::tags::Tag;
use sim_shared::systems::town::SERVICE_RANGE;

use super::{Attempt, Findings, Permission, Rules, Scene, Vitals};
use crate::checks::attempt::need;
use crate::checks::check;
use crate::checks::scene::Cause;

#[derive(Clone)]
pub(super) struct Shrines;

impl Rules for Shrines {
    fn permit(
        &self,
        attempt @ Attempt { scene, player, request, .. }: Attempt,
    ) -> Permission<bool> {
        let (Request::Select { target, .. } | Request::Activate { target }) = *request else {
            return Ok(false);
        };
        let shrine = scene.before(target).filter(|it| it.kind == Kind::Shrine);
        let shrine = shrine.ok_or(("target", "a player selected what is no shrine"))?;
        attempt.reaches(shrine, SERVICE_RANGE)?;
        let may =
            matches!(request, Request::Select { .. }) || shrine.status.selected & mask(player) != 0;
        need(may, "selected", "a player activated what they had not selected").map(|()| true)
    }

    fn expect(&self, scene: &Scene, before: &Entity, after: &Entity, wanted: &mut Vitals) {
        wanted.status.selected &= !scene.went().map(mask).fold(0, |all, one| all | one);
        match scene.deed() {
            Some((actor, Request::Select { on: true, .. })) if actor.id == before.id => {
                wanted.status.bit = before.status.bit.or(after.status.bit).or(Some(0));
            }
            Some((actor, &Request::Select { target, on })) if target == before.id => {
                let (own, selected) =
                    (scene.after(actor.id).map_or(0, mask), before.status.selected);
                wanted.status.selected = if on { selected | own } else { selected & !own };
            }
            Some((_, &Request::Activate { target })) if target == before.id => {
                wanted.status.selected = 0
            }
            Some((_, &Request::Activate { target }))
                if scene
                    .before(target)
                    .is_some_and(|it| it.status.selected & mask(before) != 0) =>
            {
                wanted.tag(scene, Tag::Blessed);
            }
            _ => {}
        }
    }

    fn watch(&mut self, scene: &Scene, findings: &mut Findings) {
        if matches!(scene.cause, Cause::Frame) {
            return;
        }
        let (findings, mut given) = (findings.under(check::VALID_STATE), 0);
        for player in scene.players() {
            findings.same(player, "bit", "two players have one bit", (given & mask(player), 0));
            given |= mask(player);
        }
        for entity in scene.server.entities() {
            let selected = entity.status.selected;
            findings.same(
                entity,
                "selected",
                "a bit stands for nobody",
                (selected, selected & given),
            );
        }
    }
}

fn mask(player: &Entity) -> u64 {
    player.status.bit.map_or(0, |bit| 1_u64.unbounded_shl(bit.into()))
}
