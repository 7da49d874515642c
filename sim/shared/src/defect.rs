//! Real kinds of multiplayer bug that the sim can be told to have.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

/// A planted mistake. Each is a line or two, where its rule lives.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Defect {
    /// See [`Defect::mistake`].
    BuildAtOnce,
}

impl Defect {
    /// What goes wrong, in a line.
    pub fn mistake(self) -> &'static str {
        match self {
            Self::BuildAtOnce => "a whole map, terrain included, is built inside one frame",
        }
    }
}
