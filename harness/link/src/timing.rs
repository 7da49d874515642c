//! How long a datagram takes past the bottleneck: delay, jitter and bunching. Order is kept.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::Settings;
use crate::settings::Distribution;

/// A long tail is cut off at this many times the jitter.
const LONGEST_TAIL: f64 = 20.0;

#[derive(Debug)]
pub(crate) struct Timing {
    rng: ChaCha8Rng,
    wander: Option<Wander>,
    /// When the current bunch is let go, or 0 before the first.
    bunch_us: u64,
    last_due_us: u64,
}

/// Where in its distribution the jitter stands.
///
/// Drawing afresh for datagrams that are close together would reorder them, and making each wait
/// for the one before would push the mean up. So between close datagrams the quantile drifts, too
/// slowly to reorder, and turns round at 0 and 1. That leaves it uniform at any packet rate.
#[derive(Debug, Clone, Copy)]
struct Wander {
    at_us: u64,
    /// From -1 to 1, and round again. The quantile is its absolute value.
    phase: f64,
    /// From -1 to 1.
    speed: f64,
}

impl Timing {
    pub(crate) fn new(rng: ChaCha8Rng) -> Self {
        Self { rng, wander: None, bunch_us: 0, last_due_us: 0 }
    }

    /// Forgets earlier datagrams, so that none waits for those sent under old settings.
    pub(crate) fn restart(&mut self) {
        (self.wander, self.bunch_us, self.last_due_us) = (None, 0, 0);
    }

    /// When a datagram that sets out at `from_us` arrives.
    pub(crate) fn due_us(&mut self, settings: &Settings, from_us: u64) -> u64 {
        let mut delay_us = settings.delay_us;
        if settings.jitter_us > 0 {
            delay_us = delay_us.saturating_add_signed(self.jitter_us(settings, from_us));
        }
        let mut due_us = self.last_due_us.max(from_us.saturating_add(delay_us));
        if settings.bunch_us > 0 {
            due_us = self.bunched_us(settings.bunch_us, due_us);
        }
        self.last_due_us = due_us;
        due_us
    }

    fn jitter_us(&mut self, settings: &Settings, at_us: u64) -> i64 {
        let jitter = settings.jitter_us as f64;
        let width = if settings.distribution == Distribution::Uniform { 2.0 } else { 4.0 };
        let quantile = self.quantile(at_us, width * jitter);
        let spread = match settings.distribution {
            Distribution::Uniform => 2.0 * quantile - 1.0,
            // Tukey's lambda distribution at 0.14 is within 1% of the standard normal.
            Distribution::Normal => {
                4.91 * (libm::pow(quantile, 0.14) - libm::pow(1.0 - quantile, 0.14))
            }
            // Pareto with shape 3, moved to start at -1 and have a mean of 0.
            Distribution::LongTail => (2.0 / libm::cbrt(1.0 - quantile) - 3.0).min(LONGEST_TAIL),
        };
        libm::round(spread * jitter) as i64
    }

    /// A quantile that takes at least `sweep_us` to get from 0 to 1.
    fn quantile(&mut self, at_us: u64, sweep_us: f64) -> f64 {
        let step = |last: &Wander| (at_us - last.at_us) as f64 / sweep_us;
        let wander = match self.wander.filter(|last| step(last) < 1.0) {
            None => Wander { at_us, phase: self.signed(), speed: self.signed() },
            Some(last) => {
                let turns = self.rng.random::<f64>() < step(&last);
                let speed = if turns { self.signed() } else { last.speed };
                let phase = libm::remainder(last.phase + speed * step(&last), 2.0);
                Wander { at_us, phase, speed }
            }
        };
        self.wander = Some(wander);
        wander.phase.abs()
    }

    /// The next moment at which a bunch is let go. Such moments are up to `longest_us` apart.
    fn bunched_us(&mut self, longest_us: u64, ready_us: u64) -> u64 {
        self.bunch_us = self.bunch_us.max(ready_us.saturating_sub(4 * longest_us));
        while self.bunch_us < ready_us.max(1) {
            self.bunch_us = self.bunch_us.saturating_add(self.rng.random_range(1..=longest_us));
        }
        self.bunch_us
    }

    fn signed(&mut self) -> f64 {
        2.0 * self.rng.random::<f64>() - 1.0
    }
}
