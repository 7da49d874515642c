//! What passes between a player and the service: one datagram each way, about once a second.
//!
//! Each says everything, so a lost one needs no repair, and a service that restarts knows all
//! again within a second.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sim_shared::message::{decode, encode};
use sim_shared::sheet::is_valid_name;

use crate::{Friend, Place};

/// The service's UDP port, unless it is given another.
pub const PORT: u16 = 7770;

/// The longest list of friends.
pub const MAX_FRIENDS: usize = 32;

/// No message is longer, in bytes.
pub const MAX_DATAGRAM: usize = 4096;

/// Begins each datagram. Its number rises whenever the rest changes its meaning.
const MAGIC: &[u8] = b"lobby1";

/// From a player.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Presence {
    /// Echoed in the reply.
    pub(crate) sequence: u64,
    pub(crate) name: String,
    /// Keeps the name for one player while they are online.
    pub(crate) token: u64,
    pub(crate) friends: Vec<String>,
    pub(crate) place: Place,
    /// Those of the friends who are invited to that place.
    pub(crate) invited: Vec<String>,
}

impl Presence {
    pub(crate) fn is_possible(&self) -> bool {
        let host = if let Place::Visiting(host) = &self.place { Some(host) } else { None };
        self.friends.len().max(self.invited.len()) <= MAX_FRIENDS
            && [&self.name].into_iter().chain(&self.friends).chain(host).all(|it| is_valid_name(it))
            && self.invited.iter().all(|guest| self.friends.contains(guest))
    }
}

/// From the service.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) sequence: u64,
    /// Or why the player cannot be online.
    pub(crate) friends: Result<Vec<Friend>, String>,
}

pub(crate) fn pack(message: &impl Serialize) -> Vec<u8> {
    [MAGIC, &encode(message)].concat()
}

pub(crate) fn unpack<T: DeserializeOwned>(datagram: &[u8]) -> Option<T> {
    decode(datagram.strip_prefix(MAGIC).filter(|_| datagram.len() <= MAX_DATAGRAM)?)
}
