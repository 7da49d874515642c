//! The `ledger` check: gold and items come from a source, go to a sink, and are in one place.
//!
//! | sources | moves | sinks |
//! |---|---|---|
//! | a starter kit, a brought character, a monster's drop | a pickup, a trade | a potion, a discard, expiry, a closed dungeon |
//!
//! The other systems name theirs in [`Rules::pay`]. A restart is no source and no sink: whoever comes
//! back with a file from before it must have what the opened save says.

use std::collections::BTreeMap;
use std::time::Duration;

use sim_server::{Effect, Save};
use sim_shared::content::SpeciesStats;
use sim_shared::entity::{Entity, EntityId, Kind, TradeSide};
use sim_shared::request::Request;
use sim_shared::sheet::{Item, ItemId, Kit, Sheet};

use super::carried::{Admission, ByName, Origin};
use super::findings::{Findings, Subject};
use super::goods::{Goods, listed};
use super::rules::{DROP_LASTS, is_drop, sheet};
use super::scene::{Asked, Cause, Change, Scene};
use super::systems::Rules;

#[derive(Clone)]
pub(super) struct Ledger {
    /// What each character holds who is not in the world.
    away: ByName<Goods>,
    /// What each new character is owed, until it is first seen.
    kits: ByName<Kit>,
    grants_kits: bool,
    /// When each drop fell.
    pub(super) fell_at: BTreeMap<EntityId, Duration>,
}

impl Ledger {
    pub(super) fn new(save: &Save, grants_kits: bool) -> Self {
        let away = ByName::of(save, |it| Goods::of(&it.sheet));
        Self { away, kits: ByName::default(), grants_kits, fell_at: BTreeMap::new() }
    }

    pub(super) fn judge(
        &mut self,
        scene: &Scene,
        admission: Option<&Admission>,
        systems: &[Box<dyn Rules>],
        findings: &mut Findings,
    ) {
        let moves_goods = |change: &Change| match *change {
            Change::Stayed(before, after) => sheet(before) != sheet(after),
            Change::Came(it) | Change::Went(it) => is_drop(it) || it.private.is_some(),
        };
        let has_moved = scene.changes.iter().any(moves_goods);
        if has_moved || scene.granted().is_some() {
            self.balance(scene, systems, findings);
            self.drops(scene, findings);
        }
        if has_moved {
            findings.count(1);
            self.census(scene, findings);
        }
        for effect in scene.effects {
            if let Effect::Save(save) = effect {
                self.audit_save(scene, save, findings);
            }
        }
        admission.into_iter().for_each(|it| self.admit(it, findings));
        if let Some((_, applicant)) = scene.admitted()
            && !self.away.current.contains_key(&applicant.name)
        {
            let kit = if self.grants_kits { applicant.kit.clone() } else { Kit::default() };
            self.kits.current.entry(applicant.name.clone()).or_insert(kit);
        }
    }

    /// What is brought from another world is a source, and replaces the copy that this one had.
    fn admit(
        &mut self,
        admission @ Admission { applicant, origin, .. }: &Admission,
        findings: &mut Findings,
    ) {
        self.away.switch(admission);
        self.kits.switch(admission);
        let Origin::Brought { character, forgotten } = origin else { return };
        self.kits.current.remove(&applicant.name);
        let saved = self.away.current.insert(applicant.name.clone(), Goods::of(&character.sheet));
        if let Some((came_with, file)) = forgotten.as_ref().zip(applicant.brought.as_ref()) {
            let wanted = saved.unwrap_or_else(|| Goods::of(came_with));
            let cause = "a restart undid only one side of a transfer";
            Goods::of(&file.sheet).audit(
                wanted,
                Subject::Character(&applicant.name),
                cause,
                findings,
            );
        }
    }

