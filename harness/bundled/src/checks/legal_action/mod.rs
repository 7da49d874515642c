//! The `legal-action` check: each change to an actor had a cause, and the rules allowed that cause.

mod consent;
mod frame;
mod outcome;
mod permission;
mod spoils;
mod steps;
mod vitals;

use std::collections::BTreeMap;

use consent::Consent;
pub(super) use permission::{Permission, Plea, need};
use sim_shared::Bucket;
use sim_shared::entity::{Entity, EntityId, Kind};
use sim_shared::request::{Refusal, Request, SWING_S};
pub(super) use spoils::{earned, shares};
use steps::Allowance;
pub(super) use steps::is_straight_way;
pub(super) use vitals::Vitals;

use super::docket::{Docket, Subject};
use super::rules::is_drop;
use super::scene::{Asked, Cause, Scene, ended};
use super::systems::Rules;

pub(super) const CHECK: &str = "legal-action";

/// Three blows may arrive in a bunch. The fraction covers rounding.
const SWINGS: Bucket = Bucket::new(1.0 / SWING_S, 3.1);

#[derive(Clone, Default)]
pub(super) struct LegalAction {
    allowances: BTreeMap<EntityId, Allowance>,
    swings: BTreeMap<EntityId, Bucket>,
    consent: Consent,
}

impl LegalAction {
    pub(super) fn judge(&mut self, scene: &Scene, systems: &[Box<dyn Rules>], docket: &mut Docket) {
        match scene.cause {
            Cause::Frame => frame::judge(scene, systems, docket),
            Cause::Pulse(player, pulse) => {
                let allowance = self.allowances.entry(player).or_default();
                for (before, after) in scene.stayed() {
                    allowance.judge(scene, pulse, before, after, docket);
                }
            }
            Cause::Request(asked) => match asked.answer {
                Ok(()) => self.granted(scene, systems, asked, docket),
                Err(refusal) => refused(scene, asked, refusal, docket),
            },
            Cause::Other => scene.stayed().for_each(|(before, after)| {
                let mut wanted = Vitals::of(before);
                systems.iter().for_each(|it| it.expect(scene, before, after, &mut wanted));
                wanted.judge(after, "an actor changed without a cause", docket);
            }),
        }
        self.consent.judge(scene, docket);
        let unexplained =
            scene.went().filter(|entity| !systems.iter().any(|it| it.removes(scene, entity)));
        unexplained.for_each(|entity| despawn(scene, entity, docket));
        for seat in ended(scene.input, scene.effects).filter_map(|it| scene.past.seats.get(&it)) {
            self.allowances.remove(&seat.player);
            self.swings.remove(&seat.player);
        }
    }

    fn granted(
        &mut self,
        scene: &Scene,
        systems: &[Box<dyn Rules>],
        asked: Asked,
        docket: &mut Docket,
    ) {
        let swings = self.swings.entry(asked.sender).or_insert(SWINGS);
        let allowed = permission::of(scene, systems, asked).and_then(|()| match asked.request {
            Request::Attack { .. } if !swings.take(scene.now, 1.0) => {
                Err(("swings", "blows came faster than they can be struck"))
            }
            _ => Ok(()),
        });
        match allowed {
            Ok(()) => outcome::judge(scene, systems, asked, docket),
            Err((field, cause)) => {
                let sender =
                    scene.before(asked.sender).map_or(Subject::Id(asked.sender), Into::into);
                let detail =
                    format_args!("{:?} through {} was granted", asked.request, asked.actor);
                docket.breach(sender, field, cause, detail);
            }
        }
    }
}

fn refused(scene: &Scene, asked: Asked, refusal: Refusal, docket: &mut Docket) {
    const CAUSE: &str = "a refused request changed the world";
    let detail = format_args!("{:?} was refused as {refusal}", asked.request);
    for entity in scene.came().chain(scene.went()) {
        docket.breach(entity, "kind", CAUSE, detail);
    }
    for (before, after) in scene.stayed() {
        Vitals::of(before).judge(after, CAUSE, docket);
        // An acceptance that comes too late uses up the invitation, or ends the trade.
        let uses_up = matches!(asked.request, Request::AcceptParty | Request::TradeAccept { .. });
        if !uses_up && before.private != after.private {
            docket.breach(after, "private", CAUSE, detail);
        }
    }
}

/// Drops are the ledger's matter.
fn despawn(scene: &Scene, entity: &Entity, docket: &mut Docket) {
    let has_cause = match entity.kind {
        Kind::Player(_) => {
            let mut seats = scene.past.seats.iter();
            seats.all(|(connection, seat)| seat.player != entity.id || scene.ends(*connection))
        }
        _ => entity.status.dead || is_drop(entity) || scene.is_closed(entity.status.zone),
    };
    if !has_cause {
        let detail = "it neither left nor fell, and its zone is open";
        docket.breach(entity, "kind", "an entity was despawned without a cause", detail);
    }
}
