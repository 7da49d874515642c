//! What passes between an admitted player and the server.
//!
//! State travels in unreliable [`Snapshot`]s, each holding whatever its client has not yet
//! acknowledged, so a loss costs one send interval and never blocks what follows. Requests, answers
//! and announcements are reliable.

use glam::{IVec3, Vec3};
use serde::{Deserialize, Serialize};
use strum::{Display, FromRepr, IntoStaticStr, VariantArray};

use crate::Tick;
use crate::content::MapId;
use crate::entity::{EntityId, Kind, Pose, Private, Status};
use crate::request::{Answer, Request};
use crate::systems::abilities::Ability;
use crate::systems::chat::ChatLine;
use crate::systems::mechanisms::Mechanisms;

/// The version of the wire format. Peers of different versions do not play together.
pub const VERSION: u32 = 3;

/// The most bytes in a snapshot. With ENet's headers it stays within IPv6's least MTU, 1280.
pub const MAX_SNAPSHOT: usize = 1180;

/// From a player.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ToServer {
    /// Unreliable, 30 times a second.
    Pulse(Pulse),
    /// Reliable.
    Request {
        /// Echoed in the answer.
        id: u32,
        /// The player through whom it is made.
        actor: EntityId,
        /// What is asked.
        request: Request,
    },
}

/// All that the server needs to hear continually. Each replaces the one before.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Pulse {
    /// The sender's clock.
    pub stamp_ms: u64,
    /// The snapshots that it has applied.
    pub ack: Ack,
    /// The maps that it has built.
    pub loaded: MapSet,
    /// Where its player stands, once it is in control.
    pub step: Option<Step>,
}

/// An owner's word on where its player is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The last placement that the owner has obeyed.
    pub epoch: u32,
    /// The server takes x and z only.
    pub pos: Vec3,
    /// As in [`Pose`].
    pub facing: u8,
    /// Counts dashes and charges, so that none is lost with a packet.
    pub lunges: u8,
}

/// The newest snapshot applied, and which of those just before it were.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ack {
    /// Its sequence number, or 0 for none.
    pub newest: u64,
    /// Bit n is set if snapshot `newest - n` was not applied.
    missed: u32,
}

impl Ack {
    /// Notes that snapshot `sequence` was applied.
    pub fn add(&mut self, sequence: u64) {
        let distance = u32::try_from(sequence.abs_diff(self.newest)).unwrap_or(u32::MAX);
        if sequence > self.newest {
            self.missed = !((!self.missed).unbounded_shl(distance) | 1);
            self.newest = sequence;
        } else {
            self.missed &= !1u32.unbounded_shl(distance);
        }
    }

    /// Whether snapshot `sequence` is known to have been applied.
    pub fn covers(self, sequence: u64) -> bool {
        self.newest.checked_sub(sequence).is_some_and(|age| age < 32 && self.missed >> age & 1 == 0)
    }
}

/// Some of the maps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapSet(u32);

impl MapSet {
    /// Adds a map, and says whether it is new.
    pub fn insert(&mut self, map: MapId) -> bool {
        let new = !self.contains(map);
        self.0 |= 1 << map as u32;
        new
    }

    /// Its maps, in order.
    pub fn iter(self) -> impl Iterator<Item = MapId> {
        MapId::VARIANTS.iter().copied().filter(move |map| self.contains(*map))
    }

    /// Whether it has the map.
    pub fn contains(self, map: MapId) -> bool {
        self.0 >> map as u32 & 1 == 1
    }
}

/// From the server.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ToClient {
    /// The player is admitted.
    Welcome {
        /// Their entity, which a snapshot will bring.
        you: EntityId,
        /// The server's wall clock when its own time was 0, since the Unix epoch.
        epoch_ms: u64,
    },
    /// The state of entities.
    Snapshot(Snapshot),
    /// To a request.
    Answer {
        /// As in the request.
        id: u32,
        /// Yes, or why not.
        answer: Answer,
        /// The first tick whose snapshot shows the outcome.
        shown_at: Tick,
    },
    /// An event that must not be lost.
    Event(Event),
    /// Text for the player to read.
    Announcement(String),
    /// What a player said.
    Chat(ChatLine),
    /// The state of the dungeon that the player is in.
    Mechanisms {
        /// As of which frame.
        tick: Tick,
        /// All of it.
        state: Mechanisms,
        /// Whether it only repeats the last, as it does once a second.
        is_reminder: bool,
    },
}

