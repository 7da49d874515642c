//! One of a game's own messages, as it was seen on the links.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A remote call, a spawn or the like, on its way from one peer to another.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// The peer that sent it.
    pub from: String,
    /// The peer that it is for.
    pub to: String,
    /// In the game's own words, such as `rpc fire` or `spawn`.
    pub what: String,
    /// The path of the node that it is about.
    pub node: String,
    /// As many of its arguments as could be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Value>,
    /// Its size, before the transport adds its own.
    pub bytes: u64,
    /// Whether the transport sends it again until it arrives.
    pub reliable: bool,
    /// When it first entered a link.
    pub sent_us: u64,
    /// When it first came out of the last one, if it ever did.
    pub arrived_us: Option<u64>,
    /// How many times a link lost it before that.
    pub losses: u32,
    /// If it never arrived, where it was dropped, such as `ana's link`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped_at: Option<String>,
}

impl Message {
    /// The `what` of a transport's last try at sending something, before it gives the connection up.
    pub const LAST_RESEND: &str = "last resend";
}
