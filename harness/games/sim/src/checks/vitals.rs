//! What an actor should be after an input. It begins as what it was, and each cause adds its part.

use std::borrow::Cow;
use std::sync::LazyLock;

use glam::Vec2;
use sim_shared::content::{Attribute, MapId};
use sim_shared::entity::{Entity, Kind, Private, Status};
use sim_shared::map::Map;
use sim_shared::sheet::{Item, Progression};
use sim_shared::systems::abilities::Casting;
use sim_shared::systems::bank::Bank;
use sim_shared::systems::duel::Duel;
use sim_shared::systems::tags::Tag;

use super::findings::Findings;
use super::rules::{FOOTING, PULLED_TO, is_straight_way};
use super::scene::Scene;

pub(super) struct Vitals<'a> {
    pub(super) status: Status,
    pub(super) at: Vec2,
    pub(super) xp: u32,
    pub(super) story: Cow<'a, Progression>,
    pub(super) bank: Cow<'a, Bank>,
    pub(super) casting: Casting,
    pub(super) duel: Duel,
    pub(super) travelling: Option<MapId>,
    pub(super) kills: u32,
    pub(super) wielded: Option<Item>,
    /// The points that were spent before, and one more.
    pub(super) spent: (&'a [Attribute], Option<Attribute>),
    bag_slots: usize,
}

impl<'a> Vitals<'a> {
    pub(super) fn of(entity: &'a Entity) -> Self {
        let Private { sheet, travelling, casting, duel, .. } = private(entity);
        Self {
            status: entity.status,
            at: entity.at(),
            xp: sheet.xp,
            story: Cow::Borrowed(&sheet.story),
            bank: Cow::Borrowed(&sheet.bank),
            casting: *casting,
            duel: *duel,
            travelling: *travelling,
            kills: sheet.kills,
            wielded: sheet.weapon,
            spent: (&sheet.spent, None),
            bag_slots: sheet.bag_slots,
        }
    }

    /// Finds each way in which `entity` is not this.
    pub(super) fn judge(&self, entity: &Entity, cause: &'static str, findings: &mut Findings) {
        if entity.status != self.status {
            self.judge_status(entity, cause, findings);
        }
        // A position that is not finite equals no other, and is `valid-state`'s matter.
        if entity.at().is_finite() {
            findings.same(entity, "x", cause, (entity.at().to_array(), self.at.to_array()));
        }
        let Some(Private { sheet, travelling, casting, duel, .. }) = entity.private.as_deref()
        else {
            return;
        };
        findings.same(entity, "travelling", cause, (*travelling, self.travelling));
        findings.same(entity, "casting", cause, (casting, &self.casting));
        findings.same(entity, "duel", cause, (duel, &self.duel));
        findings.same(entity, "xp", cause, (sheet.xp, self.xp));
        findings.same(entity, "kills", cause, (sheet.kills, self.kills));
        findings.same(entity, "bag_slots", cause, (sheet.bag_slots, self.bag_slots));
        findings.same(entity, "wielded", cause, (sheet.weapon, self.wielded));
        findings.same(entity, "story", cause, (&sheet.story, &self.story));
        findings.same(entity, "bank", cause, (&sheet.bank, &self.bank));
        let spent = || self.spent.0.iter().chain(&self.spent.1);
        if !spent().eq(&sheet.spent) {
            findings.same(
                entity,
                "spent",
                cause,
                (Vec::from_iter(&sheet.spent), spent().collect()),
            );
        }
    }

    /// The rest of a status follows from these and from the sheet, and is `valid-state`'s matter.
    fn judge_status(&self, entity: &Entity, cause: &'static str, findings: &mut Findings) {
        let (now, wanted) = (&entity.status, &self.status);
        findings.same(entity, "map", cause, (now.zone, wanted.zone));
        findings.same(entity, "hp", cause, (now.hp, wanted.hp));
        findings.same(entity, "mana", cause, (now.mana, wanted.mana));
        findings.same(entity, "swings", cause, (now.swings, wanted.swings));
        findings.same(entity, "combo", cause, (now.combo, wanted.combo));
        findings.same(entity, "tags", cause, (now.tags, wanted.tags));
        findings.same(entity, "bit", cause, (now.bit, wanted.bit));
        findings.same(entity, "selected", cause, (now.selected, wanted.selected));
    }

    /// It gets a tag, for that tag's whole time.
    pub(super) fn tag(&mut self, scene: &Scene, tag: Tag) {
        self.status.tags.set(tag, scene.beat() + tag.beats());
    }

    /// Its health may be up to this much less, or this much more.
    pub(super) fn allow_hp(&mut self, after: &Entity, less: u32, more: u32) {
        let hp = &mut self.status.hp;
        *hp = after.status.hp.clamp(hp.saturating_sub(less), hp.saturating_add(more));
    }

    /// It takes a player's blow, which kills only a monster, and moves what lives until an obstacle.
    pub(super) fn suffer(
        &mut self,
        scene: &Scene,
        by: &Entity,
        after: &Entity,
        damage: u32,
        shove: f32,
    ) {
        let least = u32::from(!matches!(after.kind, Kind::Monster(_)));
        let damage = damage.saturating_sub(self.status.armour).max(1);
        self.status.hp = self.status.hp.saturating_sub(damage).max(least);
        if after.kind == Kind::Dummy {
            return self.tag(scene, Tag::Dented);
        }
        let (from, to) = (self.at, after.at());
        let (away, apart) = (from - by.at()).normalize_and_length();
        let shove = if after.status.dead { 0.0 } else { shove.max((PULLED_TO - apart).min(0.0)) };
        let (goal, map) = (from + away * shove, scene.map(after));
        let corners = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(Vec2::from);
        let has_room = corners.iter().all(|it| {
            map.is_open(Map::cell(from + it / 2.0))
                && is_straight_way(map, from + it / 2.0, goal + it / 2.0)
        });
        let is_on_the_line = from.distance(to) + to.distance(goal) <= shove.abs() + 2.0 * FOOTING;
        if has_room && to.distance(goal) > FOOTING {
            self.at = goal;
        } else if is_on_the_line && is_straight_way(map, from, to) {
            self.at = to;
        }
    }
}

fn private(entity: &Entity) -> &Private {
    static NONE: LazyLock<Private> = LazyLock::new(Private::default);
    entity.private.as_deref().unwrap_or_else(|| &NONE)
}
