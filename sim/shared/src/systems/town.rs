//! What the town offers. Those who serve there never move or change, so they are landmarks of its
//! map file and not entities.

use glam::Vec2;

use crate::content::{MapId, names};

names! {
    /// Someone who serves in town. Each has a landmark of the same name.
    Service { Merchant, Bank, Elder, Barracks }
}

/// How close a player must be to whoever serves them, or to a shrine, in metres.
pub const SERVICE_RANGE: f32 = 8.0;

/// The health of a training dummy that nobody has struck of late. It never loses the last.
pub const DUMMY_HP: u32 = 1000;

impl Service {
    /// Where it is, on [`MapId::START`].
    pub fn at(self) -> Vec2 {
        MapId::START.plan().landmarks[&self.to_string()]
    }
}
