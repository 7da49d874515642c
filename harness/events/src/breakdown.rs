//! Where a peer's time and bytes went, in the game's own words.

use serde::{Deserialize, Serialize};

/// One of a peer's slowest frames.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorstFrame {
    /// Whose.
    pub peer: String,
    /// When it began.
    pub from_us: u64,
    /// How long it took.
    pub wall_us: u64,
    /// The same, less time spent waiting for a CPU, if the peer could tell.
    pub own_us: Option<u64>,
    /// Its parts, in the order that they began. Empty if the game names none.
    pub spans: Vec<Span>,
}

/// A named part of a frame.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// Such as `network`.
    pub name: String,
    /// When it began.
    pub from_us: u64,
    /// How long it took on the wall clock.
    pub len_us: u64,
}

impl Span {
    /// Describes a part.
    pub fn new(name: &str, from_us: u64, len_us: u64) -> Self {
        Self { name: name.into(), from_us, len_us }
    }
}

/// The bytes of one kind of message, before the transport adds its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bytes {
    /// By the peer.
    pub sent: u64,
    /// By the peer.
    pub received: u64,
}
