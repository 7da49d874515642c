//! How often ENet has sent each reliable command, in one direction of a connection.

use std::collections::BTreeMap;

/// ENet ends the connection if this try goes unanswered too, unless the game has set other limits.
const LAST_TRY: u32 = 6;
/// No try comes later than this after the one before.
const LONGEST_WAIT_US: u64 = 30_000_000;

/// By channel and number: the tries, and when the last was.
#[derive(Default)]
pub(super) struct Resends(BTreeMap<(u8, u32), (u32, u64)>);

impl Resends {
    /// Counts a try, and says whether it is the last.
    pub(super) fn add(&mut self, command: (u8, u32), sent_us: u64) -> bool {
        let (tries, last_us) = self.0.entry(command).or_default();
        (*tries, *last_us) = (*tries + 1, sent_us);
        *tries == LAST_TRY
    }

    pub(super) fn expire(&mut self, now_us: u64) {
        self.0.retain(|_, (_, last_us)| *last_us + LONGEST_WAIT_US > now_us);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
