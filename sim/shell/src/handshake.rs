//! The handshake and the farewell: what the two ends say reliably, on a channel beside the game's.

use serde::{Deserialize, Serialize};
use sim_server::Character;
use strum::IntoStaticStr;

use crate::password::{Challenge, Response};

#[derive(Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum FromListener {
    Challenge(Challenge),
    /// This world hands characters back, so a leaver should wait for theirs.
    HandsBack,
    /// The player's character, for them to keep.
    Character(Box<Character>),
}

#[derive(Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ToListener {
    Response(Box<Response>),
    /// The player is leaving, and waits for their character. The server ends the connection.
    Farewell,
}
