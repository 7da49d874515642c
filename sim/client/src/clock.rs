//! The server's clock as a client follows it, and what a client computes from it.

use std::time::Duration;

use sim_shared::Defect;
use sim_shared::systems::beat::{Beat, beat_at};
use sim_shared::systems::mechanisms::Mechanisms;

use crate::Client;

impl Client {
    /// Tells it what this machine's own wall clock reads, since the Unix epoch.
    pub fn read_wall_clock(&mut self, wall_clock: Duration) {
        self.own_wall_clock = wall_clock;
    }

    /// The time since the server started.
    pub fn server_time(&self) -> Option<Duration> {
        Some(self.heard_time()?.saturating_add(self.quickest_round_trip.unwrap_or_default() / 2))
    }

    /// The server's gameplay tick.
    pub fn beat(&self) -> Option<Beat> {
        self.server_time().map(beat_at)
    }

    /// The server's wall clock, since the Unix epoch. This machine's own plays no part in it.
    pub fn world_time(&self) -> Option<Duration> {
        Some(self.epoch()?.saturating_add(self.server_time()?))
    }

    /// What that clock read at [`Client::tick`].
    pub fn world_time_at_tick(&self) -> Option<Duration> {
        Some(self.epoch()?.saturating_add(self.synced_time?))
    }

    /// The state of the dungeon that the player is in.
    pub fn mechanisms(&self) -> Option<&Mechanisms> {
        let (_, state) = self.mechanisms.as_ref()?;
        (state.zone == self.me()?.status.zone).then_some(state)
    }

    /// Whether that dungeon's gate has risen, by a time that the server has surely reached.
    pub fn is_gate_open(&self) -> bool {
        let has_risen =
            |state: &Mechanisms| self.heard_time().is_some_and(|it| state.gate(it) >= 1.0);
        self.mechanisms().is_some_and(has_risen)
    }

    /// The server's time, less the trip that news of it takes.
    fn heard_time(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.server_clock.at(self.now())? / 1e3).ok()
    }

    /// The wall clock when the server started.
    fn epoch(&self) -> Option<Duration> {
        if self.defect == Some(Defect::NoClockOffset) {
            return Some(self.own_wall_clock.saturating_sub(self.server_time()?));
        }
        Some(Duration::from_millis(self.welcome?.1))
    }
}
