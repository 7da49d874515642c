//! What a game reports for the `bounded` and `progress` checks.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// How full a queue, a table or a pool is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gauge {
    /// What it counts. It is the same from one reading to the next.
    pub name: Cow<'static, str>,
    /// How many there are.
    pub value: u64,
    /// The most that there may ever be.
    pub cap: u64,
    /// The level that it must come back down to, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest: Option<u64>,
}

impl Gauge {
    /// A gauge that may stay anywhere up to its cap.
    pub fn new(name: impl Into<Cow<'static, str>>, value: u64, cap: u64) -> Self {
        Self { name: name.into(), value, cap, rest: None }
    }

    /// The same, but it must come back down to `rest`.
    pub fn resting_at(self, rest: u64) -> Self {
        Self { rest: Some(rest), ..self }
    }
}

/// How another player has been drawn since the last report.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Motion {
    /// The other player.
    pub of: String,
    /// The frames in which they were drawn somewhere new, teleports apart.
    pub frames: u64,
    /// Those of them in which they were drawn moving half as fast again as they really were.
    pub leaps: u64,
}

impl Motion {
    /// No frames yet of the player `of`.
    pub fn new(of: &str) -> Self {
        Self { of: of.into(), ..Self::default() }
    }
}
