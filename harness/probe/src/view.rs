//! What a peer holds of the replicated world, and what a server was given.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// How a table of entities and their fields has changed since the last view from the same source.
///
/// Apply it in the order of its fields. An entity begins with its first change. These fields mean
/// the same in every game: `kind`, `name`, `map`, and `x`, `y` and `z` in metres with y up. A number
/// that is not finite is written `"nan"`, `"inf"` or `"-inf"`.
///
/// The server's table is the truth, but for an entity that a client gives `authority` as `true`.
/// That peer and the server may give it `seen_by`, the `viewer` of each peer that it is sent to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct View {
    /// When the table was so.
    pub at_us: u64,
    /// The newest tick of the authority that the table is wholly up to date with, if the game has ticks.
    pub tick: Option<u64>,
    /// The entity that is this peer's own player, if it has one.
    pub own: Option<u64>,
    /// The number by which `seen_by` names this peer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewer: Option<u64>,
    /// Whether the table starts again from nothing, as in a new life or on a new connection.
    pub reset: bool,
    /// Entities that have left it.
    pub gone: Vec<u64>,
    /// Values that are new or different, with those of one entity together.
    pub changes: Vec<Change>,
}

/// An entity, one of its fields, and the value that it now has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change(
    pub u64,
    #[serde(deserialize_with = "field_name")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub Cow<'static, str>,
    pub Value,
);

/// Most changes are to a pose, and their names are not worth an allocation each.
fn field_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cow<'static, str>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

    let Name(name) = Name::deserialize(deserializer)?;
    let common = ["x", "y", "z", "facing"].into_iter().find(|common| *common == name);
    Ok(common.map_or_else(|| name.into_owned().into(), Cow::Borrowed))
}

/// Whether two fields have one name. It is `==`, but quicker for the short names of a table, most
/// of which differ in their first byte or have no other.
#[inline]
pub fn is_same_field(one: &str, other: &str) -> bool {
    let (one, other) = (one.as_bytes(), other.as_bytes());
    one.len() == other.len()
        && one.first() == other.first()
        && (one.len() == 1 || std::ptr::eq(one, other) || one == other)
}

/// A number as the probe writes it, whether it is finite or not.
pub fn number(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().to_lowercase().into() }
}

/// Reads what [`number`] writes.
pub fn as_number(value: &Value) -> Option<f64> {
    match value.as_str() {
        Some(text @ ("nan" | "inf" | "-inf")) => text.parse().ok(),
        _ => value.as_f64(),
    }
}

/// Bytes that only the game understands. In JSON they are Base64.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
pub struct Opaque(pub Vec<u8>);

impl Serialize for Opaque {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Opaque {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map(Self).map_err(serde::de::Error::custom)
    }
}
