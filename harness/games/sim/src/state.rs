//! A peer's state, as a scenario's expressions read it. `docs/sim.md` lists the keys.

mod systems;

use std::collections::BTreeMap;
use std::time::Duration;

use botnight_probe::Role;
use glam::Vec3;
use serde::Serialize;
use serde_json::Value;
use sim_client::{Client, Replica};
use sim_server::Server;
use sim_shared::content::{Attribute, ItemKind, Species};
use sim_shared::entity::{Entity, Kind, Private, TradeSide};
use sim_shared::map::Atlas;
use sim_shared::sheet::Item;
use sim_shell::{Machine, Node, NodeState};
use strum::VariantArray;
use systems::{Ambient, ClientView, Effects, Record};

use crate::kept::Kept;
use crate::lobby::LobbyState;

/// Stands for any player's name in an example.
const ANYONE: &str = "*";

/// What is not known yet is left out, so that an `expect` waits for it.
#[derive(Serialize)]
struct Peer {
    ready: bool,
    standing: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    world_time_s: Option<f64>,
    wall_clock_s: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    beat: Option<u32>,
    #[serde(flatten)]
    ambient: Option<Ambient>,
    #[serde(flatten)]
    player: Option<Player>,
    #[serde(flatten)]
    truth: Option<Truth>,
}

#[derive(Serialize, Default)]
struct Player {
    #[serde(flatten)]
    character: Option<Character>,
    sees: BTreeMap<String, Seen>,
    nearby: BTreeMap<String, usize>,
    announcement: String,
    reconnections: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    kept: Option<Kept>,
    lobby: LobbyState,
    #[serde(flatten)]
    client_view: ClientView,
}

#[derive(Serialize, Default)]
struct Truth {
    players: BTreeMap<String, Known>,
    refused: u64,
    saves: u64,
    hit_stops: u64,
    raids_repelled: u32,
}

/// What anyone can see of a player.
#[derive(Serialize, Default)]
struct Figure {
    map: String,
    instance: u32,
    pos: Position,
    #[serde(skip_serializing_if = "Option::is_none")]
    ground: Option<f32>,
    hp: u32,
    mana: u32,
    is_dead: bool,
    level: u32,
    title: String,
    weapon: String,
    swings: u32,
    #[serde(flatten)]
    effects: Effects,
}

#[derive(Serialize, Default)]
struct Position {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Serialize, Default)]
struct Seen {
    #[serde(flatten)]
    figure: Figure,
    top_speed: f32,
}

#[derive(Serialize, Default)]
struct Known {
    ready: bool,
    #[serde(flatten)]
    character: Character,
}

#[derive(Serialize, Default)]
struct Character {
    #[serde(flatten)]
    figure: Figure,
    max_hp: u32,
    xp: u32,
    points: u32,
    attributes: BTreeMap<Attribute, u32>,
    kills: u32,
    gold: u64,
    items: BTreeMap<ItemKind, usize>,
    bag_free: usize,
    party: Vec<String>,
    party_leader: String,
    trading: bool,
    trade: Trade,
    travelling: bool,
    thrown_back: u32,
    #[serde(flatten)]
    record: Record,
}

#[derive(Serialize, Default)]
struct Trade {
    mine: Offer,
    theirs: Offer,
}

#[derive(Serialize, Default)]
struct Offer {
    gold: i64,
    items: BTreeMap<ItemKind, usize>,
    locked: bool,
    accepted: bool,
}

/// `announcement` is the last that the player heard.
pub(crate) fn of(node: &Node<impl Machine>, announcement: &str) -> Value {
    let (atlas, wall_clock) = (node.machine().atlas(), node.machine().wall_clock());
    let world_time = if node.server().is_some() {
        Some(wall_clock)
    } else {
        node.client().and_then(Client::world_time)
    };
    let player = |client| Player {
        announcement: announcement.into(),
        reconnections: node.reconnections(),
        kept: node.kept_character().map(Kept::of),
        lobby: LobbyState::of(node),
        ..Player::of(client, atlas)
    };
    to_json(&Peer {
        ready: node.state() == NodeState::Ready,
        standing: node.state().to_string(),
        world_time_s: world_time.map(|time| time.as_secs_f64()),
        wall_clock_s: wall_clock.as_secs_f64(),
        beat: node.server().map(Server::beat).or_else(|| node.client()?.beat()),
        ambient: world_time.map(Ambient::at),
        player: node.client().map(player),
        truth: node.server().map(|server| Truth::of(server, atlas)),
    })
}

/// State with every key present, against which expressions are checked before a run.
pub(crate) fn example(role: Role) -> Value {
    let figure = || Figure { ground: Some(0.0), ..Figure::default() };
    let character = || Character {
        party: vec![ANYONE.into()],
        party_leader: ANYONE.into(),
        ..Character::of(figure(), &Private::default())
    };
    let player = Player {
        character: Some(character()),
        sees: [(ANYONE.into(), Seen { figure: figure(), top_speed: 0.0 })].into(),
        nearby: census([].into_iter()),
        kept: Some(Kept::default()),
        lobby: LobbyState::example(ANYONE),
        ..Player::default()
    };
    let truth = Truth {
        players: [(ANYONE.into(), Known { ready: true, character: character() })].into(),
        ..Truth::default()
    };
    to_json(&Peer {
        ready: true,
        standing: String::new(),
        world_time_s: Some(0.0),
        wall_clock_s: 0.0,
        beat: Some(0),
        ambient: Some(Ambient::at(Duration::ZERO)),
        player: role.plays().then_some(player),
        truth: (role != Role::Client).then_some(truth),
    })
}