    /// Each player holds what they held, and what this input's cause gave or took.
    fn balance(&mut self, scene: &Scene, systems: &[Box<dyn Rules>], findings: &mut Findings) {
        let mut floor = Goods::lying(scene.went());
        for change in scene.changes {
            let (Change::Came(player) | Change::Stayed(_, player) | Change::Went(player)) = *change;
            let Some((name, now)) = player.name().zip(sheet(player)) else { continue };
            let mut wanted = match *change {
                Change::Came(_) => self.recall(name, now),
                Change::Stayed(before, _) => sheet(before).map(Goods::of).unwrap_or_default(),
                Change::Went(_) => {
                    self.away.current.insert(name.into(), Goods::of(now));
                    continue;
                }
            };
            if let Some(request) = scene.said_by(player) {
                systems.iter().for_each(|system| system.pay(request, now, &mut wanted));
            }
            let now = Goods::of(now);
            if let Some(asked) = scene.granted() {
                spend(scene, asked, player, &mut wanted, findings);
            } else if matches!(scene.cause, Cause::Frame) {
                wanted.pick_up(&mut floor, &now);
            }
            now.audit(wanted, player.into(), "goods changed without a source or a sink", findings);
        }
        self.lapse(scene, floor, findings);
    }

    /// What left the ground and reached nobody had expired, or lay in a dungeon that has closed.
    fn lapse(&mut self, scene: &Scene, mut unclaimed: Goods, findings: &mut Findings) {
        let mut early = Vec::new();
        for drop in scene.went().filter(|it| is_drop(it)) {
            let age = scene.now.saturating_sub(self.fell_at.remove(&drop.id).unwrap_or_default());
            if age < DROP_LASTS && !scene.is_closed(drop.status.zone) {
                early.push((drop, age));
            } else if let Kind::Gold(gold) = drop.kind {
                unclaimed.gold -= i128::from(gold);
            }
        }
        for (drop, age) in early {
            let is_lost = match drop.kind {
                Kind::Item(item) => unclaimed.items.contains(&item),
                _ => unclaimed.gold > 0,
            };
            if is_lost {
                let detail = format_args!("it lay for {age:.1?} of {DROP_LASTS:?}");
                findings.breach(drop, "kind", "a drop vanished, and nobody got it", detail);
            }
        }
    }

    /// A monster that falls leaves gold once, and each of its items at most once. Nothing else does.
    fn drops(&mut self, scene: &Scene, findings: &mut Findings) {
        let mut unpaid = Vec::from_iter(scene.fallen().map(|(it, species)| (it, species.stats())));
        let mut kinds = Vec::from_iter(unpaid.iter().flat_map(|it| &it.1.drops).map(|it| it.0));
        let mut drops = Vec::from_iter(scene.came().filter(|it| is_drop(it)));
        // The least gold goes to the poorest monster that could have left it.
        drops.sort_by_key(|drop| if let Kind::Gold(gold) = drop.kind { gold } else { 0 });
        unpaid.sort_by_key(|(_, stats)| stats.gold.1);
        for drop in drops {
            self.fell_at.insert(drop.id, scene.now);
            let has_source = match drop.kind {
                Kind::Gold(gold) => {
                    let could_leave_it =
                        |it: &mut (_, &SpeciesStats)| (it.1.gold.0..=it.1.gold.1).contains(&gold);
                    unpaid.extract_if(.., could_leave_it).next().is_some()
                }
                Kind::Item(item) => {
                    kinds.extract_if(.., |kind| *kind == item.kind).next().is_some()
                }
                _ => true,
            };
            if !has_source {
                let detail = "no monster that fell leaves it";
                findings.breach(drop, "kind", "a drop has no source", detail);
            }
        }
        for (monster, stats) in unpaid {
            let detail =
                format_args!("it left none, and should leave {:?}", stats.gold.0..=stats.gold.1);
            findings.breach(monster, "gold", "a monster left no gold", detail);
        }
    }

