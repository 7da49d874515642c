//! The `durable` check: what a character had comes back after a relog, and what a finished save
//! held comes back after a stop or a kill.

use std::collections::BTreeMap;

use glam::Vec2;
use sim_server::{Character, Effect, Input, Save};
use sim_shared::content::MapId;
use sim_shared::entity::Entity;
use sim_shared::map::Map;
use sim_shared::sheet::Sheet;

use super::carried::Entry;
use super::docket::{Docket, Subject};
use super::ledger::listed;
use super::rules::{BEAT_HP, BEAT_MANA, FOOTING, comeback, sheet};
use super::scene::Scene;

pub(super) const CHECK: &str = "durable";

#[derive(Clone)]
pub(super) struct Durable {
    /// Each character as it was when last seen in the world, or else as this life found it.
    last_seen: BTreeMap<String, Record>,
    /// The last save that is known to be on disk.
    finished: Save,
    /// The one that is being written, and the last that failed. Either may have got there.
    writing: Option<Save>,
    failed: Option<Save>,
}

/// What lasts of a character.
#[derive(Clone)]
struct Record {
    map: MapId,
    at: Option<Vec2>,
    hp: u32,
    mana: u32,
    sheet: Sheet,
}

impl Record {
    fn of(player: &Entity) -> Option<(&str, Self)> {
        let ((map, at), status) = (comeback(player), player.status);
        let sheet = sheet(player)?.clone();
        Some((player.name()?, Self { map, at, hp: status.hp, mana: status.mana, sheet }))
    }

    fn saved(Character { map, at, hp, mana, sheet, .. }: &Character) -> Self {
        Self { map: *map, at: *at, hp: *hp, mana: *mana, sheet: sheet.clone() }
    }

    /// Goods that were gained are the ledger's matter.
    fn keeps(&self, had: &Self, who: Subject, cause: &'static str, docket: &mut Docket) {
        let (now, was) = (&self.sheet, &had.sheet);
        docket.same(who, "gold", cause, (now.gold.min(was.gold), was.gold));
        if !was.bag.iter().all(|item| now.bag.contains(item)) {
            let (found, wanted) = (listed(&now.bag), listed(&was.bag));
            docket.breach(who, "bag", cause, format_args!("it has [{found}], and had [{wanted}]"));
        }
        docket.same(who, "wielded", cause, (now.weapon, was.weapon));
        docket.same(who, "bag_slots", cause, (now.bag_slots, was.bag_slots));
        docket.same(who, "xp", cause, (now.xp, was.xp));
        docket.same(who, "kills", cause, (now.kills, was.kills));
        docket.same(who, "spent", cause, (&now.spent, &was.spent));
        docket.same(who, "bank", cause, (&now.bank, &was.bank));
        docket.same(who, "story", cause, (&now.story, &was.story));
        docket.same(who, "map", cause, (self.map, had.map));
        docket.same(who, "hp", cause, (self.hp, had.hp));
        docket.same(who, "mana", cause, (self.mana, had.mana));
        // One that is not finite is no place to come back to, and `valid-state` has said so.
        if let Some(at) = had.at.filter(|at| at.is_finite()) {
            docket.same(who, "x", cause, (self.at.map(|it| it.to_array()), Some(at.to_array())));
        }
    }
}

impl Durable {
    pub(super) fn new(save: &Save) -> Self {
        Self { last_seen: records(save), finished: save.clone(), writing: None, failed: None }
    }

    pub(super) fn judge(&mut self, scene: &Scene, docket: &mut Docket) {
        for (name, record) in scene.went().filter_map(Record::of) {
            self.last_seen.insert(name.into(), record);
        }
        scene.came().for_each(|entity| self.welcome_back(scene, entity, docket));
        if let Input::Saved(result) = scene.input
            && let Some(save) = self.writing.take()
        {
            match result {
                Ok(()) => (self.finished, self.failed) = (save, None),
                Err(_) => self.failed = Some(save),
            }
        }
        for effect in scene.effects {
            match effect {
                Effect::Save(save) => {
                    self.note_players(scene);
                    holds(save, &self.last_seen, "a save loses part of a character", docket);
                    if self.writing.replace(save.clone()).is_some() {
                        docket.note("two saves are being written", "the older may finish last");
                    }
                }
                Effect::HandBack(_, file) if !matches!(scene.input, Input::Applied(..)) => {
                    self.note_players(scene);
                    if let Some(had) = self.last_seen.get(&file.name) {
                        let cause = "a character was handed back in part";
                        let who = Subject::Character(&file.name);
                        Record::saved(&file.character).keeps(had, who, cause, docket);
                    }
                }
                Effect::Stopped { saved: true } => {
                    self.note_players(scene);
                    let cause = "a clean stop loses part of a character";
                    holds(&self.finished, &self.last_seen, cause, docket);
                }
                _ => {}
            }
        }
    }

    /// A character from outside owes nothing to the one that had its name.
    pub(super) fn enter(&mut self, &Entry { applicant, brought }: &Entry) {
        self.last_seen.remove(&applicant.name);
        self.last_seen.extend(brought.map(|it| (applicant.name.clone(), Record::saved(it))));
    }

    /// Judges the save that the next life finds.
    pub(super) fn reopen(&self, found: &Save, docket: &mut Docket) {
        const CAUSE: &str = "a finished save did not come back";
        let mut possible = [&self.finished].into_iter().chain(&self.writing).chain(&self.failed);
        if !possible.any(|save| save == found) {
            holds(found, &records(&self.finished), CAUSE, docket);
            docket
                .note(CAUSE, "the server opened neither its last save nor the one it was writing");
        }
    }

    fn note_players(&mut self, scene: &Scene) {
        let playing = scene.players().filter_map(Record::of);
        self.last_seen.extend(playing.map(|(name, record)| (name.into(), record)));
    }

    fn welcome_back(&self, scene: &Scene, player: &Entity, docket: &mut Docket) {
        let Some((name, mut now)) = Record::of(player) else { return };
        let Some(had) = self.last_seen.get(name) else { return };
        // The frame that brings a player back may also be a beat of regeneration.
        let unbeaten =
            |now: u32, had: u32, beat: u32| if now.wrapping_sub(had) <= beat { had } else { now };
        now.hp = unbeaten(now.hp, had.hp, if had.hp > 0 { BEAT_HP } else { 0 });
        now.mana = unbeaten(now.mana, had.mana, BEAT_MANA);
        let haven = Map::cell(had.map.plan().safe.at);
        let is_cut_off = |at| !scene.map(player).connects(Map::cell(at), haven);
        if had.at.is_some_and(|at| at.distance(player.at()) <= FOOTING || is_cut_off(at)) {
            now.at = had.at;
        }
        now.keeps(had, player.into(), "a character came back changed", docket);
    }
}

fn records(save: &Save) -> BTreeMap<String, Record> {
    save.characters().map(|(name, it)| (name.into(), Record::saved(it))).collect()
}

fn holds(save: &Save, wanted: &BTreeMap<String, Record>, cause: &'static str, docket: &mut Docket) {
    let saved = records(save);
    for (name, had) in wanted {
        match saved.get(name) {
            Some(now) => now.keeps(had, Subject::Character(name), cause, docket),
            None => docket.breach(Subject::Character(name), "name", cause, "it is not in the save"),
        }
    }
}
