//! Counting samples into statistics, for the whole run and for each measure.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Distribution, Event, Metric, Sample, Stats, What};

/// The statistics of a run so far. Its memory does not grow with the number of samples.
#[derive(Debug, Default)]
pub struct Tally {
    run: Metrics,
    measures: Vec<Measure>,
    /// The numbers of the measures that have not ended.
    open: BTreeSet<usize>,
    /// When each of the others ended, and its number, earliest first.
    ended: Vec<(u64, usize)>,
}

/// One `measure` step.
#[derive(Debug)]
#[non_exhaustive]
pub struct Measure {
    /// Its label.
    pub name: String,
    /// When it began.
    pub from_us: u64,
    /// When it ended, if it has.
    pub to_us: Option<u64>,
    /// The samples that overlap it.
    pub metrics: Metrics,
}

/// Every peer's metrics over one stretch of a run.
#[derive(Debug, Default)]
pub struct Metrics(BTreeMap<String, BTreeMap<Metric, Distribution>>);

impl Tally {
    /// Counts the next event.
    pub fn add(&mut self, event: &Event) {
        match &event.what {
            What::MeasureStarted { name } => {
                self.open.insert(self.measures.len());
                self.measures.push(Measure {
                    name: name.clone(),
                    from_us: event.at_us,
                    to_us: None,
                    metrics: Metrics::default(),
                });
            }
            What::MeasureEnded { index } => self.end(*index, event.at_us),
            What::RunEnded { .. } => {
                while let Some(&index) = self.open.first() {
                    self.end(index, event.at_us);
                }
            }
            What::Samples { peer, metric, samples } => {
                self.run.add(peer, *metric, Sample::runs(samples));
                for index in self.measures_near(samples) {
                    let Measure { from_us, to_us, metrics, .. } = &mut self.measures[index];
                    let within =
                        Sample::runs(samples).filter(|run| run.0.overlaps(*from_us, *to_us));
                    metrics.add(peer, *metric, within);
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, index: usize, at_us: u64) {
        if self.open.remove(&index) {
            self.measures[index].to_us = Some(at_us);
            self.ended.push((at_us, index));
        }
    }

    /// The numbers of the measures that `samples` may overlap: those that had not ended when the
    /// first of them began. The many that a long run has left behind cost nothing.
    pub fn measures_near(&self, samples: &[Sample]) -> Vec<usize> {
        if self.measures.is_empty() {
            return Vec::new();
        }
        let from_us = samples.iter().map(|sample| sample.from_us).min().unwrap_or(u64::MAX);
        let ended = self.ended.iter().rev().take_while(|(to_us, _)| *to_us > from_us);
        ended.map(|(_, index)| index).chain(&self.open).copied().collect()
    }

    /// The whole run's metrics.
    pub fn run(&self) -> &Metrics {
        &self.run
    }

    /// The measures, in the order that they began.
    pub fn measures(&self) -> &[Measure] {
        &self.measures
    }
}

impl Sample {
    /// Whether it shares time with a measure. Touching an end is not sharing, or on the virtual
    /// clock a wait that ends one measure would also count in the next.
    pub fn overlaps(&self, from_us: u64, to_us: Option<u64>) -> bool {
        (self.to_us > from_us || self.from_us >= from_us)
            && to_us.is_none_or(|end| self.from_us < end)
    }
}

impl Metrics {
    /// The statistics of a peer's metric, if it has samples.
    pub fn stats(&self, peer: &str, metric: Metric) -> Option<Stats> {
        Some(self.0.get(peer)?.get(&metric)?.stats())
    }

    /// The value that `percent` of a peer's samples of a metric do not exceed, if it has any.
    pub fn percentile(&self, peer: &str, metric: Metric, percent: f64) -> Option<f64> {
        Some(self.0.get(peer)?.get(&metric)?.quantile(percent / 100.0))
    }

    /// The greatest sample of a peer's metric: the earliest, if several are equal.
    pub fn worst(&self, peer: &str, metric: Metric) -> Option<Sample> {
        Some(self.0.get(peer)?.get(&metric)?.worst)
    }

    fn add(&mut self, peer: &str, metric: Metric, runs: impl Iterator<Item = (Sample, usize)>) {
        let mut runs = runs.peekable();
        if runs.peek().is_some() {
            let distribution = self.0.entry(peer.into()).or_default().entry(metric).or_default();
            runs.for_each(|(sample, times)| distribution.add_times(sample, times as u32));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(events: impl IntoIterator<Item = (u64, What)>) -> Tally {
        let mut tally = Tally::default();
        events.into_iter().for_each(|(at_us, what)| tally.add(&Event { at_us, what }));
        tally
    }

    fn gaps(spans: impl IntoIterator<Item = (u64, u64)>) -> What {
        let samples = spans.into_iter().map(|(from, to)| Sample::lasting(from, to)).collect();
        What::Samples { peer: "ana".into(), metric: Metric::UpdateGapMs, samples }
    }

    #[test]
    fn percentiles_are_close_and_the_maximum_is_exact() {
        let spans =
            (1..=999).map(|ms| (0, ms * 1000)).chain([(7, 812_352)]).chain([(0, 1_234_567)]);
        let stats = tally([(0, gaps(spans))]).run().stats("ana", Metric::UpdateGapMs).unwrap();
        assert_eq!((stats.count, stats.min, stats.max), (1001, 1.0, 1234.567));
        assert!((stats.p50 - 501.0).abs() < 0.6, "{stats:?}");
        assert!((stats.p99 - 990.0).abs() < 1.0, "{stats:?}");
    }

    #[test]
    fn equal_samples_each_count() {
        let spans = [(0, 1000), (0, 1000), (0, 1000), (0, 5000)];
        let stats = tally([(0, gaps(spans))]).run().stats("ana", Metric::UpdateGapMs).unwrap();
        assert_eq!((stats.count, stats.mean, stats.p50), (4, 2.0, 1.0));
    }

    #[test]
    fn a_gap_counts_in_every_measure_that_it_overlaps_and_no_other() {
        let measure = |index: usize, from, to| {
            [(from, What::MeasureStarted { name: "m".into() }), (to, What::MeasureEnded { index })]
        };
        let measures =
            [measure(0, 0, 100), measure(1, 100, 200), measure(2, 200, 300), measure(3, 300, 400)];
        let tally = tally(measures.into_iter().flatten().chain([(500, gaps([(100, 300)]))]));
        let counted =
            |measure: &Measure| measure.metrics.stats("ana", Metric::UpdateGapMs).is_some();
        let counted: Vec<bool> = tally.measures().iter().map(counted).collect();
        assert_eq!(counted, [false, true, true, false]);
    }

    #[test]
    fn samples_meet_only_the_measures_that_are_open_or_ended_since_they_began() {
        let start = |at_us| (at_us, What::MeasureStarted { name: "m".into() });
        let short = |index: usize| {
            let from_us = index as u64 * 10;
            [start(from_us), (from_us + 10, What::MeasureEnded { index })]
        };
        let tally = tally([start(0)].into_iter().chain((1..1000).flat_map(short)));
        assert_eq!(tally.measures_near(&[Sample::lasting(9985, 9995)]), [999, 998, 0]);
    }
}
