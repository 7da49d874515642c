//! Counting where the bytes go.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sim_shared::message::{decode, encode};

/// The bytes of messages by kind, as sent and as received, without ENet's headers and resends.
#[derive(Debug, Default)]
pub struct Traffic(pub BTreeMap<&'static str, (usize, usize)>);

impl Traffic {
    /// Decodes a message that has arrived, and counts it.
    pub(crate) fn received<M>(&mut self, bytes: &[u8]) -> Option<M>
    where
        M: DeserializeOwned,
        for<'a> &'a M: Into<&'static str>,
    {
        let message: M = decode(bytes)?;
        self.0.entry((&message).into()).or_default().1 += bytes.len();
        Some(message)
    }

    /// Counts a message that is about to go, and gives its bytes.
    pub(crate) fn sent<'a, M: Serialize>(&mut self, message: &'a M) -> Vec<u8>
    where
        &'a M: Into<&'static str>,
    {
        let bytes = encode(message);
        self.0.entry(message.into()).or_default().0 += bytes.len();
        bytes
    }
}
