//! Bots that play botnight's sim from a client's view.
//!
//! A bot has what a player has: the [`Client`](sim_client::Client) and the map files. It never reads
//! the server. Each skill is an `async fn` that reads like the advice one would give a friend, and
//! is polled once between frames. There is no runtime, no clock and no thread behind it.

#[macro_use]
mod skill;

mod action;
mod argument;
mod bot;
mod context;
mod fight;
mod memory;
mod party;
mod path_search;
mod play;
mod raw;
mod systems;
mod trade;
mod travel;
mod walk;

pub use action::{Action, skills};
pub use argument::{Form, Parameter};
pub use bot::Bot;
pub use context::{ActionError, Outcome};
pub use raw::{Forged, Raw, Sight};
pub use skill::Skill;
