//! What befalls a datagram by chance: loss, duplication, reordering and corruption.
//!
//! These draws have a stream of their own and ignore time, so a seed picks the same datagrams
//! even on a real clock, where no two runs have the same timing.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::Settings;
use crate::units::CERTAIN;

#[derive(Debug)]
pub(crate) struct Dice {
    rng: ChaCha8Rng,
    /// Whether the last datagram was lost, once there has been one under these settings.
    lost_last: Option<bool>,
}

/// The lot of a datagram that was not lost.
pub(crate) struct Luck {
    pub(crate) duplicated: bool,
    pub(crate) held_back: bool,
    /// Picks the bit to flip.
    pub(crate) flip: Option<u32>,
}

impl Dice {
    pub(crate) fn new(rng: ChaCha8Rng) -> Self {
        Self { rng, lost_last: None }
    }

    /// Ends any burst, for new settings.
    pub(crate) fn restart(&mut self) {
        self.lost_last = None;
    }

    /// The next datagram's lot, or `None` if it is lost.
    pub(crate) fn roll(&mut self, settings: &Settings) -> Option<Luck> {
        let lost = self.happens(self.risk_of_loss(settings));
        self.lost_last = Some(lost);
        (!lost).then(|| Luck {
            duplicated: self.happens(settings.duplicate),
            held_back: self.happens(settings.reorder),
            flip: self.happens(settings.corrupt).then(|| self.rng.random()),
        })
    }

    /// Gilbert's two-state chain, with the long-run loss and the mean burst that were asked for.
    fn risk_of_loss(&self, &Settings { loss, burst, .. }: &Settings) -> u64 {
        let Some(lost_last) = self.lost_last.filter(|_| burst > 1 && 0 < loss && loss < CERTAIN)
        else {
            return loss;
        };
        // Very high loss leaves no room for short bursts; the loss then wins.
        let recovery = (CERTAIN / burst).min((CERTAIN - loss) * CERTAIN / loss);
        if lost_last { CERTAIN - recovery } else { recovery * loss / (CERTAIN - loss) }
    }

    fn happens(&mut self, share: u64) -> bool {
        share > 0 && self.rng.random_range(0..CERTAIN) < share
    }
}
