//! The client as a whole: hearing the server, running a frame, and what a player can see and do.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem};

use glam::{Vec2, Vec3};
use sim_shared::content::MapId;
use sim_shared::entity::{Entity, EntityId, Private, Role};
use sim_shared::map::Map;
use sim_shared::message::{Ack, Event, Happening, MapSet, Pulse, Snapshot, ToClient, ToServer};
use sim_shared::movement::{Lunge, MAX_UNCONFIRMED};
use sim_shared::request::{Answer, Request};
use sim_shared::systems::abilities::Policy;
use sim_shared::systems::chat::Line;
use sim_shared::systems::mechanisms::Mechanisms;
use sim_shared::{Defect, Tick, millis};

use crate::casting::Caster;
use crate::owner::Owner;
use crate::replicas::Replicas;
use crate::requests::Requests;
use crate::smoothing::SenderClock;
use crate::{Notice, Replica, Ticket};

/// How many lines of chat stay on screen.
const CHAT_LINES: usize = 16;

/// How far a player has got on the way in. Each stage includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The server has answered.
    Connected,
    /// It has let the player in.
    Authenticated,
    /// The player's own entity has arrived.
    Spawned,
    /// So has all else that is in view.
    Synchronised,
    /// The map is built here.
    MapLoaded,
    /// The server has handed over control. This is ready.
    Bound,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = [
            "connected",
            "authenticated",
            "own player spawned",
            "synchronised",
            "map loaded",
            "player bound",
        ];
        write!(f, "stage {} of {}, {}", *self as usize + 1, name.len(), name[*self as usize])
    }
}

/// One connection's view of the world, and its controls.
#[derive(Debug, Default)]
pub struct Client {
    pub(crate) defect: Option<Defect>,
    now: Duration,
    frames: u64,
    /// The player's entity and the server's epoch, once welcomed.
    pub(crate) welcome: Option<(EntityId, u64)>,
    replicas: Replicas,
    maps: Vec<Arc<Map>>,
    loaded: MapSet,
    owner: Owner,
    requests: Requests,
    ack: Ack,
    /// The newest tick heard of, and the sequence numbers of its parts that have arrived.
    newest: (Tick, Vec<u64>),
    /// The newest tick of which every part has arrived.
    synced: Tick,
    /// The first tick that had the player's own entity.
    spawned_at: Option<Tick>,
    /// When the newest pulse was sent that `synced` reflects.
    confirmed: Duration,
    /// The server's time at `synced`.
    pub(crate) synced_time: Option<Duration>,
    pub(crate) server_clock: SenderClock,
    pub(crate) quickest_round_trip: Option<Duration>,
    /// Read only under [`Defect::NoClockOffset`].
    pub(crate) own_wall_clock: Duration,
    pub(crate) caster: Caster,
    /// The newest state heard of any dungeon, with its tick.
    pub(crate) mechanisms: Option<(Tick, Mechanisms)>,
    chat: VecDeque<Line>,
    last_gone: Option<EntityId>,
    outbox: Vec<ToServer>,
    pub(crate) notices: Vec<Notice>,
}

/// Driving it.
impl Client {
    /// A client that has heard nothing yet, and makes the mistake `defect`.
    pub fn new(defect: Option<Defect>) -> Self {
        Self { defect, replicas: Replicas { defect, ..Replicas::default() }, ..Self::default() }
    }

    /// Takes a message that arrived at `now`.
    pub fn hear(&mut self, message: ToClient, now: Duration) {
        match message {
            ToClient::Welcome { you, epoch_ms } => self.welcome = Some((you, epoch_ms)),
            ToClient::Snapshot(snapshot) => self.apply(snapshot, now),
            ToClient::Answer { id, answer, shown_at } => {
                self.requests.settle(Ticket(id), answer, shown_at, &mut self.notices);
            }
            ToClient::Event(event) => self.witness(event),
            ToClient::Announcement(text) => self.notices.push(Notice::Announced(text)),
            ToClient::Chat(line) => {
                self.chat.drain(..self.chat.len().saturating_sub(CHAT_LINES - 1));
                self.chat.push_back(line);
            }
            // A reminder can overtake a change, and a change a reminder.
            ToClient::Mechanisms { tick, state, .. } => {
                self.mechanisms.take_if(|(held, _)| *held < tick);
                self.mechanisms.get_or_insert((tick, state));
            }
        }
    }

    /// The map that must be built and handed to [`Client::add_map`] before play can go on.
    pub fn missing_map(&self) -> Option<MapId> {
        let here = self.me()?.status.zone.map;
        [Some(here), self.private()?.travelling]
            .into_iter()
            .flatten()
            .find(|map| !self.loaded.contains(*map))
    }

