//! Friends-only lobbies, invites and "join a friend".
//!
//! The game knows only [`Lobbies`]. Behind it is [`Off`], or a [`LobbyClient`] of the small [`Service`]
//! that stands in for a platform's. Nothing here reads a clock or opens a socket.

mod client;
mod interface;
mod protocol;
mod service;

pub use client::{LobbyClient, LobbyTransport};
pub use interface::{Friend, Lobbies, Lobby, Off, Place, Refusal, Status};
pub use protocol::{MAX_DATAGRAM, MAX_FRIENDS, PORT};
pub use service::Service;

#[cfg(test)]
mod tests;
