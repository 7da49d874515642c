//! Plays botnight scenarios on real processes or in virtual time.

mod game;

pub use game::{Effect, Game, Launch, Next, Stimulus, VirtualGame, VirtualPeer};
