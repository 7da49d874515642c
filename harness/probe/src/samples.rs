//! What a game measures about itself.
//!
//! The game reports when things happened, and the runner works out the lengths. So a gap or a wait
//! still counts if the game freezes or dies before it ends.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Measurements since the last batch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Samples {
    /// Finished frames, oldest first. Empty on the virtual clock.
    pub frames: Vec<Frame>,
    /// News of other players. Entries about one player are in order.
    pub updates: Vec<Updates>,
    /// Waits that began or ended.
    pub waits: Vec<Wait>,
    /// The named parts of `frames`, oldest first. They do not overlap, and need not cover a frame.
    pub spans: Vec<Span>,
    /// Bytes by kind of message.
    pub traffic: Vec<Traffic>,
}

/// A part of a frame, such as `network`, `ai`, `map build` or `save`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Span {
    /// What the time went on. A frame may have several parts of one name.
    pub name: Cow<'static, str>,
    /// When it began.
    pub at_us: u64,
    /// How long it took by the wall clock.
    pub len_us: u64,
}

/// The bytes of one kind of message, without the transport's own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Traffic {
    /// The game's name for it.
    pub kind: Cow<'static, str>,
    /// By this peer.
    pub sent: u64,
    /// By this peer.
    pub received: u64,
}

/// One frame of the game's work, without its sleep, its bot or its probe.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Frame {
    /// When it began.
    pub at_us: u64,
    /// How long it took.
    pub wall_us: u64,
    /// The same, less time spent waiting for a CPU. Left out if the system does not tell that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_us: Option<u64>,
    /// CPU time of the frame's thread. Left out if it is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_us: Option<u64>,
    /// What the bot and the probe cost between the frame before and this one.
    #[serde(default)]
    pub harness_us: u64,
    /// How long the machine kept the game waiting between the frame before and this one.
    #[serde(default)]
    pub late_us: u64,
}

/// When newer samples of another player arrived, during one stay of theirs in view.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Updates {
    /// The other player.
    pub of: String,
    /// Arrival times, rising. The first of a stay is when they came into view.
    pub at_us: Vec<u64>,
    /// When they left view, if they did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_us: Option<u64>,
}

impl Updates {
    /// No news yet of the player `of`.
    pub fn new(of: &str) -> Self {
        Self { of: of.into(), ..Self::default() }
    }

    /// One arrival of news of the player `of`.
    pub fn at(of: &str, at_us: u64) -> Self {
        Self { at_us: vec![at_us], ..Self::new(of) }
    }
}

/// A wait, reported once when it begins and again when it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Wait {
    /// What was waited for.
    pub kind: WaitKind,
    /// Tells it from other open waits of its kind.
    pub id: u64,
    /// When it began.
    pub since_us: u64,
    /// When it ended, if it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until_us: Option<u64>,
}

impl Wait {
    /// A wait that began at `since_us`, and ended at `until_us` if that is given.
    pub fn new(kind: WaitKind, id: u64, since_us: u64, until_us: Option<u64>) -> Self {
        Self { kind, id, since_us, until_us }
    }
}

/// What a [`Wait`] is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitKind {
    /// The answer to a request: `request_ms`.
    Request,
    /// Arrival through a portal: `travel_wait_ms`.
    Travel,
}