impl ToClient {
    /// Whether it is sent until it arrives. A reminder is not, so that no lost datagram delays it.
    pub fn is_reliable(&self) -> bool {
        !matches!(self, Self::Snapshot(_) | Self::Mechanisms { is_reminder: true, .. })
    }
}

/// One datagram of what a client has not acknowledged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Counts this client's snapshots, from 1.
    pub sequence: u64,
    /// The frame that it shows.
    pub tick: Tick,
    /// The server's time at that frame.
    pub time_ms: u64,
    /// How many snapshots this tick's news takes.
    pub parts: u16,
    /// The stamp of the newest pulse that the server had.
    pub heard_ms: u64,
    /// Entities that have left view.
    pub gone: Vec<EntityId>,
    /// Entities in view.
    pub updates: Vec<Update>,
    /// Cosmetic events, sent once.
    pub events: Vec<Event>,
}

/// News of one entity. Until its spawn is acknowledged it has every group that the peer may know.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// Which.
    pub id: EntityId,
    /// What it is.
    pub kind: Option<Box<Kind>>,
    /// Where it is.
    pub pose: Option<PackedPose>,
    /// How it is.
    pub status: Option<Box<Status>>,
    /// What only its owner knows.
    pub private: Option<Box<Private>>,
}

/// A [`Pose`] to the centimetre.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedPose {
    pos_cm: IVec3,
    facing: u8,
    stamp_ms: u64,
    resting: bool,
}

/// Metres as they are sent. It rounds by a cast, as `round` is a library call on baseline x86-64.
#[inline]
pub fn centimetres(metres: f32) -> i32 {
    let exact = f64::from(metres * 100.0);
    (exact + 0.5f64.copysign(exact)) as i32
}

impl From<Pose> for PackedPose {
    fn from(Pose { pos, facing, stamp_ms, resting }: Pose) -> Self {
        Self { pos_cm: pos.to_array().map(centimetres).into(), facing, stamp_ms, resting }
    }
}

impl From<PackedPose> for Pose {
    fn from(PackedPose { pos_cm, facing, stamp_ms, resting }: PackedPose) -> Self {
        Self { pos: pos_cm.as_vec3() / 100.0, facing, stamp_ms, resting }
    }
}

/// Something that an actor did or suffered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// Only peers that have acknowledged this entity hear of it.
    pub actor: EntityId,
    /// What happened.
    pub what: EventKind,
}

/// The kinds of [`Event`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EventKind {
    /// It struck a blow.
    Swing,
    /// It took this much damage.
    Hit(u32),
    /// It dashed or charged.
    Skill,
    /// It fell. The only one that is sent reliably.
    Death,
    /// It cast an ability.
    Cue(Ability),
    /// It petted the animal with this index.
    Pet(u8),
}

/// Why a connection was refused or ended. The numbers travel in ENet's disconnect command, and
/// mean the same in every version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, FromRepr)]
#[strum(serialize_all = "kebab-case")]
#[repr(u32)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The other end fell silent.
    TimedOut = 0,
    /// The player chose to leave.
    Left = 1,
    /// The proof of the password failed.
    WrongPassword = 2,
    /// The server has `max_players` already.
    ServerFull = 3,
    /// The two ends differ in [`VERSION`].
    WrongVersion = 4,
    /// Someone with another key is playing that character.
    CharacterInUse = 5,
    /// The character's name, its kit or what was brought is impossible.
    BadCharacter = 6,
    /// By the console.
    Kicked = 7,
    /// The same player connected again.
    Replaced = 8,
    /// The server is stopping.
    ServerStopped = 9,
    /// The client sent nonsense, or far too much.
    Misbehaved = 10,
}

/// The bytes of a message.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(message, Vec::with_capacity(256)).expect("a vector has room for anything")
}

/// The length of [`encode`]'s result.
pub fn encoded_len(message: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(message, postcard::ser_flavors::Size::default())
        .expect("counting cannot fail")
}

/// The message that `bytes` holds, unless they hold anything else or anything more.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::take_from_bytes(bytes)
        .ok()
        .and_then(|(message, rest)| rest.is_empty().then_some(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ack_covers_what_was_applied_and_nothing_else() {
        let mut ack = Ack::default();
        [1, 2, 5, 4, 9].into_iter().for_each(|sequence| ack.add(sequence));
        let covered =
            |ack: Ack| (1..200).filter(|sequence| ack.covers(*sequence)).collect::<Vec<_>>();
        assert_eq!(covered(ack), [1, 2, 4, 5, 9]);
        [100, 3, 70].into_iter().for_each(|sequence| ack.add(sequence));
        assert_eq!(covered(ack), [70, 100]);
    }
}
