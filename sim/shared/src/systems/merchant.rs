//! Who buys and sells.

use crate::content::{ItemKind, names};

names! {
    /// The town's merchant, or the desert's caravan.
    Vendor { Merchant, Caravan }
}

impl Vendor {
    /// What it asks for one item, if it sells that kind. Either pays an item's `worth`.
    pub fn price(self, kind: ItemKind) -> Option<u64> {
        kind.stats().prices.get(&self).copied()
    }
}
