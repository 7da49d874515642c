//! The keys of a peer's state that the systems beyond the core add.
//!
//! A set is a table of every name, each true or false, so that `check` can catch a misspelt one.

use std::collections::BTreeMap;
use std::time::Duration;

use glam::Vec2;
use serde::Serialize;
use sim_client::Client;
use sim_shared::ambient::{Animal, Caravan, TimeOfDay, Townsperson};
use sim_shared::content::{ItemKind, MapId};
use sim_shared::entity::{Entity, Kind, Private, Status, Zone};
use sim_shared::systems::abilities::Ability;
use sim_shared::systems::mechanisms::{Mechanisms, lava};
use sim_shared::systems::quests::Quest;
use sim_shared::systems::tags::{Tag, Tags};
use strum::VariantArray;

use super::{ANYONE, count};

/// Of a figure.
#[derive(Serialize)]
pub(super) struct Effects {
    combo: u8,
    armour: u32,
    tags: BTreeMap<Tag, bool>,
}

/// Of a character.
#[derive(Serialize, Default)]
pub(super) struct Record {
    bank: Account,
    quests: BTreeMap<Quest, QuestState>,
    knows: BTreeMap<Ability, bool>,
    initiated: u32,
    companion: bool,
    duelling: bool,
    duels_won: u32,
    pets: u32,
}

#[derive(Serialize, Default)]
struct Account {
    gold: u64,
    items: BTreeMap<ItemKind, usize>,
}

#[derive(Serialize)]
struct QuestState {
    accepted: bool,
    kills: u32,
    done: bool,
}

/// Of a player.
#[derive(Serialize)]
pub(super) struct ClientView {
    predicted: Predicted,
    casts: BTreeMap<&'static str, u32>,
    chat: Vec<String>,
    dummy_hp: u32,
    shrine_selected_by: Vec<String>,
    raiders: u32,
    dungeon: Dungeon,
}

#[derive(Serialize)]
struct Predicted {
    mana: u32,
    tags: BTreeMap<Tag, bool>,
}

#[derive(Serialize)]
struct Dungeon {
    levers_down: u32,
    bells_rung: u8,
    beam: f32,
    lava: f32,
    gate: f32,
}

/// Of any peer that knows the server's clock.
#[derive(Serialize)]
pub(super) struct Ambient {
    time_of_day: String,
    is_night: bool,
    townsfolk: BTreeMap<&'static str, usize>,
    animals: BTreeMap<&'static str, Spot>,
    caravan: Convoy,
}

#[derive(Serialize)]
struct Spot {
    x: f32,
    z: f32,
}

#[derive(Serialize)]
struct Convoy {
    pos: Spot,
    is_moving: bool,
    /// Until it stops if it is moving, and else until it moves on.
    changes_in_s: f32,
}

impl Effects {
    pub(super) fn of(status: &Status) -> Self {
        Self { combo: status.combo, armour: status.armour, tags: every(|tag| status.tags.has(tag)) }
    }
}

impl Default for Effects {
    fn default() -> Self {
        Self { combo: 0, armour: 0, tags: every(|tag| Tags::default().has(tag)) }
    }
}

impl Record {
    pub(super) fn of(Private { sheet, casting, duel, .. }: &Private) -> Self {
        let quest_state = |quest| {
            let taken = sheet.story.quests.get(&quest).copied();
            let progress = taken.unwrap_or_default();
            QuestState { accepted: taken.is_some(), kills: progress.kills, done: progress.done }
        };
        Self {
            bank: Account { gold: sheet.bank.gold, items: count(&sheet.bank.items) },
            quests: every(quest_state),
            knows: every(|ability| sheet.knows(ability)),
            initiated: casting.initiated,
            companion: sheet.story.companion,
            duelling: duel.with.is_some(),
            duels_won: sheet.story.duels_won,
            pets: sheet.story.pets,
        }
    }
}

impl ClientView {
    pub(super) fn of(client: &Client) -> Self {
        let (outlook, casts) = (client.outlook(), client.casts());
        let find = |kind: Kind| client.entities().find(|it| it.kind == kind).map(|it| it.status);
        let selected = find(Kind::Shrine).map_or(0, |shrine| shrine.selected);
        let has_selected = |it: &&Entity| {
            it.status.bit.is_some_and(|bit| selected.unbounded_shr(bit.into()) & 1 == 1)
        };
        let selectors = client.entities().filter(has_selected).filter_map(Entity::name);
        Self {
            predicted: Predicted { mana: outlook.mana, tags: every(|tag| outlook.tags.has(tag)) },
            casts: BTreeMap::from([
                ("predicted", casts.predicted),
                ("confirmed", casts.confirmed),
                ("rolled_back", casts.rolled_back),
                ("local", casts.local),
                ("cues", casts.cues),
            ]),
            chat: client.chat().map(|line| format!("{}: {}", line.from, line.text)).collect(),
            dummy_hp: find(Kind::Dummy).map_or(0, |dummy| dummy.hp),
            shrine_selected_by: selectors.map(String::from).collect(),
            raiders: find(Kind::Banner).map_or(0, |banner| banner.hp),
            dungeon: Dungeon::of(client),
        }
    }
}

/// With an example in each list.
impl Default for ClientView {
    fn default() -> Self {
        Self {
            chat: vec![String::new()],
            shrine_selected_by: vec![ANYONE.into()],
            ..Self::of(&Client::default())
        }
    }
}

impl Dungeon {
    fn of(client: &Client) -> Self {
        let state =
            client.mechanisms().copied().unwrap_or(Mechanisms::new(Zone::open(MapId::START)));
        let time = client.server_time().unwrap_or_default();
        let has_lava =
            state.zone.map.plan().mechanisms.as_ref().is_some_and(|it| it.lava.is_some());
        Self {
            levers_down: state.levers.count_ones(),
            bells_rung: state.rung,
            beam: state.beam(time),
            lava: if has_lava { lava(time) } else { 0.0 },
            gate: state.gate(time),
        }
    }
}

impl Ambient {
    pub(super) fn at(now: Duration) -> Self {
        let (time, Caravan { at, is_moving, halt, .. }) = (TimeOfDay::at(now), Caravan::at(now));
        let changes_in = if is_moving { halt.from } else { halt.until }.saturating_sub(now);
        let walking = Townsperson::all().filter(|it| it.whereabouts(now).is_walking).count();
        Self {
            time_of_day: time.to_string(),
            is_night: time.is_night(),
            townsfolk: [("walking", walking), ("staying", Townsperson::all().len() - walking)]
                .into(),
            animals: Animal::all().map(|animal| (animal.name(), animal.at(now).into())).collect(),
            caravan: Convoy { pos: at.into(), is_moving, changes_in_s: changes_in.as_secs_f32() },
        }
    }
}

impl From<Vec2> for Spot {
    fn from(at: Vec2) -> Self {
        Self { x: at.x, z: at.y }
    }
}

fn every<K: VariantArray + Copy + Ord, V>(value: impl Fn(K) -> V) -> BTreeMap<K, V> {
    K::VARIANTS.iter().map(|key| (*key, value(*key))).collect()
}
