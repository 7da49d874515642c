//! How far behind the runner is in reading one peer's probe.

/// Judged by the age of the newest frame in each batch, against the least age that one has had.
/// So a game's own habits, and an error in its clock, do not count.
#[derive(Default)]
pub(super) struct Backlog {
    least_age_us: Option<i128>,
    /// Of the last two batches. One alone may be old because the game froze before sending it.
    excess_us: [u64; 2],
}

impl Backlog {
    /// Notes a batch that was read at `now`, and whose last frame ended at `ended_us`.
    pub(super) fn read(&mut self, now: u64, ended_us: u64) {
        let age_us = i128::from(now) - i128::from(ended_us);
        let least_us = self.least_age_us.map_or(age_us, |least_us| least_us.min(age_us));
        self.least_age_us = Some(least_us);
        self.excess_us = [u64::try_from(age_us - least_us).unwrap_or(u64::MAX), self.excess_us[0]];
    }

    /// For how long what the peer has sent has been lying unread.
    pub(super) fn length_us(&self) -> u64 {
        self.excess_us[0].min(self.excess_us[1])
    }
}
