//! The name of each check.

pub(super) const DURABLE: &str = "durable";
pub(super) const LEDGER: &str = "ledger";
pub(super) const LEGAL_ACTION: &str = "legal-action";
pub(super) const VALID_STATE: &str = "valid-state";
pub(super) const WIRE: &str = "wire";
