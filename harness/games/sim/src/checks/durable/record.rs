//! What lasts of a character.

use glam::Vec2;
use sim_server::Character;
use sim_shared::content::MapId;
use sim_shared::entity::Entity;
use sim_shared::sheet::Sheet;

use crate::checks::findings::{Findings, Subject};
use crate::checks::goods::listed;
use crate::checks::rules::{comeback, sheet};

#[derive(Clone, PartialEq)]
pub(super) struct Record {
    pub(super) map: MapId,
    pub(super) at: Option<Vec2>,
    pub(super) hp: u32,
    pub(super) mana: u32,
    sheet: Sheet,
}

impl Record {
    pub(super) fn of(player: &Entity) -> Option<(&str, Self)> {
        let ((map, at), status) = (comeback(player), player.status);
        let sheet = sheet(player)?.clone();
        Some((player.name()?, Self { map, at, hp: status.hp, mana: status.mana, sheet }))
    }

    pub(super) fn saved(Character { map, at, hp, mana, sheet, .. }: &Character) -> Self {
        Self { map: *map, at: *at, hp: *hp, mana: *mana, sheet: sheet.clone() }
    }

    /// Goods that were gained are the ledger's matter.
    pub(super) fn keeps(
        &self,
        had: &Self,
        who: Subject,
        cause: &'static str,
        findings: &mut Findings,
    ) {
        let (now, was) = (&self.sheet, &had.sheet);
        findings.same(who, "gold", cause, (now.gold.min(was.gold), was.gold));
        if !was.bag.iter().all(|item| now.bag.contains(item)) {
            let (found, wanted) = (listed(&now.bag), listed(&was.bag));
            findings.breach(
                who,
                "bag",
                cause,
                format_args!("it has [{found}], and had [{wanted}]"),
            );
        }
        findings.same(who, "wielded", cause, (now.weapon, was.weapon));
        findings.same(who, "bag_slots", cause, (now.bag_slots, was.bag_slots));
        findings.same(who, "xp", cause, (now.xp, was.xp));
        findings.same(who, "kills", cause, (now.kills, was.kills));
        findings.same(who, "spent", cause, (&now.spent, &was.spent));
        findings.same(who, "bank", cause, (&now.bank, &was.bank));
        findings.same(who, "story", cause, (&now.story, &was.story));
        findings.same(who, "map", cause, (self.map, had.map));
        findings.same(who, "hp", cause, (self.hp, had.hp));
        findings.same(who, "mana", cause, (self.mana, had.mana));
        // One that is not finite is no place to come back to, and `valid-state` has said so.
        if let Some(at) = had.at.filter(|at| at.is_finite()) {
            findings.same(who, "x", cause, (self.at.map(|it| it.to_array()), Some(at.to_array())));
        }
    }
}
