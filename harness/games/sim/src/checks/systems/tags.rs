//! Timed effects run and end on the beat, and at no other time.

use sim_shared::entity::{Entity, Kind};
use sim_shared::request::FINISHER;
use sim_shared::systems::tags::{BURN, Tag};
use sim_shared::systems::town::DUMMY_HP;

use super::{Findings, Rules, Scene, Vitals};
use crate::checks::check;

#[derive(Clone)]
pub(super) struct Tags;

impl Rules for Tags {
    fn expect(&self, scene: &Scene, before: &Entity, _: &Entity, wanted: &mut Vitals) {
        if !scene.is_beat() {
            return;
        }
        let status = &mut wanted.status;
        if status.tags.has(Tag::Burning) && !status.dead {
            status.hp -= BURN.min(status.hp.saturating_sub(1));
        }
        for (tag, _) in status.tags.iter().filter(|(_, end)| *end <= scene.beat()) {
            status.tags.set(tag, 0);
            match tag {
                Tag::Combo => status.combo = 0,
                Tag::Dented if before.kind == Kind::Dummy => status.hp = DUMMY_HP,
                _ => {}
            }
        }
    }

    fn watch(&mut self, scene: &Scene, findings: &mut Findings) {
        let findings = findings.under(check::VALID_STATE);
        for entity in scene.is_beat().then(|| scene.server.entities()).into_iter().flatten() {
            let (status, cause) = (&entity.status, "a timed effect has outlived its time");
            findings.same(entity, "tags", cause, (status.tags, status.tags.at(scene.beat())));
            let most = if status.tags.has(Tag::Combo) { FINISHER } else { 0 };
            findings.at_most(entity, "combo", cause, (status.combo, most));
        }
    }
}
