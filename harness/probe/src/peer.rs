//! Who a process is in its run.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::{Args, Role};

/// What the scenario says of one life of one peer. It is in [`PEER_VAR`](crate::PEER_VAR).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Peer {
    /// Its name in the scenario.
    pub name: String,
    /// Its part.
    pub role: Role,
    /// Where a client must call: the near end of its link.
    pub address: Option<SocketAddr>,
    /// For its bot's choices. It is under 2^53, so any JSON reader holds it.
    pub seed: u64,
    /// The scenario's `options`.
    #[serde(default)]
    pub options: Args,
    /// Each path that an expression gives to `node()`. State answers them under `nodes`.
    #[serde(default)]
    pub nodes: Vec<String>,
    /// What `checks.converges.also` adds to its views.
    #[serde(default)]
    pub also: Vec<String>,
}

impl Peer {
    /// A peer with no settings. Only the top 53 bits of `seed` are kept.
    pub fn new(name: &str, role: Role, seed: u64) -> Self {
        let (options, nodes, also) = Default::default();
        Self { name: name.into(), role, address: None, seed: seed >> 11, options, nodes, also }
    }
}
