//! Measurements. Most begin where the last one ended, are worth their own length, and come in runs.

use botnight_events::{Metric, Sample, What};

use super::bounded;
use super::column::{Column, Cursor, Names, Numbers, unzigzag, zigzag};
use crate::error::Damage;

/// In place of a length: the sample began where the one before it ended.
const CHAINED: u64 = 0;
/// In place of a value: its eight bytes follow.
const EXACT: u64 = 0;

#[derive(Default)]
pub(crate) struct Encoder {
    pub(crate) columns: [Column; 6],
    numbers: Numbers,
}

#[derive(Default)]
pub(crate) struct Decoder {
    pub(crate) columns: [Cursor; 6],
    names: Names,
}

impl Encoder {
    pub(crate) fn add(&mut self, at_us: u64, peer: &str, metric: Metric, samples: &[Sample]) {
        let [heads, counts, repeats, ends, lengths, values] = &mut self.columns;
        heads.name(&mut self.numbers, peer);
        heads.name(&mut self.numbers, metric.name());
        let (mut end_us, mut runs) = (at_us, 0);
        for run in samples.chunk_by(|a, b| a == b) {
            let Sample { from_us, to_us, value } = run[0];
            let length_us = to_us.wrapping_sub(from_us) as i64;
            repeats.uint(run.len() as u64);
            if from_us == end_us {
                lengths.uint(CHAINED);
            } else {
                lengths.uint(zigzag(length_us).saturating_add(1));
            }
            ends.delta(&mut end_us, to_us);
            let thousandths = (value * 1e3).round() as i64;
            let excess = zigzag(thousandths.wrapping_sub(length_us)).checked_add(1);
            match excess.filter(|_| (thousandths as f64 / 1e3).to_bits() == value.to_bits()) {
                Some(excess) => values.uint(excess),
                None => {
                    values.uint(EXACT);
                    values.0.extend(value.to_le_bytes());
                }
            }
            runs += 1;
        }
        counts.uint(runs);
    }
}

impl Decoder {
    /// None if the metric is one that a later release added.
    pub(crate) fn next(&mut self, at_us: u64) -> Result<Option<What>, Damage> {
        let [heads, counts, repeats, ends, lengths, values] = &mut self.columns;
        let (peer, metric) = (heads.name(&mut self.names)?, heads.name(&mut self.names)?);
        let (mut end_us, mut samples) = (at_us, Vec::new());
        for _ in 0..bounded(counts.uint()?)? {
            let (before_us, to_us) = (end_us, ends.delta(&mut end_us)?);
            let from_us = match lengths.uint()? {
                CHAINED => before_us,
                length => to_us.wrapping_sub(unzigzag(length - 1) as u64),
            };
            let length_us = to_us.wrapping_sub(from_us) as i64;
            let value = match values.uint()? {
                EXACT => f64::from_le_bytes(values.take(8)?.try_into().expect("eight were taken")),
                excess => unzigzag(excess - 1).wrapping_add(length_us) as f64 / 1e3,
            };
            let total = bounded(repeats.uint()?.saturating_add(samples.len() as u64))?;
            samples.resize(total, Sample { from_us, to_us, value });
        }
        let metric = Metric::ALL.iter().find(|known| known.name() == metric);
        Ok(metric.map(|&metric| What::Samples { peer, metric, samples }))
    }
}
