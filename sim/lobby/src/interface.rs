//! All that the game asks of a lobby system.

use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// One player's way to their friends. No call blocks.
pub trait Lobbies {
    /// Keeps in touch, at this time since the game started. Gives lines for the player to read.
    fn frame(&mut self, now: Duration) -> Vec<String>;

    /// Whether it works.
    fn status(&self) -> Status;

    /// The friends who are online, as last heard.
    fn friends(&self) -> &[Friend];

    /// Says where the player is. A host's lobby is open from then on, and a move ends all invites.
    fn set_place(&mut self, place: Place);

    /// Lets a friend into the lobby that the player is in, even if its host does not know them.
    fn invite(&mut self, friend: &str) -> Result<(), Refusal>;

    /// Asks for fresh news of friends, after passing on all that has been said.
    fn refresh(&mut self);

    /// Whether that news is still to come.
    fn is_refreshing(&self) -> bool;

    /// A friend who is online.
    fn friend(&self, name: &str) -> Result<&Friend, Refusal> {
        self.status().usable()?;
        self.friends().iter().find(|friend| friend.name == name).ok_or(Refusal::NotFriends)
    }

    /// The lobby that a friend is in, if the player may follow them there.
    fn lobby_of(&self, friend: &str) -> Result<&Lobby, Refusal> {
        self.friend(friend)?.lobby.as_ref().map_err(|why| *why)
    }

    /// The lobby of the first friend whose invite is waiting.
    fn invitation(&self) -> Result<&Lobby, Refusal> {
        self.status().usable()?;
        let inviter = self.friends().iter().find(|friend| friend.has_invited);
        self.lobby_of(&inviter.ok_or(Refusal::NoInvite)?.name)
    }
}

/// Whether lobbies work.
#[derive(Debug, Clone, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// They are not wanted.
    Off,
    /// The service has yet to answer.
    Calling,
    /// They do.
    Online,
    /// The service cannot be reached.
    Unreachable {
        /// The original error.
        cause: String,
        /// How often it has been tried again since it was last reached.
        retries: u32,
    },
}

impl Status {
    /// Refuses unless they work.
    pub fn usable(&self) -> Result<(), Refusal> {
        match self {
            Self::Online => Ok(()),
            Self::Off => Err(Refusal::LobbiesOff),
            Self::Calling | Self::Unreachable { .. } => Err(Refusal::LobbiesUnreachable),
        }
    }
}

/// Where a player is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Place {
    /// In no lobby.
    #[default]
    Nowhere,
    /// In their own, whose game is on this port.
    Hosting(u16),
    /// In that of the player with this name.
    Visiting(String),
}

/// Someone who is online, and who lists the player as the player lists them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Friend {
    /// Their character's name.
    pub name: String,
    /// The lobby that they are in, or why the player cannot follow them.
    pub lobby: Result<Lobby, Refusal>,
    /// Whether they have invited the player there.
    pub has_invited: bool,
}

/// A game that the player may join.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lobby {
    /// Whose it is.
    pub host: String,
    /// Where their server is.
    pub address: SocketAddr,
}

/// Why a player cannot invite or join.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Refusal {
    /// They play without lobbies.
    LobbiesOff,
    /// The service does not answer.
    LobbiesUnreachable,
    /// The other is offline, or one does not list the other. A stranger cannot tell which.
    NotFriends,
    /// Whoever should be in a lobby is in none.
    NoLobby,
    /// The lobby's host is not their friend, and nobody in it has invited them.
    FriendsOnly,
    /// No invite is waiting.
    NoInvite,
    /// They have a server already.
    AlreadyPlaying,
}

/// No lobbies, and no traffic for them.
#[derive(Debug, Clone, Copy)]
pub struct Off;

impl Lobbies for Off {
    fn frame(&mut self, _now: Duration) -> Vec<String> {
        Vec::new()
    }

    fn status(&self) -> Status {
        Status::Off
    }

    fn friends(&self) -> &[Friend] {
        &[]
    }

    fn set_place(&mut self, _place: Place) {}

    fn invite(&mut self, _friend: &str) -> Result<(), Refusal> {
        Err(Refusal::LobbiesOff)
    }

    fn refresh(&mut self) {}

    fn is_refreshing(&self) -> bool {
        false
    }
}
