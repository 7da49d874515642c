//! A player among their friends: opening a lobby as a host, and finding a server as a client.

use std::time::Duration;

use sim_lobby::{Lobbies, Lobby, LobbyClient, Off, Place};

use crate::joining::Joining;
use crate::password::{Key, lobby_token};
use crate::{Level, Machine, Options, Role};

pub(crate) struct LobbySession {
    pub(crate) lobbies: Box<dyn Lobbies>,
    /// The host of the lobby that the player is in, or is on the way to.
    pub(crate) host: Option<String>,
    /// A friend to join as soon as that can be done.
    awaited: Option<String>,
}

impl LobbySession {
    /// Only a host or a client has any use for lobbies.
    pub(crate) fn new(
        machine: &mut impl Machine,
        role: Role,
        key: Option<Key>,
        options: &Options,
    ) -> Self {
        let lobbies: Box<dyn Lobbies> = match (options.lobby, role, key) {
            (Some(service), Role::Host | Role::Client, Some(key)) => {
                let me = (options.character.as_str(), lobby_token(&key));
                let line = machine.lobby_transport(service);
                Box::new(LobbyClient::new(line, service, me, options.friends.clone()))
            }
            _ => Box::new(Off),
        };
        let is_hosting = role == Role::Host && options.lobby.is_some();
        let host = is_hosting.then(|| options.character.clone());
        Self { lobbies, host, awaited: options.join_friend.clone() }
    }

    pub(crate) fn frame(&mut self, machine: &mut impl Machine, now: Duration) {
        self.lobbies.frame(now).iter().for_each(|line| machine.log(Level::Info, line));
    }

    /// A host's lobby is open while its server lets players in on this port.
    pub(crate) fn host(&mut self, port: Option<u16>) {
        self.lobbies.set_place(port.map_or(Place::Nowhere, Place::Hosting));
    }

    /// Joins the awaited friend, and follows a host who comes back on another port.
    pub(crate) fn guide(&mut self, machine: &mut impl Machine, joining: &mut Joining) {
        if joining.is_over() {
            self.lobbies.set_place(Place::Nowhere);
            self.host = None;
            return;
        }
        let lobby = match (&self.host, &self.awaited) {
            (Some(host), _) => {
                let mut open =
                    self.lobbies.friends().iter().filter_map(|it| it.lobby.as_ref().ok());
                open.find(|lobby| lobby.host == *host)
            }
            (None, Some(friend)) => self.lobbies.lobby_of(friend).ok(),
            (None, None) => None,
        };
        if let Some(lobby) = lobby.filter(|it| joining.server != Some(it.address)).cloned() {
            self.enter(machine, joining, lobby);
        }
    }

    pub(crate) fn enter(
        &mut self,
        machine: &mut impl Machine,
        joining: &mut Joining,
        lobby: Lobby,
    ) {
        if let Err(error) = joining.aim(machine, lobby.address) {
            machine.log(Level::Error, &error.to_string());
        }
        self.lobbies.set_place(Place::Visiting(lobby.host.clone()));
        self.host = Some(lobby.host);
    }
}