fn to_json(peer: &Peer) -> Value {
    serde_json::to_value(peer).expect("every key is text")
}

impl Player {
    fn of(client: &Client, atlas: &Atlas) -> Self {
        let seen = |replica: &Replica| {
            let figure = Figure::of(replica.entity(), replica.shown(client.now()), atlas);
            Some((replica.entity().name()?.into(), Seen { figure, top_speed: replica.top_speed() }))
        };
        let players = client.others().filter(|replica| replica.entity().name().is_some());
        Self {
            character: client
                .me()
                .filter(|_| client.is_ready())
                .and_then(|me| Character::of_player(me, atlas)),
            sees: players.filter_map(seen).collect(),
            nearby: census(client.others().map(Replica::entity)),
            client_view: ClientView::of(client),
            announcement: String::new(),
            reconnections: 0,
            kept: None,
            lobby: LobbyState::default(),
        }
    }
}

impl Truth {
    fn of(server: &Server, atlas: &Atlas) -> Self {
        let known = |player: &Entity| {
            let ready = player.private.as_ref()?.bound;
            Some((
                player.name()?.into(),
                Known { ready, character: Character::of_player(player, atlas)? },
            ))
        };
        let players = server.entities().filter_map(known).collect();
        Self {
            players,
            refused: server.refusals().values().sum(),
            saves: server.saves_finished(),
            hit_stops: server.hit_stops(),
            raids_repelled: server.raids_repelled(),
        }
    }
}

impl Figure {
    fn of(player: &Entity, Vec3 { x, y, z }: Vec3, atlas: &Atlas) -> Self {
        let (status, map) = (player.status, player.status.zone.map);
        Self {
            map: map.to_string(),
            instance: status.zone.instance,
            pos: Position { x, y, z },
            ground: atlas.get(map).map(|map| map.height([x, z].into())),
            hp: status.hp,
            mana: status.mana,
            is_dead: status.dead,
            level: status.level,
            title: status.title.map(|title| title.to_string()).unwrap_or_default(),
            weapon: status.weapon.map(|weapon| weapon.to_string()).unwrap_or_default(),
            swings: status.swings,
            effects: Effects::of(&status),
        }
    }
}

impl Character {
    fn of_player(player: &Entity, atlas: &Atlas) -> Option<Self> {
        Some(Self::of(Figure::of(player, player.pose.pos, atlas), player.private.as_ref()?))
    }

    fn of(figure: Figure, own: &Private) -> Self {
        let (sheet, nothing) = (&own.sheet, TradeSide::default());
        let (mine, theirs) =
            own.trade.as_ref().map_or((&nothing, &nothing), |trade| (&trade.mine, &trade.theirs));
        Self {
            figure,
            max_hp: sheet.max_hp(),
            xp: sheet.xp,
            points: sheet.points(),
            attributes: Attribute::VARIANTS.iter().map(|it| (*it, sheet.attribute(*it))).collect(),
            kills: sheet.kills,
            gold: sheet.gold,
            items: count(&sheet.bag),
            bag_free: sheet.bag_free(),
            party: own.party.clone(),
            party_leader: own.party.first().cloned().unwrap_or_default(),
            trading: own.trade.is_some(),
            trade: Trade { mine: Offer::of(mine), theirs: Offer::of(theirs) },
            travelling: own.travelling.is_some(),
            thrown_back: own.thrown_back,
            record: Record::of(own),
        }
    }
}

impl Offer {
    fn of(side: &TradeSide) -> Self {
        Self {
            gold: side.gold,
            items: count(&side.items),
            locked: side.locked,
            accepted: side.accepted,
        }
    }
}

fn count(items: &[Item]) -> BTreeMap<ItemKind, usize> {
    let of_kind = |kind: &ItemKind| items.iter().filter(|item| item.kind == *kind).count();
    ItemKind::VARIANTS.iter().map(|kind| (*kind, of_kind(kind))).collect()
}

/// How many living monsters of each species there are, and how many drops, portals and allies.
fn census<'a>(entities: impl Iterator<Item = &'a Entity>) -> BTreeMap<String, usize> {
    let kinds = Species::VARIANTS
        .iter()
        .map(ToString::to_string)
        .chain(["loot", "portal", "companion", "shadow"].map(String::from));
    let mut counts: BTreeMap<_, _> = kinds.map(|kind| (kind, 0)).collect();
    for entity in entities.filter(|entity| !entity.status.dead) {
        let kind = match entity.kind {
            Kind::Monster(species) => species.to_string(),
            Kind::Gold(_) | Kind::Item(_) => "loot".into(),
            Kind::Portal(_) => "portal".into(),
            Kind::Ally(ally, _) => ally.to_string(),
            _ => continue,
        };
        *counts.entry(kind).or_default() += 1;
    }
    counts
}
