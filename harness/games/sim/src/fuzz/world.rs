//! A checked server with all that surrounds it modelled: its disk, its map builder and its players.
//!
//! It takes an opening's recorded inputs and a case's made-up ones by the same door, so a case
//! carries on from exactly where real clients left off.

use std::time::Duration;

use botnight_events::Finding;
use botnight_probe::Gauge;
use sim_server::{Applicant, Connection, Effect, Input, Save, Settings};
use sim_shared::FRAME;
use sim_shared::content::MapId;
use sim_shared::entity::{Entity, EntityId};
use sim_shared::map::Atlas;
use sim_shared::message::{DisconnectReason, ToClient, ToServer};
use sim_shared::request::Answer;

use super::seat::{Line, Seat};
use crate::Checked;

/// Long enough for a kill or a request to land in the middle.
const JOB_TAKES: Duration = Duration::from_millis(40);

/// As in the sim's transport.
const SILENCE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub(super) struct World {
    pub(super) checked: Checked,
    /// In order of first admission.
    pub(super) seats: Vec<Seat>,
    pub(super) is_up: bool,
    /// To the last request.
    pub(super) answer: Option<Answer>,
    /// If set, it gets a copy of what the first seat is sent.
    pub(super) tap: Option<Vec<ToClient>>,
    settings: Settings,
    now: Duration,
    /// The last connection's number.
    connections: u32,
    disk: Save,
    /// Each with the time at which it is done.
    writing: Option<(Save, Duration)>,
    building: Vec<(MapId, Duration)>,
    errors: Vec<Finding>,
}

