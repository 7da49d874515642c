//! The statistics of one thing's samples, in memory that does not grow with their number.

use hdrhistogram::Histogram;

use crate::{Sample, Stats};

/// How many different values are counted one by one. A histogram takes ten times their room.
const FEW: usize = 256;

/// Samples of one thing. Its memory does not grow with their number.
#[derive(Debug)]
pub struct Distribution {
    counts: Counts,
    len: u64,
    sum: f64,
    min: f64,
    pub(crate) worst: Sample,
}

/// How often each value came, in thousandths of the metric's unit.
#[derive(Debug)]
enum Counts {
    /// In order of value.
    Few(Vec<(u64, u32)>),
    Many(Histogram<u32>),
}

impl Default for Distribution {
    fn default() -> Self {
        let worst = Sample { from_us: 0, to_us: 0, value: f64::NEG_INFINITY };
        Self { counts: Counts::Few(Vec::new()), len: 0, sum: 0.0, min: f64::INFINITY, worst }
    }
}

impl Distribution {
    /// Counts a sample.
    pub fn add(&mut self, sample: Sample) {
        self.add_times(sample, 1);
    }

    pub(crate) fn add_times(&mut self, sample: Sample, times: u32) {
        self.counts.add((sample.value * 1e3 + 0.5) as u64, times);
        self.len += u64::from(times);
        self.sum += sample.value * f64::from(times);
        self.min = self.min.min(sample.value);
        if sample.value > self.worst.value {
            self.worst = sample;
        }
    }

    /// Its statistics, which are all 0 if it is empty.
    pub fn stats(&self) -> Stats {
        if self.len == 0 {
            return Stats::default();
        }
        let (count, min, max) = (self.len, self.min, self.worst.value);
        let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|quantile| self.quantile(quantile));
        Stats { count, min, mean: self.sum / count as f64, p50, p95, p99, max }
    }

    pub(crate) fn quantile(&self, quantile: f64) -> f64 {
        let thousandths = match &self.counts {
            Counts::Many(histogram) => histogram.value_at_quantile(quantile),
            Counts::Few(counts) => {
                let mut rank = (quantile * self.len as f64).ceil() as u64;
                let reaches_it = |(_, times): &&(u64, u32)| {
                    rank = rank.saturating_sub(u64::from(*times));
                    rank == 0
                };
                counts.iter().find(reaches_it).map_or(u64::MAX, |(value, _)| *value)
            }
        };
        (thousandths as f64 / 1e3).clamp(self.min, self.worst.value)
    }
}

impl Counts {
    fn add(&mut self, value: u64, times: u32) {
        match self {
            Self::Many(histogram) => {
                if histogram.record_n(value, times).is_err() {
                    histogram.saturating_record_n(value, times);
                }
            }
            Self::Few(counts) => match counts.binary_search_by_key(&value, |(it, _)| *it) {
                Ok(place) => counts[place].1 = counts[place].1.saturating_add(times),
                Err(place) if counts.len() < FEW => counts.insert(place, (value, times)),
                Err(_) => {
                    let all = std::mem::take(counts).into_iter().chain([(value, times)]);
                    *self = Self::Many(Histogram::new(3).expect("three digits are in its range"));
                    all.for_each(|(value, times)| self.add(value, times));
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_right_on_both_sides_of_the_change_to_a_histogram() {
        for count in [1, 100, FEW, FEW + 1, 1000].map(|count| count as u64) {
            let mut distribution = Distribution::default();
            (1..=count).rev().for_each(|us| distribution.add(Sample::lasting(0, us)));
            let Stats { p50, p99, .. } = distribution.stats();
            let ranks = [count.div_ceil(2), (count * 99).div_ceil(100)];
            assert_eq!([p50, p99], ranks.map(|us| us as f64 / 1e3), "of {count}");
        }
    }
}
