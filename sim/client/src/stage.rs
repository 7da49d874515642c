//! The stages of joining.

use std::fmt;

/// How far a player has got on the way in. Each stage includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The server has answered.
    Connected,
    /// It has let the player in.
    Authenticated,
    /// The player's own entity has arrived.
    Spawned,
    /// So has all else that is in view.
    Synchronised,
    /// The map is built here.
    MapLoaded,
    /// The server has handed over control. This is ready.
    Bound,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = [
            "connected",
            "authenticated",
            "own player spawned",
            "synchronised",
            "map loaded",
            "player bound",
        ];
        write!(f, "stage {} of {}, {}", *self as usize + 1, name.len(), name[*self as usize])
    }
}