impl World {
    pub(super) fn new(settings: Settings, save: Save, atlas: Atlas) -> Self {
        Self {
            checked: Checked::new(settings.clone(), save.clone(), atlas),
            seats: Vec::new(),
            is_up: true,
            answer: None,
            tap: None,
            settings,
            now: Duration::ZERO,
            connections: 0,
            disk: save,
            writing: None,
            building: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// Begins another life of the server.
    pub(super) fn open(&mut self, settings: Settings, save: Save) {
        self.checked.restart(settings.clone(), save.clone());
        self.seats.iter_mut().for_each(|seat| seat.line = None);
        self.building.clear();
        (self.settings, self.disk, self.writing) = (settings, save, None);
        (self.is_up, self.now) = (true, Duration::ZERO);
    }

    /// The same, from the text of the last save that was finished.
    pub(super) fn reopen(&mut self) {
        match Save::from_json(&self.disk.to_json()) {
            Ok(save) => {
                let mut settings = self.settings.clone();
                settings.epoch_ms += sim_shared::millis(self.now + FRAME);
                self.open(settings, save);
            }
            Err(why) => self.checked.lose_save(&why.to_string()),
        }
    }

    /// Takes all that has been found since the last call.
    pub(super) fn findings(&mut self) -> impl Iterator<Item = Finding> {
        self.checked.findings().chain(self.errors.drain(..))
    }

    /// The first gauge that is over its cap, after a frame. No case is long enough to show that one
    /// does not come back down.
    pub(super) fn overflow(&self) -> Option<Finding> {
        let Gauge { name, value, cap, .. } =
            self.checked.gauges().into_iter().find(|it| it.value > it.cap)?;
        let message = format!("`{name}` is over its cap: it is {value}, and the cap is {cap}");
        Some(Finding::new("bounded", self.now.as_micros() as u64, message))
    }

    pub(super) fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.checked.server().entity(id)
    }

    /// A seat's connection, if it can send on it.
    pub(super) fn line(&self, seat: usize) -> Option<&Line> {
        self.seats[seat].line.as_ref().filter(|_| self.is_up && self.seats[seat].is_present())
    }

    pub(super) fn give(&mut self, input: Input) {
        let applicant = self.notice(&input);
        self.checked.apply(input);
        for effect in self.checked.effects().collect::<Vec<_>>() {
            self.carry_out(effect, applicant.as_ref());
        }
    }

    /// Makes a new connection for a seat.
    pub(super) fn dial(&mut self, seat: usize) {
        let applicant = self.seats[seat].applicant.clone();
        self.give(Input::Applied(Connection(self.connections + 1), applicant));
    }

    /// Runs a frame, after all that falls due before it.
    pub(super) fn frame(&mut self) {
        if !self.is_up {
            return;
        }
        let now = self.now + FRAME;
        while let Some(&(map, _)) = self.building.first().filter(|(_, done)| *done <= now) {
            self.give(Input::Built(map));
        }
        if self.writing.as_ref().is_some_and(|(_, done)| *done <= now) {
            self.give(Input::Saved(Ok(())));
        }
        (0..self.seats.len()).for_each(|seat| self.tend(seat));
        self.give(Input::Frame(now));
    }

    /// Does for a seat what its client and ENet would.
    fn tend(&mut self, index: usize) {
        let (seat, server) = (&self.seats[index], self.checked.server());
        match &seat.line {
            None if seat.is_present() && server.is_ready() => self.dial(index),
            Some(line) if self.now >= line.heard_at + SILENCE => {
                self.give(Input::Parted(line.connection, DisconnectReason::TimedOut));
            }
            Some(line) if server.tick().is_multiple_of(2) && seat.passes(server.tick()) => {
                let pulse = line.pulse(self.entity(line.player), None);
                self.give(Input::Message(line.connection, ToServer::Pulse(pulse)));
            }
            _ => {}
        }
    }

    /// Gives who is asking to play, if anyone is.
    fn notice(&mut self, input: &Input) -> Option<Applicant> {
        let now = self.now;
        match input {
            Input::Frame(now) => self.now = *now,
            Input::Applied(connection, applicant) => {
                self.connections = self.connections.max(connection.0);
                return Some(applicant.clone());
            }
            Input::Message(from, ToServer::Pulse(pulse)) => {
                let line = self.seat_on(*from)?.line.as_mut()?;
                line.follow(pulse);
                line.heard_at = now;
            }
            Input::Parted(connection, _) => self.seat_on(*connection)?.line = None,
            Input::Built(map) => self.building.retain(|(awaited, _)| awaited != map),
            Input::Saved(result) => self.disk = self.writing.take().filter(|_| result.is_ok())?.0,
            _ => {}
        }
        None
    }

    fn carry_out(&mut self, effect: Effect, applicant: Option<&Applicant>) {
        match effect {
            Effect::Send(to, message) => {
                if let (ToClient::Welcome { you, .. }, Some(applicant)) = (&message, applicant) {
                    self.admit(applicant, Line::new(to, *you, self.now));
                }
                self.deliver(to, message);
            }
            Effect::Dismiss(connection, why) => {
                if let Some(seat) = self.seat_on(connection) {
                    seat.line = None;
                    seat.is_sent_away = why != DisconnectReason::ServerStopped;
                }
            }
            Effect::Build(map) => self.building.push((map, self.now + JOB_TAKES)),
            Effect::Save(save) => self.writing = Some((save, self.now + JOB_TAKES)),
            Effect::Error(line) => {
                let message = format!("the server logged an error: {line}");
                self.errors.push(Finding::new("health", self.now.as_micros() as u64, message));
            }
            Effect::Stopped { .. } => self.is_up = false,
            _ => {}
        }
    }

    fn admit(&mut self, applicant: &Applicant, line: Line) {
        let known = self.seats.iter().position(|seat| seat.applicant.name == applicant.name);
        let index = known.unwrap_or(self.seats.len());
        self.seats.extend(known.is_none().then(|| Seat::new(applicant.clone())));
        let seat = &mut self.seats[index];
        (seat.applicant.identity, seat.line, seat.is_sent_away) =
            (applicant.identity, Some(line), false);
    }

    fn deliver(&mut self, to: Connection, message: ToClient) {
        if let ToClient::Answer { answer, .. } = message {
            self.answer = Some(answer);
        }
        self.seat_on(to).into_iter().for_each(|seat| seat.hear(&message));
        if let Some(tap) = &mut self.tap
            && self.seats.first().is_some_and(|seat| is_on(seat, to))
        {
            tap.push(message);
        }
    }

    fn seat_on(&mut self, connection: Connection) -> Option<&mut Seat> {
        self.seats.iter_mut().find(|seat| is_on(seat, connection))
    }
}

fn is_on(seat: &Seat, connection: Connection) -> bool {
    seat.line.as_ref().is_some_and(|line| line.connection == connection)
}
