//! What a character has put by.

use serde::{Deserialize, Serialize};

use crate::sheet::Item;

/// How many items a bank holds.
pub const BANK_SLOTS: usize = 12;

/// One character's account.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Bank {
    /// At most as much as a purse holds.
    pub gold: u64,
    /// In the order that they came.
    pub items: Vec<Item>,
}
