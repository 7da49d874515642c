//! What a character holds, or what lies on the ground.

use sim_shared::entity::{Entity, Kind};
use sim_shared::sheet::{Item, ItemId, Sheet};

use super::findings::{Findings, Subject};

/// Gold is counted in a type that neither wraps nor stops at zero.
#[derive(Debug, Clone, Default)]
pub(super) struct Goods {
    pub(super) gold: i128,
    pub(super) banked: i128,
    /// Wherever the character keeps them.
    pub(super) items: Vec<Item>,
}

impl Goods {
    pub(super) fn of(sheet: &Sheet) -> Self {
        let items = sheet.items().copied().collect();
        Self { gold: sheet.gold.into(), banked: sheet.bank.gold.into(), items }
    }

    pub(super) fn lying<'a>(drops: impl Iterator<Item = &'a Entity>) -> Self {
        let mut goods = Self::default();
        for drop in drops {
            match drop.kind {
                Kind::Gold(gold) => goods.gold += i128::from(gold),
                Kind::Item(item) => goods.items.push(item),
                _ => {}
            }
        }
        goods
    }

    /// Says whether the item was there.
    pub(super) fn remove(&mut self, id: ItemId) -> bool {
        let place = self.items.iter().position(|item| item.id == id);
        place.map(|place| self.items.swap_remove(place)).is_some()
    }

    /// Takes from `floor` whatever explains that these goods have become `now`.
    pub(super) fn pick_up(&mut self, floor: &mut Self, now: &Self) {
        let gold = (now.gold - self.gold).clamp(0, floor.gold);
        (self.gold, floor.gold) = (self.gold + gold, floor.gold - gold);
        self.items.extend(floor.items.extract_if(.., |item| now.items.contains(item)));
    }

    pub(super) fn audit(
        mut self,
        mut wanted: Self,
        subject: Subject,
        cause: &'static str,
        findings: &mut Findings,
    ) {
        findings.same(subject, "gold", cause, (self.gold, wanted.gold));
        findings.same(subject, "bank", cause, (self.banked, wanted.banked));
        self.items.sort_by_key(|item| item.id);
        wanted.items.sort_by_key(|item| item.id);
        if self.items != wanted.items {
            let (found, wanted) = (listed(&self.items), listed(&wanted.items));
            let detail = format_args!("the items are [{found}], and should be [{wanted}]");
            findings.breach(subject, "bag", cause, detail);
        }
    }
}

/// Items for a message, such as `sword 3, gem 7`.
pub(super) fn listed(items: &[Item]) -> String {
    Vec::from_iter(items.iter().map(|item| format!("{} {}", item.kind, item.id.0))).join(", ")
}