    /// Takes a map that has been built.
    pub fn add_map(&mut self, map: Arc<Map>) {
        if self.loaded.insert(map.id()) {
            self.maps.push(map);
        }
    }

    /// Moves the player, draws the others, and on every other frame reports to the server.
    pub fn frame(&mut self, now: Duration) {
        let before = mem::replace(&mut self.now, now);
        self.frames += 1;
        self.steer(before);
        self.run_abilities();
        self.replicas.draw(before, now);
        if self.private().is_some_and(|private| private.travelling.is_none()) {
            self.requests.arrive(self.synced, &mut self.notices);
        }
        if self.welcome.is_some() && self.frames.is_multiple_of(2) {
            let pose = self.me().filter(|_| self.is_ready()).map(|me| me.pose);
            let step = pose.map(|pose| self.owner.step(pose));
            let pulse = Pulse { stamp_ms: millis(now), ack: self.ack, loaded: self.loaded, step };
            self.outbox.push(ToServer::Pulse(pulse));
        }
    }

    /// Takes what is to be sent.
    pub fn outbox(&mut self) -> impl Iterator<Item = ToServer> {
        self.outbox.drain(..)
    }

    /// Takes what has happened since the last call.
    pub fn notices(&mut self) -> impl Iterator<Item = Notice> {
        self.notices.drain(..)
    }

    fn apply(&mut self, snapshot: Snapshot, now: Duration) {
        // It overtook the welcome. Left unacknowledged, its news will come again.
        let Some((you, _)) = self.welcome else { return };
        let (newest, parts) = &mut self.newest;
        if snapshot.tick < *newest || parts.contains(&snapshot.sequence) {
            snapshot.updates.iter().for_each(|update| self.replicas.fill_in(update, now));
            return;
        }
        if snapshot.tick > mem::replace(newest, snapshot.tick) {
            parts.clear();
        }
        parts.push(snapshot.sequence);
        if parts.len() >= usize::from(snapshot.parts) {
            self.synchronise(&snapshot, now);
        }
        self.ack.add(snapshot.sequence);
        self.last_gone = snapshot.gone.last().copied().or(self.last_gone);
        for id in snapshot.gone {
            self.replicas.remove(id, &mut self.notices);
        }
        for update in snapshot.updates {
            let role = if update.id == you { Role::Owner } else { Role::Puppet };
            self.spawned_at = self.spawned_at.or((role == Role::Owner).then_some(snapshot.tick));
            self.replicas.apply(update, role, now, &mut self.notices);
        }
        snapshot.events.into_iter().for_each(|event| self.witness(event));
    }

    fn synchronise(&mut self, snapshot: &Snapshot, now: Duration) {
        self.synced = snapshot.tick;
        self.synced_time = Some(Duration::from_millis(snapshot.time_ms));
        self.server_clock.hear(snapshot.time_ms, now);
        self.confirmed = Duration::from_millis(snapshot.heard_ms);
        if snapshot.heard_ms > 0 {
            let round_trip = now.saturating_sub(self.confirmed);
            self.quickest_round_trip =
                Some(self.quickest_round_trip.unwrap_or(round_trip).min(round_trip));
        }
    }

    fn witness(&mut self, event: Event) {
        let is_cue = matches!(event.what, Happening::Cue(_));
        // The owner played this cue when it made the prediction.
        let is_played = Some(event.actor) == self.player()
            && matches!(event.what, Happening::Cue(it) if it.stats().policy == Policy::Predicted);
        if !is_played && self.replicas.by_id.contains_key(&event.actor) {
            self.caster.casts.cues += u32::from(is_cue);
            self.notices.push(Notice::Happened(event));
        }
    }

    fn steer(&mut self, before: Duration) {
        let (Some(private), Some(map)) = (self.private(), self.map().cloned()) else { return };
        self.owner.obey(private.placement);
        self.owner.drop_stalled_lunge(self.now);
        if self.can_move() {
            self.owner.advance(&map, self.now.saturating_sub(before));
        }
        self.owner.heading_for = None;
        let pose = self.owner.pose(&map, millis(self.now));
        self.me_mut().into_iter().for_each(|me| me.pose = pose);
    }

    fn me_mut(&mut self) -> Option<&mut Entity> {
        Some(&mut self.replicas.by_id.get_mut(&self.welcome?.0)?.entity)
    }
}

