//! What a real run's samples would have been with CPUs to spare, for missed budgets and comparisons.

use std::collections::{BTreeMap, VecDeque};

use botnight_events::{Event, Metric, Sample, Tally, What};

use super::Gauges;
use super::delays::Route;
use crate::engine::{Journal, PeerId};

#[derive(Default)]
pub(super) struct Unstarved {
    pub(super) tally: Tally,
    unsettled: VecDeque<Unsettled>,
}

/// Gaps or waits that are still to be explained.
pub(super) struct Unsettled {
    pub(super) since_us: u64,
    pub(super) observer: PeerId,
    pub(super) sender: Option<PeerId>,
    pub(super) metric: Metric,
    pub(super) samples: Vec<Sample>,
}

impl Unstarved {
    pub(super) fn count(&mut self, peer: &str, metric: Metric, samples: Vec<Sample>) {
        let what = What::Samples { peer: peer.into(), metric, samples };
        self.tally.add(&Event { at_us: 0, what });
    }

    pub(super) fn defer(&mut self, waiting: Unsettled) {
        self.unsettled.push_back(waiting);
    }

    pub(super) fn tell_waits(&self, peers: &[Gauges], journal: &mut Journal) {
        for measure in [None].into_iter().chain((0..self.tally.measures().len()).map(Some)) {
            let counted = super::scope(&self.tally, measure);
            for Gauges { name, .. } in peers {
                let stats = |&metric| Some((metric, counted.stats(name, metric)?));
                let metrics = BTreeMap::from_iter(Metric::WAITS.iter().filter_map(stats));
                if !metrics.is_empty() {
                    journal.emit(What::Unstarved { peer: (*name).into(), measure, metrics });
                }
            }
        }
    }

    /// Counts what was deferred by `until_us`.
    pub(super) fn settle(
        &mut self,
        peers: &[Gauges],
        server: Option<PeerId>,
        until_us: u64,
        now: u64,
    ) {
        while let Some(waiting) = self.unsettled.pop_front_if(|it| it.since_us <= until_us) {
            let Unsettled { observer, sender, metric, samples, .. } = waiting;
            let route = Route { peers, server, observer, sender };
            let samples = samples.into_iter().map(|sample| route.delays(sample, now).unstarved());
            self.count(peers[observer].name, metric, samples.collect());
        }
    }
}
