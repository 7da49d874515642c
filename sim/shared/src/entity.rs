//! Entities, alike on every peer, with their properties grouped by who may know them.
//!
//! | group | goes to | when |
//! |---|---|---|
//! | [`Kind`] | everyone | at spawn only |
//! | [`Pose`] | all but the owner | at the kind's rate |
//! | [`Status`] | everyone | on change |
//! | [`Private`] | the owner only | on change, at once |

use std::fmt;

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::Tick;
use crate::content::{ItemKind, MapId, Species, Title};
use crate::request::Refusal;
use crate::sheet::{Item, MAX_GOLD, Sheet};
use crate::systems::abilities::Casting;
use crate::systems::allies::Ally;
use crate::systems::duel::Duel;
use crate::systems::tags::Tags;
use crate::systems::town::DUMMY_HP;

/// Names an entity for one life of the server. None is used twice.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntityId(pub u32);

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// One copy of a map: the only one, or a party's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Zone {
    /// The map.
    pub map: MapId,
    /// 0 unless the map is instanced.
    pub instance: u32,
}

impl Zone {
    /// The zone of a map that is not instanced.
    pub const fn open(map: MapId) -> Self {
        Self { map, instance: 0 }
    }
}

/// What one peer's copy of an entity does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is simulated here.
    Local,
    /// It is steered here.
    Owner,
    /// It resolves its player's fights and pickups, on the server.
    Proxy,
    /// It is only shown.
    Puppet,
}

/// What an entity is, with the fields that never change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A character, by name.
    Player(String),
    /// A monster.
    Monster(Species),
    /// Gold on the ground.
    Gold(u64),
    /// An item on the ground.
    Item(Item),
    /// A way to another map.
    Portal(MapId),
    /// Someone who fights for this player.
    Ally(Ally, EntityId),
    /// Something to practise on.
    Dummy,
    /// A shared object, which players select and activate.
    Shrine,
    /// It stands for as long as a raid lasts. Its health is how many raiders are left.
    Banner,
}

impl Kind {
    /// Whether it is sent at this tick: 30 times a second for players, and 20 for the rest.
    pub fn is_due(&self, tick: Tick) -> bool {
        tick.is_multiple_of(if matches!(self, Self::Player(_)) { 2 } else { 3 })
    }

    /// Whether everyone in its zone sees it, however far away.
    pub fn is_always_relevant(&self) -> bool {
        matches!(self, Self::Player(_) | Self::Portal(_) | Self::Banner)
    }
}

/// The plain data that an entity is built from.
#[derive(Debug, Clone, PartialEq)]
pub struct Spawn {
    /// What.
    pub kind: Kind,
    /// On which map.
    pub zone: Zone,
    /// Where.
    pub pos: Vec3,
}

/// Where an entity is.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pose {
    /// In metres, with y up.
    pub pos: Vec3,
    /// In 256ths of a turn, from +x toward +z.
    pub facing: u8,
    /// When this was so, by the clock of whoever moves the entity.
    pub stamp_ms: u64,
    /// It has stopped, and no newer pose may follow: do not extrapolate.
    pub resting: bool,
}

/// What anyone who sees an entity knows of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// Its map.
    pub zone: Zone,
    /// Health.
    pub hp: u32,
    /// Whether it has fallen.
    pub dead: bool,
    /// Mana.
    pub mana: u32,
    /// A player's level.
    pub level: u32,
    /// A player's title.
    pub title: Option<Title>,
    /// What it is seen to wield.
    pub weapon: Option<ItemKind>,
    /// Blows struck. Swing events may be lost, but this count is not.
    pub swings: u32,
    /// Which blow of the combo its last was, from 1 to 3, or 0 once the combo has lapsed.
    pub combo: u8,
    /// Its timed effects.
    pub tags: Tags,
    /// Taken off each blow that it suffers, down to 1.
    pub armour: u32,
    /// Which bit stands for this player in `selected`, once they have selected anything.
    pub bit: Option<u8>,
    /// A bit for each player who has selected it.
    pub selected: u64,
}

