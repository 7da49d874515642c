//! A raid begins when it is called or due, its banner counts its raiders, and a victory is paid and saved.

use std::time::Duration;

use sim_server::{Effect, Input, Save};
use sim_shared::entity::{Entity, EntityId, Kind};
use sim_shared::systems::raid::{DEFENCE_RANGE, DEFENCE_XP, RAID_EVERY, RAID_LASTS};

use super::{Findings, Rules, Scene, Vitals};
use crate::checks::check;
use crate::checks::rules::apart;
use crate::checks::scene::Cause;

#[derive(Clone)]
pub(super) struct Raid {
    /// While one is on.
    banner: Option<EntityId>,
    raiders: Vec<EntityId>,
    began_at: Duration,
    repelled: u32,
}

impl Raid {
    pub(super) fn new(save: &Save) -> Self {
        Self {
            banner: None,
            raiders: Vec::new(),
            began_at: Duration::ZERO,
            repelled: save.raids_repelled(),
        }
    }

    fn age(&self, scene: &Scene) -> Duration {
        scene.now.saturating_sub(self.began_at)
    }

    /// Those that have not fallen, whether or not they have just withdrawn.
    fn left(&self, scene: &Scene) -> u32 {
        let raiders = self.raiders.iter().filter_map(|id| scene.after(*id).or(scene.before(*id)));
        raiders.filter(|raider| !raider.status.dead).count() as u32
    }

    fn begin(&mut self, scene: &Scene, banner: &Entity, findings: &mut Findings) {
        let is_called = matches!(scene.input, Input::Console(line) if line.trim().eq_ignore_ascii_case("event"));
        if self.banner.is_some() || !(is_called || self.age(scene) >= RAID_EVERY) {
            findings.breach(
                banner,
                "kind",
                "a raid began without a cause",
                "it was neither called nor due",
            );
        }
        let planned = &banner.status.zone.map.plan().raid;
        let raiders = scene.came().filter(|it| planned.iter().any(|placed| placed.at == it.at()));
        self.raiders = raiders.map(|raider| raider.id).collect();
        findings.same(
            banner,
            "hp",
            "a raid is not as its map file says",
            (self.raiders.len(), planned.len()),
        );
        (self.banner, self.began_at) = (Some(banner.id), scene.now);
    }
}

impl Rules for Raid {
    fn expect(&self, scene: &Scene, _: &Entity, after: &Entity, wanted: &mut Vitals) {
        let Some(banner) = self.banner.filter(|_| matches!(scene.cause, Cause::Frame)) else {
            return;
        };
        let defends = |banner| !after.status.dead && apart(after, banner) <= DEFENCE_RANGE;
        if after.id == banner {
            wanted.status.hp = self.left(scene);
        } else if after.name().is_some()
            && self.left(scene) == 0
            && scene.before(banner).is_some_and(defends)
        {
            wanted.xp = wanted.xp.saturating_add(DEFENCE_XP);
        }
    }

    fn removes(&self, scene: &Scene, entity: &Entity) -> bool {
        let is_banner = self.banner == Some(entity.id);
        (is_banner && self.left(scene) == 0)
            || ((is_banner || self.raiders.contains(&entity.id)) && self.age(scene) >= RAID_LASTS)
    }

    fn watch(&mut self, scene: &Scene, findings: &mut Findings) {
        for banner in scene.came().filter(|it| it.kind == Kind::Banner) {
            self.begin(scene, banner, findings.under(check::LEGAL_ACTION));
        }
        match self.banner.filter(|_| matches!(scene.cause, Cause::Frame)).map(|id| scene.after(id))
        {
            Some(Some(banner)) => {
                let (findings, cause) =
                    (findings.under(check::VALID_STATE), "a raid's banner is wrong");
                findings.same(banner, "hp", cause, (banner.status.hp, self.left(scene).max(1)));
                findings.at_most(banner, "age", cause, (self.age(scene), RAID_LASTS));
            }
            Some(None) => {
                self.repelled = self.repelled.saturating_add((self.left(scene) == 0).into());
                self.banner = None;
            }
            None => {}
        }
        for effect in scene.effects {
            if let Effect::Save(save) = effect
                && save.raids_repelled() != self.repelled
            {
                let detail = format_args!("it has {}, of {}", save.raids_repelled(), self.repelled);
                findings
                    .under(check::DURABLE)
                    .note("a save miscounts the raids that were beaten off", detail);
            }
        }
    }
}
