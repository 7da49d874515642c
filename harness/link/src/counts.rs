//! What a link did.

use std::ops::AddAssign;

use crate::{Direction, LinkSpec};

/// A link under one setting. A datagram counts under the setting that it entered by.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// What was asked for.
    pub spec: LinkSpec,
    /// When the setting began.
    pub since_us: u64,
    /// From the client to the server.
    pub up: Counts,
    /// From the server to the client.
    pub down: Counts,
}

/// One direction's datagrams: `packets + duplicated` is `delivered + lost + dropped`, plus those
/// still in flight.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Datagrams that entered.
    pub packets: u64,
    /// Their payload.
    pub bytes: u64,
    /// Datagrams that came out, copies included.
    pub delivered: u64,
    /// Taken by random or burst loss, an outage or a cut.
    pub lost: u64,
    /// Refused by a full queue, or for being over the MTU.
    pub dropped: u64,
    /// Sent twice.
    pub duplicated: u64,
    /// Overtaken by a later datagram.
    pub reordered: u64,
    /// Delivered with a flipped bit.
    pub corrupted: u64,
}

impl Usage {
    /// One direction's counts.
    pub fn counts(&self, direction: Direction) -> &Counts {
        match direction {
            Direction::Up => &self.up,
            Direction::Down => &self.down,
        }
    }

    pub(crate) fn counts_mut(&mut self, direction: Direction) -> &mut Counts {
        match direction {
            Direction::Up => &mut self.up,
            Direction::Down => &mut self.down,
        }
    }
}

impl Counts {
    /// Datagrams that have entered, and neither come out nor been given up.
    pub fn in_flight(&self) -> u64 {
        self.packets + self.duplicated - self.delivered - self.lost - self.dropped
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.packets += more.packets;
        self.bytes += more.bytes;
        self.delivered += more.delivered;
        self.lost += more.lost;
        self.dropped += more.dropped;
        self.duplicated += more.duplicated;
        self.reordered += more.reordered;
        self.corrupted += more.corrupted;
    }
}
