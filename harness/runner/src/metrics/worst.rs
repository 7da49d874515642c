//! Each observer's longest gap, in the run and in each measure, and its cause.

use botnight_events::{Metric, Sample, What, WorstGap};

use super::Metrics;
use super::delays::{Delays, Route};
use super::diagnosis::diagnose;
use crate::engine::{Journal, PeerId};

pub(super) struct Worst<'a> {
    of: String,
    sample: Sample,
    /// None until it has settled.
    delays: Option<Delays<'a>>,
}

impl Metrics<'_> {
    /// An observer's longest gap and its cause, once that has settled.
    pub(crate) fn worst_gap(&self, peer: &str, measure: Option<usize>) -> Option<WorstGap> {
        let observer = self.peers.iter().position(|gauges| gauges.name == peer)?;
        let Worst { of, sample, delays } = self.worst.get(&(measure, observer))?;
        let all = self.measured.run().stats(peer, Metric::UpdateGapMs)?;
        let (cause, detail) = diagnose(delays.as_ref()?, &all);
        let mut gap = WorstGap::new(peer, of, sample.from_us, sample.to_us, cause);
        (gap.measure, gap.detail) = (measure, detail);
        Some(gap)
    }

    /// Keeps each gap that is the observer's longest so far.
    pub(super) fn rank(&mut self, observer: PeerId, of: &str, gaps: &[Sample]) {
        let measures = self.measured.measures();
        let near = self.measured.measures_near(gaps).into_iter();
        let scopes =
            near.map(|index| (Some(index), measures[index].from_us, measures[index].to_us));
        for (measure, from_us, to_us) in scopes.chain([(None, 0, None)]) {
            let within = gaps.iter().filter(|gap| gap.overlaps(from_us, to_us));
            let longest = within.rev().max_by(|a, b| a.value.total_cmp(&b.value));
            let Some(&sample) = longest else { continue };
            if self.worst.get(&(measure, observer)).is_none_or(|it| sample.value > it.sample.value)
            {
                self.worst
                    .insert((measure, observer), Worst { of: of.into(), sample, delays: None });
                self.unsettled_worst.insert((measure, observer));
            }
        }
    }

    /// Finds what held up those that had ended by `until_us`.
    pub(super) fn explain_worst(&mut self, until_us: u64, now: u64) {
        self.unsettled_worst.retain(|&(measure, observer)| {
            let worst = self.worst.get_mut(&(measure, observer)).expect("it was ranked");
            if worst.sample.to_us <= until_us {
                let sender = self.players.get(&worst.of).copied();
                let route = Route { peers: &self.peers, server: self.server, observer, sender };
                worst.delays = Some(route.delays(worst.sample, now));
            }
            worst.delays.is_none()
        });
    }

    pub(super) fn emit_worst(&self, journal: &mut Journal) {
        for &(measure, observer) in self.worst.keys() {
            if let Some(mut gap) = self.worst_gap(self.peers[observer].name, measure) {
                gap.of = journal.clip(gap.of);
                journal.emit(What::WorstGap(gap));
            }
        }
    }
}
