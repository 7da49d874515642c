//! Lobbies in the harness's terms: flags and options, actions, state, and a service for each run.

mod actions;
mod flags;
mod state;

pub(crate) use actions::{LobbyActions, actions};
pub(crate) use flags::{Addresses, LobbyFlags, OPTIONS, arguments, check_options, options};
pub(crate) use state::LobbyState;
