//! Lobbies in the harness's terms: flags and options, actions, state, and a service for each run.

mod errands;
mod flags;
mod state;

pub(crate) use errands::{Errands, actions};
pub(crate) use flags::{Addresses, LobbyFlags, OPTIONS, arguments, check_options, options};
pub(crate) use state::LobbyState;
