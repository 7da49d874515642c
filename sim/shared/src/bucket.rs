//! Rate limits that forgive bursts, as packets that arrive in bunches need.

use std::time::Duration;

/// An allowance that refills with time, up to a capacity. It starts full.
#[derive(Debug, Clone)]
pub struct Bucket {
    per_second: f32,
    capacity: f32,
    level: f32,
    at: Duration,
}

impl Bucket {
    /// A full bucket.
    pub const fn new(per_second: f32, capacity: f32) -> Self {
        Self { per_second, capacity, level: capacity, at: Duration::ZERO }
    }

    /// What it holds at `now`.
    pub fn level(&self, now: Duration) -> f32 {
        let refill = now.saturating_sub(self.at).as_secs_f32() * self.per_second;
        (self.level + refill).min(self.capacity)
    }

    /// Whether it has forgotten all that was taken.
    pub fn is_full(&self, now: Duration) -> bool {
        self.level(now) >= self.capacity
    }

    /// How long after `now` it will be full.
    pub fn time_to_fill(&self, now: Duration) -> Duration {
        Duration::from_secs_f32((self.capacity - self.level(now)) / self.per_second)
    }

    /// Drains it so that it is full `time` after `now`, or as far as it can be drained.
    pub fn drain_for(&mut self, now: Duration, time: Duration) {
        let level = self.capacity - time.as_secs_f32() * self.per_second;
        (self.level, self.at) = (level.max(0.0), now);
    }

    /// Takes `amount` if it holds that much.
    pub fn take(&mut self, now: Duration, amount: f32) -> bool {
        let level = self.level(now);
        if level >= amount {
            (self.level, self.at) = (level - amount, now);
        }
        level >= amount
    }
}
