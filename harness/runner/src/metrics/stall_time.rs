//! What checks ask of the measurements: how much of a peer's trouble was not the game's doing.

use botnight_link::{Direction, LinkSpec};
use botnight_probe::WaitKind;

use super::Metrics;
use super::lane::{Lane, OUTAGE_US};
use super::stalls::{self, Stall, Why};
use crate::engine::PeerId;
use crate::time::{MILLISECOND, SECOND};

/// A peer that is held up for less than this at a time is slow, but still takes in its news.
const FROZEN_US: u64 = 200 * MILLISECOND;
/// A shorter delay is one that smoothing can hide.
const VISIBLE_US: u64 = 100 * MILLISECOND;
/// The longest that a transport waits to send something again, before it gives the connection up.
const LONGEST_BACKOFF_US: u64 = 30 * SECOND;
/// The chance that a message needs more resends than are waited for.
const BAD_LUCK: f64 = 1e-6;
/// What a sender adds to the round trip, before it takes a message for lost.
const RESEND_MARGIN_US: u64 = 100 * MILLISECOND;

/// What held up the news between some peers and their server, over some stretch.
pub(crate) struct StallTime {
    /// For how much of it a peer was frozen, a link was out, or a sender was backing off from that.
    pub(crate) total_us: u64,
    /// Whether one of those lasted a second or more.
    pub(crate) had_outage: bool,
    /// How long news takes over their links.
    pub(crate) lag_us: u64,
    /// How long a message may need besides, if their links or transports lost some about then.
    pub(crate) resend_us: u64,
}

impl StallTime {
    /// The longest that a reliable message may have been held up, beyond its link's usual delay.
    pub(crate) fn held_up_us(&self) -> u64 {
        self.total_us + self.resend_us
    }
}

