//! The protocol between botnight and a game, and the helper that a Rust game links.
//!
//! On the real clock the messages are JSON lines on a loopback TCP connection that the game opens.
//! On the virtual clock the same messages pass as values. Every time in them is in microseconds
//! since the run began, so that samples from different processes share one timeline.
//!
//! A game implements [`Probed`], and gives each frame to a [`Session`]: `examples/renet` is a whole
//! game that does. One that needs other messages sends them on the session's [`Connection`].

mod action;
mod connection;
mod entities;
mod json;
mod message;
mod offer;
mod peer;
mod probed;
mod readings;
mod samples;
mod scene;
#[cfg(feature = "schema")]
mod schema;
mod session;
mod snapshot;
mod timer;
mod view;

pub use action::{Action, Arg, ArgKind, Args, Role};
pub use connection::Connection;
pub use entities::Entities;
pub use json::to_json;
pub use message::{Down, Outcome, Up};
pub use offer::{Offer, Shape};
pub use peer::Peer;
pub use probed::{Probed, RunningAction};
pub use readings::{Delivery, Gauge, Motion};
pub use samples::{Frame, Samples, Span, Traffic, Updates, Wait, WaitKind};
pub use scene::{Footprint, Level, Screen, Surface};
#[cfg(feature = "schema")]
pub use schema::schema;
pub use session::Session;
pub use snapshot::{
    Call, Count, Flight, Node, NodeKind, Pulses, Replication, Snapshot, UndoneWrite, Write,
};
pub use timer::FrameTimer;
pub use view::{Change, Opaque, View, as_number, is_same_field, number};

/// The version of the protocol that this crate speaks.
pub const PROTOCOL: u32 = 1;

/// The environment variable that holds the address to connect to.
pub const ADDRESS_VAR: &str = "BOTNIGHT_PROBE";

/// The environment variable that holds the token for [`Up::Hello`]. It is good for one process.
pub const TOKEN_VAR: &str = "BOTNIGHT_TOKEN";

/// The environment variable that holds the run's start, in microseconds since the Unix epoch.
pub const EPOCH_VAR: &str = "BOTNIGHT_EPOCH_US";

/// The environment variable that says which clock the run is on: `real` or `virtual`.
pub const CLOCK_VAR: &str = "BOTNIGHT_CLOCK";

/// The environment variable that holds a [`Peer`], as JSON.
pub const PEER_VAR: &str = "BOTNIGHT_PEER";

/// The environment variable that holds the peer's password, if it has one.
pub const PASSWORD_VAR: &str = "BOTNIGHT_PASSWORD";
