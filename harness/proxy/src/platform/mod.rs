//! All that differs between systems: a precise alarm, and moving datagrams in batches.
//!
//! The portable version works wherever tokio does, about a millisecond late. It is also built for
//! tests on Linux, where both versions pass the same ones.

use std::net::SocketAddr;
use std::time::Instant;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;

#[cfg(target_os = "linux")]
pub(crate) use linux::{Alarm, prepare, receive, room_for_sockets, send};
#[cfg(not(target_os = "linux"))]
pub(crate) use portable::{Alarm, prepare, receive, room_for_sockets, send};

/// The most datagrams that one call receives.
pub(crate) const BATCH: usize = 32;

/// Room for any UDP payload.
pub(crate) const MAX_DATAGRAM: usize = 1 << 16;

/// A datagram as it was read.
#[derive(Debug)]
pub(crate) struct Arrival {
    pub(crate) source: SocketAddr,
    /// When it reached the socket, as nearly as the system tells.
    pub(crate) at: Instant,
    pub(crate) bytes: Vec<u8>,
}

/// What one call received.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(crate) arrivals: Vec<Arrival>,
    /// How many datagrams the kernel has ever dropped from this socket, if it said.
    pub(crate) overflowed: Option<u32>,
}