/// What a player sees.
impl Client {
    /// The time of the last frame.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// How far the player has got, given that the server has answered.
    pub fn stage(&self) -> Stage {
        match self.private() {
            None if self.welcome.is_none() => Stage::Connected,
            None => Stage::Authenticated,
            Some(_) if self.spawned_at.is_none_or(|tick| self.synced < tick) => Stage::Spawned,
            Some(_) if self.map().is_none() => Stage::Synchronised,
            Some(private) if !private.bound => Stage::MapLoaded,
            Some(_) => Stage::Bound,
        }
    }

    /// Whether the player is in control.
    pub fn is_ready(&self) -> bool {
        self.stage() == Stage::Bound
    }

    /// The id of the player's own entity, from the moment of admission.
    pub fn player(&self) -> Option<EntityId> {
        self.welcome.map(|(you, _)| you)
    }

    /// The entity that last left view.
    pub fn last_gone(&self) -> Option<EntityId> {
        self.last_gone
    }

    /// The player's own entity.
    pub fn me(&self) -> Option<&Entity> {
        self.get(self.welcome?.0)
    }

    /// What only the player knows.
    pub fn private(&self) -> Option<&Private> {
        self.me()?.private.as_deref()
    }

    /// The map that the player is on.
    pub fn map(&self) -> Option<&Arc<Map>> {
        let here = self.me()?.status.zone.map;
        let map = self.maps.iter().find(|map| map.id() == here)?;
        Some(if self.is_gate_open() { map.opened() } else { map })
    }

    /// An entity, if it is in view.
    pub fn get(&self, id: EntityId) -> Option<&Entity> {
        self.replicas.by_id.get(&id).map(Replica::entity)
    }

    /// All that is in view, in order of id.
    pub fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.replicas.by_id.values().map(Replica::entity)
    }

    /// The maps that it has.
    pub fn maps(&self) -> impl Iterator<Item = &Map> {
        self.maps.iter().map(Arc::as_ref)
    }

    /// The server's newest tick of which all news has arrived, or 0.
    pub fn tick(&self) -> Tick {
        self.synced
    }

    /// All that is in view but the player, in order of id.
    pub fn others(&self) -> impl Iterator<Item = &Replica> {
        self.replicas.by_id.values().filter(|replica| replica.entity.role == Role::Puppet)
    }

    /// The last few lines of chat, the oldest first.
    pub fn chat(&self) -> impl Iterator<Item = &Line> {
        self.chat.iter()
    }

    /// Whether the view shows the world as it was after the server heard of a frame later than `time`.
    pub fn is_fresher_than(&self, time: Duration) -> bool {
        self.confirmed > time
    }
}

/// What a player can do.
impl Client {
    /// Whether the player would move if steered.
    pub fn can_move(&self) -> bool {
        self.is_ready()
            && self.me().is_some_and(|me| !me.status.dead)
            && self.private().is_some_and(|private| private.travelling.is_none())
            && self.now.saturating_sub(self.confirmed) < MAX_UNCONFIRMED
    }

    /// Walks toward a place, for the next frame only.
    pub fn walk_toward(&mut self, place: Vec2) {
        self.owner.heading_for = Some(place);
    }

    /// Starts a dash or a charge, and says whether it could.
    pub fn lunge(&mut self, lunge: Lunge, toward: Vec2) -> bool {
        let can = self.can_move() && self.owner.can_lunge(self.now);
        let Some(map) = self.map().filter(|_| can).cloned() else { return false };
        self.owner.lunge(&map, lunge, toward, self.now, self.defect);
        if let (Some(Defect::ClientWritesState), Some(me)) = (self.defect, self.me_mut()) {
            me.status.mana = me.status.mana.saturating_sub(5);
        }
        true
    }

    /// Claims in the next pulse to stand at `pos`, by a lunge if so said. No honest player does.
    pub fn claim_step(&mut self, pos: Vec3, is_lunge: bool) {
        if let Some(map) = self.map().cloned() {
            self.owner.claim(&map, pos, is_lunge);
        }
    }

    /// Whether a dash or a charge is under way.
    pub fn is_lunging(&self) -> bool {
        self.owner.is_lunging()
    }

    /// Sends a request through `actor`, which for an honest player is their own entity.
    pub fn request(&mut self, actor: EntityId, request: Request) -> Ticket {
        let ticket = self.requests.add(&request, self.now, &mut self.notices);
        self.outbox.push(ToServer::Request { id: ticket.0, actor, request });
        ticket
    }

    /// The answer to a request, once its outcome is in view too.
    pub fn answer(&self, ticket: Ticket) -> Option<Answer> {
        self.requests.answer(ticket, self.synced)
    }
}