    fn census(&self, scene: &Scene, findings: &mut Findings) {
        let mut places = Vec::new();
        for entity in scene.server.entities() {
            let lying = if let Kind::Item(item) = &entity.kind { Some(item) } else { None };
            let held = sheet(entity).into_iter().flat_map(Sheet::items);
            places.extend(held.chain(lying).map(|item| (*item, Subject::Entity(entity))));
        }
        for (name, goods) in &self.away.current {
            places.extend(goods.items.iter().map(|item| (*item, Subject::Character(name))));
        }
        places.sort_by_key(|(item, _)| item.id);
        for [(item, first), (again, second)] in places.array_windows() {
            if item.id == again.id {
                let detail = format_args!("{} is also with {first}", listed(&[*item]));
                findings.breach(*second, "bag", "an item is in two places", detail);
            }
        }
    }

    fn audit_save(&mut self, scene: &Scene, save: &Save, findings: &mut Findings) {
        let playing: BTreeMap<_, _> =
            scene.players().filter_map(|it| it.name().zip(sheet(it))).collect();
        for (name, saved) in save.characters() {
            let wanted = playing.get(name).map(|sheet| Goods::of(sheet)).unwrap_or_else(|| {
                let goods = self.recall(name, &saved.sheet);
                self.away.current.insert(name.into(), goods.clone());
                goods
            });
            let cause = "a save holds other goods than the ledger";
            Goods::of(&saved.sheet).audit(wanted, Subject::Character(name), cause, findings);
        }
    }

    /// Takes a character's goods off the books of those who are away.
    ///
    /// A kit names only kinds of item, so `seen` says which items they were.
    fn recall(&mut self, name: &str, seen: &Sheet) -> Goods {
        self.away.current.remove(name).unwrap_or_else(|| {
            let kit = self.kits.current.remove(name).unwrap_or_default();
            let id = |slot: usize| seen.bag.get(slot).map_or(ItemId(0), |item| item.id);
            let items =
                kit.items.iter().enumerate().map(|(slot, &kind)| Item { id: id(slot), kind });
            Goods { gold: kit.gold.into(), banked: 0, items: items.collect() }
        })
    }
}

/// Applies to one player's goods what a granted request does to them.
fn spend(scene: &Scene, asked: Asked, player: &Entity, goods: &mut Goods, findings: &mut Findings) {
    let trade = |actor: Option<_>| actor.and_then(|it: &Entity| it.private.as_ref()?.trade.clone());
    let is_actor = player.id == asked.actor;
    match *asked.request {
        Request::Discard { item } if is_actor => _ = goods.remove(item),
        Request::UseItem { item } if is_actor => {
            goods.items.retain(|held| held.id != item || held.kind.stats().heals.is_none());
        }
        Request::TradeOffer { gold, .. }
            if is_actor && !(0..=goods.gold).contains(&gold.into()) =>
        {
            let detail = format_args!("{gold} was offered from a purse of {}", goods.gold);
            findings.breach(player, "gold", "an impossible amount was accepted", detail);
        }
        Request::TradeAccept { .. } if trade(scene.after(asked.actor)).is_none() => {
            match trade(scene.before(asked.actor)) {
                Some(it) if is_actor => exchange(player, goods, &it.mine, &it.theirs, findings),
                Some(it) if it.with == player.id => {
                    exchange(player, goods, &it.theirs, &it.mine, findings);
                }
                _ => {}
            }
        }
        _ => {}
    }
}

fn exchange(
    who: &Entity,
    goods: &mut Goods,
    gives: &TradeSide,
    gets: &TradeSide,
    findings: &mut Findings,
) {
    const UNOWNED: &str = "a trade gave what its giver did not have";
    for item in &gives.items {
        if !goods.remove(item.id) {
            findings.breach(who, "bag", UNOWNED, listed(&[*item]));
        }
    }
    if i128::from(gives.gold) > goods.gold {
        let detail = format_args!("{} gold from a purse of {}", gives.gold, goods.gold);
        findings.breach(who, "gold", UNOWNED, detail);
    }
    goods.gold += i128::from(gets.gold) - i128::from(gives.gold);
    goods.items.extend(&gets.items);
}