impl Metrics<'_> {
    /// What held up `peers`, their links and their server between two times.
    pub(crate) fn stall_time(
        &self,
        peers: &[PeerId],
        from_us: u64,
        to_us: u64,
        now: u64,
    ) -> StallTime {
        let lanes = || peers.iter().flat_map(|&id| &self.peers[id].lanes);
        let frozen = Vec::from_iter(self.frozen(peers, from_us, to_us, now));
        let earlier_us = from_us.saturating_sub(LONGEST_BACKOFF_US);
        let outages = Vec::from_iter(lanes().flat_map(|it| it.outages(earlier_us, to_us, now)));
        // Each failed try doubles a sender's wait, so the next may be as far off as the first.
        let with_backoff = outages
            .iter()
            .map(|it| Stall { to_us: it.to_us + it.length_us().min(LONGEST_BACKOFF_US), ..*it });
        let is_outage = |it: &Stall| it.length_us() >= OUTAGE_US && it.overlaps(from_us, to_us);
        StallTime {
            total_us: covered_us(frozen.iter().copied().chain(with_backoff), from_us, to_us),
            had_outage: frozen.iter().chain(&outages).any(is_outage),
            lag_us: peers.iter().map(|&id| self.lag_us(id)).sum(),
            resend_us: peers
                .iter()
                .map(|&id| self.resend_us(id, from_us, now).max(self.throttled_us(id, from_us)))
                .sum(),
        }
    }

    /// For how long one peer was frozen, from a time until now.
    pub(crate) fn frozen_us(&self, id: PeerId, from_us: u64, now: u64) -> u64 {
        let stalls = self.peers[id].meter.stalls(from_us, now, now);
        covered_us(stalls.filter(|it| it.length_us() >= FROZEN_US), from_us, now)
    }

    /// How often `peers`, their links or their server delayed news by more than smoothing hides.
    pub(crate) fn visible_delays(&self, peers: &[PeerId], from_us: u64, now: u64) -> u64 {
        let [observer, sender] = [peers[0], peers[peers.len() - 1]];
        let lanes = [(observer, Direction::Down), (sender, Direction::Up)];
        let lanes = lanes.iter().map(|&(id, way)| &self.peers[id].lanes[way as usize]);
        let on_links = lanes.flat_map(|lane| lane.stalls(from_us, now, now));
        let stalls = self.stalls_of(peers, from_us, now, now).chain(on_links);
        stalls.filter(|it| it.length_us() >= VISIBLE_US).count() as u64
    }

    fn frozen(
        &self,
        peers: &[PeerId],
        from: u64,
        to: u64,
        now: u64,
    ) -> impl Iterator<Item = Stall> {
        self.stalls_of(peers, from, to, now).filter(|it| it.length_us() >= FROZEN_US)
    }

    /// The stalls of `peers` and their server, but for the time that the first took to get in.
    fn stalls_of(
        &self,
        peers: &[PeerId],
        from_us: u64,
        to_us: u64,
        now: u64,
    ) -> impl Iterator<Item = Stall> {
        let server = self.server.filter(|server| !peers.contains(server));
        peers.iter().copied().chain(server).flat_map(move |id| {
            let is_joining =
                move |it: &Stall| id == peers[0] && matches!(it.why, Why::Down | Why::Stranded);
            self.peers[id].meter.stalls(from_us, to_us, now).filter(move |it| !is_joining(it))
        })
    }

    /// A sender waits a round trip for its first resend, and twice as long for each next. This is
    /// how long it takes until so many have failed that only [`BAD_LUCK`] explains it.
    fn resend_us(&self, id: PeerId, since_us: u64, now: u64) -> u64 {
        let lanes = &self.peers[id].lanes;
        let loss = lanes.iter().map(Lane::loss).fold(0.0, f64::max);
        let round_trip_us = lanes.iter().map(Lane::mean_delay_us).sum::<u64>();
        // What a frozen peer acknowledges late, the sender takes for a round trip, and for jitter.
        let peer = [id];
        let freezes = self.frozen(&peer, since_us.saturating_sub(LONGEST_BACKOFF_US), now, now);
        let freezes = freezes.filter(|it| it.why != Why::Down).map(|it| it.length_us());
        let freeze_us = freezes.filter(|&us| us >= OUTAGE_US).max().unwrap_or(0);
        let first_us = round_trip_us + round_trip_us / 4 + RESEND_MARGIN_US + 2 * freeze_us;
        let tries = libm::log(BAD_LUCK) / libm::log(loss.min(0.99));
        let all_us = ((libm::exp2(tries) - 1.0) * first_us as f64) as u64;
        let all_us = all_us.min(LONGEST_BACKOFF_US);
        // An earlier message that is still being resent holds up those behind it.
        let matters = |lost_us: u64| lost_us + all_us + SECOND >= since_us;
        if lanes.iter().filter_map(Lane::last_loss_us).any(matters) { all_us } else { 0 }
    }

    /// From a time until just after a transport last dropped messages between a client and its server.
    fn throttled_us(&self, id: PeerId, since_us: u64) -> u64 {
        let until_us = self.peers[id].throttled_us.map_or(0, |us| us + SECOND);
        until_us.saturating_sub(since_us).min(LONGEST_BACKOFF_US)
    }

    /// Notes that a transport is dropping unreliable messages between a client and its server.
    pub(crate) fn throttled(&mut self, id: PeerId, now: u64) {
        self.peers[id].throttled_us = Some(now);
    }

    /// How long a datagram takes of late on a peer's link, the slower way.
    pub(crate) fn lag_us(&self, id: PeerId) -> u64 {
        self.peers[id].lanes.iter().map(Lane::delay_us).max().unwrap_or(0)
    }

    pub(crate) fn link_set(&mut self, id: PeerId, spec: &LinkSpec, now: u64) {
        for way in [Direction::Up, Direction::Down] {
            self.peers[id].lanes[way as usize].set_cut(spec.settings(way).is_cut(), now);
        }
    }

    /// Notes whether each direction of a client's link has datagrams on their way.
    pub(crate) fn in_flight(&mut self, id: PeerId, any: [bool; 2], now: u64) {
        self.peers[id].lanes.iter_mut().zip(any).for_each(|(it, any)| it.set_in_flight(any, now));
    }

    /// Whether a client's link lets nothing through, one way or both.
    pub(crate) fn is_cut(&self, id: PeerId) -> bool {
        self.peers[id].lanes.iter().any(Lane::is_cut)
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

/// How much of a stretch some stalls cover between them.
fn covered_us(stalls: impl Iterator<Item = Stall>, from_us: u64, to_us: u64) -> u64 {
    stalls::covered_us(stalls.map(|it| (it.from_us.max(from_us), it.to_us.min(to_us))))
}