/// What only a player's owner knows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Private {
    /// The character.
    pub sheet: Sheet,
    /// Where the server last put the player.
    pub placement: Placement,
    /// How often the server has refused a step.
    pub thrown_back: u32,
    /// Whether the owner is in control.
    pub bound: bool,
    /// Whether the packs nearby have appeared.
    pub settled: bool,
    /// The map that the player waits for, at a portal.
    pub travelling: Option<MapId>,
    /// The party's members, leader first, or nobody.
    pub party: Vec<String>,
    /// Who last invited the player.
    pub invited_by: Option<EntityId>,
    /// Who last asked the player to trade.
    pub trade_asked_by: Option<EntityId>,
    /// The open trade.
    pub trade: Option<TradeView>,
    /// How many trades have ended.
    pub trades_ended: u32,
    /// Why the last of them ended without an exchange, if it did.
    pub trade_refusal: Option<Refusal>,
    /// Its abilities.
    pub casting: Casting,
    /// Its duel.
    pub duel: Duel,
}

impl Private {
    /// Whether the player could pick up a drop of this kind.
    pub fn has_room_for(&self, drop: &Kind) -> bool {
        match drop {
            Kind::Gold(gold) => self.sheet.gold.saturating_add(*gold) <= MAX_GOLD,
            Kind::Item(_) => self.sheet.bag_free() > 0,
            _ => false,
        }
    }
}

/// A move made by the server. The owner jumps there, and its earlier steps are void.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// Counts placements. Steps carry it.
    pub epoch: u32,
    /// Where, as x and z.
    pub at: Vec2,
}

/// An open trade, as one side sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TradeView {
    /// The other side's player.
    pub with: EntityId,
    /// Names the present offers. An acceptance of any others is refused.
    pub terms: u32,
    /// This side.
    pub mine: TradeSide,
    /// The other.
    pub theirs: TradeSide,
}

/// One side of a trade.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TradeSide {
    /// The items on offer.
    pub items: Vec<Item>,
    /// The gold on offer, as it was asked for. The server lets no negative amount through.
    pub gold: i64,
    /// Whether it has made an offer, be it of nothing.
    pub offered: bool,
    /// Whether it has locked.
    pub locked: bool,
    /// Whether it has accepted.
    pub accepted: bool,
}

/// One peer's copy of an entity.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Entity {
    /// The same on every peer.
    pub id: EntityId,
    /// What this copy does.
    pub role: Role,
    /// What it is.
    pub kind: Kind,
    /// Where it is.
    pub pose: Pose,
    /// How it is.
    pub status: Status,
    /// For a player, on the server and on its owner.
    pub private: Option<Box<Private>>,
}

impl Entity {
    /// The one way that an entity comes to be, on any peer.
    pub fn spawn(id: EntityId, role: Role, Spawn { kind, zone, pos }: Spawn) -> Self {
        let hp = match kind {
            Kind::Monster(species) => species.stats().hp,
            Kind::Dummy => DUMMY_HP,
            _ => 0,
        };
        let status = Status {
            zone,
            hp,
            dead: false,
            mana: 0,
            level: 0,
            title: None,
            weapon: None,
            swings: 0,
            combo: 0,
            tags: Tags::default(),
            armour: 0,
            bit: None,
            selected: 0,
        };
        let pose = Pose { pos, resting: true, ..Pose::default() };
        Self { id, role, kind, pose, status, private: None }
    }

    /// Its x and z.
    pub fn at(&self) -> Vec2 {
        self.pose.pos.xz()
    }

    /// Its name, if it is a player.
    pub fn name(&self) -> Option<&str> {
        if let Kind::Player(name) = &self.kind { Some(name) } else { None }
    }

    /// Whether it is a monster that has not fallen.
    pub fn is_living_monster(&self) -> bool {
        matches!(self.kind, Kind::Monster(_)) && !self.status.dead
    }

    /// Whether it is in the same zone as `other`, and no farther from it along the ground.
    pub fn is_within(&self, metres: f32, other: &Self) -> bool {
        self.status.zone == other.status.zone
            && self.at().distance_squared(other.at()) <= metres * metres
    }
}
