//! Timed effects. Anyone who sees an actor sees its tags, and the beat at which each ends.

use strum::VariantArray;

use super::beat::{Beat, Timers};
use crate::content::names;

names! {
    /// A timed effect.
    Tag { Burning, Warded, Blessed, Combo, Dented, Fading }
}

/// The tags on one actor.
pub type Tags = Timers<Tag, { Tag::VARIANTS.len() }>;

/// The health that [`Tag::Burning`] takes on each beat. It never takes the last.
pub const BURN: u32 = 2;

impl Tag {
    /// How many beats it lasts.
    pub const fn beats(self) -> Beat {
        match self {
            Self::Burning | Self::Combo => 4,
            Self::Warded | Self::Dented | Self::Fading => 25,
            Self::Blessed => 50,
        }
    }

    /// What it adds to the armour of whoever has it.
    pub const fn armour(self) -> u32 {
        match self {
            Self::Warded => 2,
            Self::Blessed => 1,
            _ => 0,
        }
    }
}
