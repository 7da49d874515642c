//! A metric over time, as the worst value in each of a fixed number of buckets.

use botnight_events::Sample;

const BUCKETS: usize = 512;
/// Buckets begin at 2^15 µs, about two frames, and double whenever the run outgrows them.
const FIRST_SHIFT: u32 = 15;
const EMPTY: f32 = f32::NEG_INFINITY;

#[derive(Debug, Clone)]
pub(crate) struct Trace {
    shift: u32,
    worst: Vec<f32>,
}

impl Default for Trace {
    fn default() -> Self {
        Self { shift: FIRST_SHIFT, worst: vec![EMPTY; BUCKETS] }
    }
}

impl Trace {
    /// A sample counts in every bucket that it overlaps, so a freeze is as wide as it was long.
    pub(crate) fn add(&mut self, sample: &Sample) {
        while sample.to_us >> self.shift >= BUCKETS as u64 {
            self.coarsen();
        }
        let last = (sample.to_us >> self.shift) as usize;
        let first = (sample.from_us.min(sample.to_us) >> self.shift) as usize;
        for worst in &mut self.worst[first..=last] {
            *worst = worst.max(sample.value as f32);
        }
    }

    /// The trace that [`Self::stored`] gave these of.
    pub(super) fn restored(slice_s: f64, worst: &[Option<f32>]) -> Self {
        let mut worst: Vec<_> = worst.iter().map(|it| it.unwrap_or(EMPTY)).collect();
        worst.resize(BUCKETS, EMPTY);
        Self { shift: ((slice_s * 1e6).log2().round() as u32).min(55), worst }
    }

    /// A bucket's length in seconds, and each one's worst value up to the last that has any.
    pub(super) fn stored(&self) -> (f64, Vec<Option<f32>>) {
        let used = self.worst.iter().rposition(|worst| *worst != EMPTY).map_or(0, |at| at + 1);
        let worst = self.worst[..used].iter().map(|&worst| worst.is_finite().then_some(worst));
        ((1u64 << self.shift) as f64 / 1e6, worst.collect())
    }

    /// The worse of the two at each time.
    pub(super) fn merged(mut self, mut other: Self) -> Self {
        while self.shift != other.shift {
            if self.shift < other.shift { &mut self } else { &mut other }.coarsen();
        }
        self.worst.iter_mut().zip(other.worst).for_each(|(own, other)| *own = own.max(other));
        self
    }

    /// The start and end in seconds, and the worst value, of each bucket that has samples.
    pub(crate) fn buckets(&self) -> impl Iterator<Item = (f64, f64, f64)> {
        let width_s = (1u64 << self.shift) as f64 / 1e6;
        let filled = self.worst.iter().enumerate().filter(|(_, worst)| **worst != EMPTY);
        filled
            .map(move |(at, &worst)| (at as f64 * width_s, (at + 1) as f64 * width_s, worst.into()))
    }

    fn coarsen(&mut self) {
        self.worst = self.worst.chunks(2).map(|pair| pair[0].max(pair[1])).collect();
        self.worst.resize(BUCKETS, EMPTY);
        self.shift += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_spike_in_an_hour_keeps_its_height_and_its_place() {
        let mut trace = Trace::default();
        for frame in 0..216_000 {
            let from_us = frame * 16_667;
            trace.add(&Sample::lasting(from_us, from_us + if frame == 600 { 9000 } else { 250 }));
        }
        let mut short = Trace::default();
        short.add(&Sample::lasting(0, 100));
        let trace = short.merged(trace);
        let spikes: Vec<_> = trace.buckets().filter(|(.., worst)| *worst != 0.25).collect();
        assert!(matches!(spikes[..], [(..10.0, 10.0.., 9.0)]), "{spikes:?}");
        assert_eq!(trace.worst.len(), BUCKETS);
    }
}
