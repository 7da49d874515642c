//! What a node does about lobbies, and what its player can ask of them.

use std::time::Duration;

use sim_lobby::{Lobbies, Lobby, Refusal};

use super::{Authority, Node};
use crate::Machine;

impl<M: Machine> Node<M> {
    /// Sets out for a lobby's server, which only a client that has none can do.
    pub fn join(&mut self, lobby: Lobby) -> Result<(), Refusal> {
        match &mut self.authority {
            Authority::Remote(joining) if joining.server.is_none() => {
                self.lobby_session.enter(&mut self.machine, joining, lobby);
                Ok(())
            }
            _ => Err(Refusal::AlreadyPlaying),
        }
    }

    /// The player's friends and their lobbies.
    pub fn lobbies(&self) -> &dyn Lobbies {
        &*self.lobby_session.lobbies
    }

    /// The same, to invite one or ask after them.
    pub fn lobbies_mut(&mut self) -> &mut dyn Lobbies {
        &mut *self.lobby_session.lobbies
    }

    /// Whose lobby the player is in, if anyone's.
    pub fn lobby_host(&self) -> Option<&str> {
        self.lobby_session.host.as_deref()
    }

    pub(super) fn update_lobby(&mut self, now: Duration) {
        let machine = &mut self.machine;
        machine.mark("network");
        match &mut self.authority {
            Authority::Here(serving) => {
                let open = serving.address.filter(|_| serving.server.is_ready());
                self.lobby_session.host(open.map(|address| address.port()));
            }
            Authority::Remote(joining) => self.lobby_session.guide(machine, joining),
        }
        self.lobby_session.frame(machine, now);
    }
}
