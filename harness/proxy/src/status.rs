//! A port's counters.

use std::net::SocketAddr;
use std::ops::AddAssign;

use botnight_link::{Counts, Usage};

/// A port's counters at one moment.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Status {
    /// The source addresses that are remembered, in order of arrival.
    pub clients: Vec<ClientStatus>,
    /// How many source addresses have been let in since the port opened.
    pub clients_seen: u64,
    /// What every link has done, those of forgotten clients included.
    pub totals: Totals,
    /// What went wrong outside the links.
    pub trouble: Trouble,
}

/// One source address.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ClientStatus {
    /// Where it sends from.
    pub address: SocketAddr,
    /// What its link has done.
    pub totals: Totals,
}

/// Counts in both directions, over every setting.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// From client to server.
    pub up: Counts,
    /// From server to client.
    pub down: Counts,
}

/// Datagrams that went missing although no link was asked to lose them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trouble {
    /// Dropped by the kernel because the proxy did not read fast enough. Known only on Linux, and
    /// only once a later datagram has been read.
    pub overflowed: u64,
    /// Not let in, because the port had no room for another client or for more in flight.
    pub turned_away: u64,
    /// Came out of a link, but there was no target yet or the system would not send them.
    pub unsent: u64,
    /// Times that the target's machine answered that nothing listens there, or was unreachable.
    pub refused: u64,
    /// The system's last word on a datagram that was unsent or refused.
    pub last_error: Option<String>,
}

impl Totals {
    pub(crate) fn of(usage: &[Usage]) -> Self {
        let mut totals = Self::default();
        usage.iter().for_each(|&Usage { up, down, .. }| totals += Self { up, down });
        totals
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, more: Self) {
        self.up += more.up;
        self.down += more.down;
    }
}
