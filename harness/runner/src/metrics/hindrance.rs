//! What checks ask of the measurements: how much of a peer's trouble was not the game's doing.

use botnight_events::Sample;
use botnight_probe::WaitKind;

use super::Metrics;
use super::delays::Route;
use super::lane::Lane;
use crate::engine::PeerId;

/// What held up the news between two peers over some stretch.
pub(crate) struct Hindrance {
    /// How much of the stretch it covered.
    pub(crate) total_us: u64,
    /// The longest single hold-up that reached into it.
    pub(crate) longest_us: u64,
    /// How many were too long for smoothing to hide.
    pub(crate) noticeable: u64,
}

impl Metrics<'_> {
    /// What held up news from `sender` to `observer`. If they are one, its way to the server and back.
    pub(crate) fn hindrance(
        &self,
        observer: PeerId,
        sender: PeerId,
        from_us: u64,
        to_us: u64,
        now: u64,
    ) -> Hindrance {
        let route =
            Route { peers: &self.peers, server: self.server, observer, sender: Some(sender) };
        route.delays(Sample::lasting(from_us, to_us), now).hindrance(self.peers[observer].name)
    }

    /// How long a datagram takes of late on a peer's link, the slower way.
    pub(crate) fn lag_us(&self, id: PeerId) -> u64 {
        self.peers[id].lanes.iter().map(Lane::delay_us).max().unwrap_or(0)
    }

    /// How far behind the runner is in reading a peer's probe.
    pub(crate) fn backlog_us(&self, id: PeerId) -> u64 {
        self.peers[id].meter.backlog.length_us()
    }

    /// When the oldest of a peer's open waits of one kind began.
    pub(crate) fn oldest_wait(&self, id: PeerId, kind: WaitKind) -> Option<u64> {
        self.peers[id].meter.oldest_wait(kind)
    }

    /// Notes that news of the entity with this name begins at a client, as its player's does.
    pub(crate) fn add_source(&mut self, name: &str, id: PeerId) {
        self.players.insert(name.into(), id);
    }

    /// The peer whose player others know by this name.
    pub(crate) fn player(&self, name: &str) -> Option<PeerId> {
        self.players.get(name).copied()
    }
}
