//! A player with no client behind it: just enough state to keep a connection honest between cheats.

use std::time::Duration;

use glam::Vec3;
use sim_server::{Applicant, Connection};
use sim_shared::entity::{Entity, EntityId};
use sim_shared::message::{Pulse, Step, ToClient};

/// From one pulse to the next.
const PULSE_MS: u64 = 33;

/// One player's process, over all its lives.
#[derive(Debug, Clone)]
pub(super) struct Seat {
    pub(super) applicant: Applicant,
    /// Whether it is a host's own player, who starts and stops with the server.
    pub(super) is_local: bool,
    pub(super) is_running: bool,
    /// Whether it has been told not to come back.
    pub(super) is_sent_away: bool,
    pub(super) link: Link,
    /// The connection that the server has for it. After a kill that outlasts the process.
    pub(super) line: Option<Line>,
}

/// All of a link that shows above ENet, which mends the loss of anything reliable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Clear,
    /// Every third snapshot and pulse is lost.
    Lossy,
    Cut,
}

#[derive(Debug, Clone)]
pub(super) struct Line {
    pub(super) connection: Connection,
    pub(super) player: EntityId,
    pub(super) gone: Option<EntityId>,
    pub(super) heard_at: Duration,
    /// The last one sent, with whatever has been acknowledged since.
    pulse: Pulse,
    lunges: u8,
}

impl Link {
    pub(super) fn of(preset: &str) -> Self {
        match preset {
            "none" => Self::Clear,
            "cut" => Self::Cut,
            _ => Self::Lossy,
        }
    }
}

impl Seat {
    pub(super) fn new(applicant: Applicant) -> Self {
        let link = Link::Clear;
        Self { applicant, is_local: false, is_running: true, is_sent_away: false, link, line: None }
    }

    /// Whether it is trying to play, and can be heard.
    pub(super) fn is_present(&self) -> bool {
        self.is_running && !self.is_sent_away && self.link != Link::Cut
    }

    /// Whether the unreliable datagram with this number gets through.
    pub(super) fn passes(&self, number: u64) -> bool {
        self.is_present() && (self.link == Link::Clear || !number.is_multiple_of(3))
    }

    pub(super) fn hear(&mut self, message: &ToClient) {
        if let ToClient::Snapshot(snapshot) = message
            && self.passes(snapshot.sequence)
            && let Some(line) = &mut self.line
        {
            line.pulse.ack.add(snapshot.sequence);
            line.gone = snapshot.gone.last().copied().or(line.gone);
        }
    }
}

impl Line {
    pub(super) fn new(connection: Connection, player: EntityId, now: Duration) -> Self {
        Self { connection, player, gone: None, heard_at: now, pulse: Pulse::default(), lunges: 0 }
    }

    /// Carries on from a pulse, which may be a real client's.
    pub(super) fn follow(&mut self, pulse: &Pulse) {
        if pulse.stamp_ms > self.pulse.stamp_ms {
            (self.pulse.stamp_ms, self.pulse.loaded) = (pulse.stamp_ms, pulse.loaded);
            self.lunges = pulse.step.map_or(self.lunges, |step| step.lunges);
        }
    }

    /// The next pulse of a player who stands where the server has them, unless they claim otherwise.
    pub(super) fn pulse(&self, me: Option<&Entity>, claim: Option<(Vec3, bool)>) -> Pulse {
        let mut pulse = self.pulse;
        pulse.stamp_ms = pulse.stamp_ms.saturating_add(PULSE_MS);
        let Some((me, own)) = me.and_then(|me| Some((me, me.private.as_ref()?))) else {
            return pulse;
        };
        pulse.loaded.insert(own.travelling.unwrap_or(me.status.zone.map));
        let (pos, is_lunge) = claim.unwrap_or((me.pose.pos, false));
        let (epoch, lunges) = (own.placement.epoch, self.lunges.wrapping_add(is_lunge.into()));
        pulse.step = own.bound.then_some(Step { epoch, pos, facing: me.pose.facing, lunges });
        pulse
    }
}
