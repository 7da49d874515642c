//! The worst frame of each second.
//!
//! A stall that comes every second is in under 1% of frames at 120 Hz, so percentiles miss it, and
//! a run's single worst frame is as likely to be the machine's fault. The median of each second's
//! worst frame shows the first, and ignores the second.

use std::collections::BTreeMap;

use botnight_events::{Event, Metric, Sample, Tally, What};

const SECOND_US: u64 = 1_000_000;

#[derive(Debug, Default)]
pub(crate) struct Peaks {
    /// Each peer's worst frame so far in the second that it has reached.
    open: BTreeMap<String, Sample>,
    tally: Tally,
}

impl Peaks {
    pub(crate) fn add(&mut self, event: &Event) {
        match &event.what {
            What::Samples { peer, metric: Metric::FrameOwnMs, samples } => {
                samples.iter().for_each(|sample| self.frame(peer, *sample));
            }
            What::Samples { .. } => {}
            _ => self.tally.add(event),
        }
    }

    /// A tally whose `frame_own_ms` has one sample for each second.
    pub(crate) fn finish(mut self) -> Tally {
        std::mem::take(&mut self.open).into_iter().for_each(|(peer, it)| self.count(&peer, it));
        self.tally
    }

    fn frame(&mut self, peer: &str, frame: Sample) {
        let Some(worst) = self.open.get_mut(peer) else {
            self.open.insert(peer.into(), frame);
            return;
        };
        if frame.from_us / SECOND_US != worst.from_us / SECOND_US {
            let closed = std::mem::replace(worst, frame);
            self.count(peer, closed);
        } else if frame.value > worst.value {
            *worst = frame;
        }
    }

    fn count(&mut self, peer: &str, worst: Sample) {
        let (peer, metric) = (peer.into(), Metric::FrameOwnMs);
        let what = What::Samples { peer, metric, samples: vec![worst] };
        self.tally.add(&Event { at_us: worst.to_us, what });
    }
}
