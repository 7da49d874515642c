//! A player's replica of botnight's sim.
//!
//! It is what a player would have on screen, and the controls that they would hold. Messages and
//! time come in, and messages and [`Notice`]s go out. One [`Client`] lasts for one connection.

mod casting;
mod client;
mod clock;
mod notice;
mod owner;
mod replicas;
mod requests;
mod smoothing;
mod stage;

pub use casting::{Casts, PredictedState};
pub use client::Client;
pub use notice::{Notice, Property};
pub use replicas::Replica;
pub use requests::Ticket;
pub use stage::Stage;
