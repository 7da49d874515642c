//! The `lobby` part of a player's state.

use serde::Serialize;
use sim_lobby::{Friend, Status};
use sim_shell::{Machine, Node};

#[derive(Serialize, Default)]
pub(crate) struct LobbyState {
    status: &'static str,
    error: String,
    retries: u32,
    host: String,
    friends: Vec<String>,
    joinable: Vec<String>,
    invites: Vec<String>,
}

impl LobbyState {
    pub(crate) fn of(node: &Node<impl Machine>) -> Self {
        let (status, friends) = (node.lobbies().status(), node.lobbies().friends());
        let those = |count: fn(&&Friend) -> bool| {
            friends.iter().filter(count).map(|friend| friend.name.clone()).collect()
        };
        let (error, retries) = match &status {
            Status::Unreachable { cause, retries } => (cause.clone(), *retries),
            _ => Default::default(),
        };
        Self {
            status: status.into(),
            error,
            retries,
            host: node.lobby_host().unwrap_or_default().into(),
            friends: those(|_| true),
            joinable: those(|friend| friend.lobby.is_ok()),
            invites: those(|friend| friend.has_invited),
        }
    }

    /// With a name in each list, where `anyone` stands for any player's.
    pub(crate) fn example(anyone: &str) -> Self {
        let list = || vec![anyone.into()];
        Self { friends: list(), joinable: list(), invites: list(), ..Self::default() }
    }
}
