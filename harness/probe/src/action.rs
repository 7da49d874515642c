//! How a game describes what a scenario may ask of it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Arguments or options, by name.
pub type Args = serde_json::Map<String, serde_json::Value>;

/// The part that a peer plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Serves others, and plays.
    Host,
    /// Joins a host or a dedicated server.
    Client,
    /// Serves others, and has no player.
    Dedicated,
    /// Plays alone.
    Solo,
}

impl Role {
    /// Every role.
    pub const ALL: &[Self] = &[Self::Host, Self::Client, Self::Dedicated, Self::Solo];

    /// The name that scenarios use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Client => "client",
            Self::Dedicated => "dedicated",
            Self::Solo => "solo",
        }
    }

    /// Whether clients can join it.
    pub fn serves(self) -> bool {
        matches!(self, Self::Host | Self::Dedicated)
    }

    /// Whether it has a player.
    pub fn plays(self) -> bool {
        self != Self::Dedicated
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Something that a peer's bot can do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Action {
    /// What a step writes after `do`.
    pub name: String,
    /// One line for `botnight list actions`.
    #[serde(default)]
    pub about: String,
    /// What it takes.
    #[serde(default)]
    pub args: Vec<Arg>,
}

impl Action {
    /// Describes an action.
    pub fn new(name: &str, about: &str, args: impl IntoIterator<Item = Arg>) -> Self {
        Self { name: name.into(), about: about.into(), args: args.into_iter().collect() }
    }
}

/// One argument of an action, or one option of a peer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Arg {
    /// Its key.
    pub name: String,
    /// What its value may be.
    pub kind: ArgKind,
    /// Whether leaving it out is an error.
    #[serde(default)]
    pub required: bool,
    /// If not empty, the only texts that it may hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

impl Arg {
    /// An argument that must be given.
    pub fn required(name: &str, kind: ArgKind) -> Self {
        Self { name: name.into(), kind, required: true, choices: Vec::new() }
    }

    /// An argument that may be left out.
    pub fn optional(name: &str, kind: ArgKind) -> Self {
        Self { required: false, ..Self::required(name, kind) }
    }

    /// Limits its texts to `choices`.
    #[must_use]
    pub fn one_of(self, choices: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { choices: choices.into_iter().map(Into::into).collect(), ..self }
    }
}

/// The type of an [`Arg`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ArgKind {
    /// A string.
    Text,
    /// An array of strings.
    Texts,
    /// A whole number, zero or more.
    Count,
    /// A whole number of either sign.
    Integer,
    /// Any finite number.
    Number,
    /// `true` or `false`.
    Bool,
    /// Written with a unit, as `"10m"`. The game receives a number of seconds.
    Duration,
    /// The name of one of the scenario's players.
    Player,
    /// One of the choices, the name of a player, or `[x, z]`.
    Place,
    /// Anything. The game receives non-finite numbers as `"nan"`, `"inf"` and `"-inf"`.
    Any,
}
