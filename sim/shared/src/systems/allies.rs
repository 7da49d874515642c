//! Hired companions and summoned shadows. The server moves them, and their kills are their owner's.

use crate::content::names;

names! {
    /// A kind of ally.
    Ally { Companion, Shadow }
}

/// The gold that a companion costs, once.
pub const HIRE_PRICE: u64 = 30;

/// An ally's pace, in metres a second.
pub const ALLY_SPEED: f32 = 7.0;

/// How far an ally's blow reaches, in metres.
pub const ALLY_REACH: f32 = 2.0;

impl Ally {
    /// Of one blow.
    pub const fn damage(self) -> u32 {
        match self {
            Self::Companion => 6,
            Self::Shadow => 4,
        }
    }
}
