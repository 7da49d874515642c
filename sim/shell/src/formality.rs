//! What the two ends say beside the game, reliably and on a channel of its own.

use serde::{Deserialize, Serialize};
use sim_server::Character;
use strum::IntoStaticStr;

use crate::password::{Challenge, Response};

#[derive(Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum FromGate {
    Challenge(Challenge),
    /// This world hands characters back, so a leaver should wait for theirs.
    HandsBack,
    /// The player's character, for them to keep.
    Character(Box<Character>),
}

#[derive(Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ToGate {
    Response(Box<Response>),
    /// The player is leaving, and waits for their character. The server ends the connection.
    Farewell,
}
