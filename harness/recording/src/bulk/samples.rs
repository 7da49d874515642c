//! Measurements. Most are worth their own length, and begin where the last one ended or share their
//! times with another metric of the same frames.

use botnight_events::{Metric, Sample, What};

use super::bounded;
use super::column::{Column, Cursor, Names, Numbers, unzigzag, zigzag};
use crate::error::Damage;

/// In place of a length: the sample began where the one before it ended.
const CHAINED: u64 = 0;
/// In place of a value: its eight bytes follow.
const EXACT: u64 = 0;

/// When a run of equal samples began and ended.
type Span = (u64, u64);

/// How the ends of an event's runs are told.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// Each against the one before.
    Stepped,
    /// Each against the one before, moved on by its own step.
    Steady,
    /// Not at all, and nor are the lengths: the last event had the same spans.
    LastSpans,
    /// Not at all: they are the last event's starts.
    LastStarts,
    /// Not at all: they are the last event's ends.
    LastEnds,
}

#[derive(Default)]
pub(crate) struct Encoder {
    pub(crate) columns: [Column; 6],
    numbers: Numbers,
    last: Vec<Span>,
}

#[derive(Default)]
pub(crate) struct Decoder {
    pub(crate) columns: [Cursor; 6],
    names: Names,
    last: Vec<Span>,
}

impl Way {
    const ALL: [Self; 5] =
        [Self::Stepped, Self::Steady, Self::LastSpans, Self::LastStarts, Self::LastEnds];

    fn choose(metric: Metric, spans: &[Span], last: &[Span]) -> Self {
        let fits = |way: &Self| {
            let same_end = |(span, last): (&Span, &Span)| way.known(*last) == Some(span.1);
            spans.len() == last.len() && spans.iter().zip(last).all(same_end)
        };
        match [Self::LastStarts, Self::LastEnds].into_iter().find(fits) {
            _ if spans == last => Self::LastSpans,
            Some(way) => way,
            None if metric == Metric::FrameMs => Self::Steady,
            None => Self::Stepped,
        }
    }

    /// The end that goes without saying, given the same run of the last event.
    fn known(self, (from_us, to_us): Span) -> Option<u64> {
        match self {
            Self::Stepped | Self::Steady => None,
            Self::LastStarts => Some(from_us),
            Self::LastSpans | Self::LastEnds => Some(to_us),
        }
    }

    /// What the end of the run after `spans` is told against.
    fn expected(self, at_us: u64, spans: &[Span]) -> u64 {
        match (self, spans) {
            (_, []) => at_us,
            (Self::Steady, [.., (_, older), (_, old)]) => {
                old.wrapping_add(old.wrapping_sub(*older))
            }
            (_, [.., (_, old)]) => *old,
        }
    }
}

impl Encoder {
    pub(crate) fn add(&mut self, at_us: u64, peer: &str, metric: Metric, samples: &[Sample]) {
        let [heads, counts, repeats, times, lengths, values] = &mut self.columns;
        let runs = || samples.chunk_by(|a, b| a == b);
        let spans: Vec<Span> = runs().map(|run| (run[0].from_us, run[0].to_us)).collect();
        let way = Way::choose(metric, &spans, &self.last);
        heads.name(&mut self.numbers, peer);
        heads.name(&mut self.numbers, metric.name());
        heads.uint(way as u64);
        counts.uint(spans.len() as u64);
        for (index, run) in runs().enumerate() {
            let (Sample { from_us, to_us, value }, before) = (run[0], &spans[..index]);
            let length_us = to_us.wrapping_sub(from_us) as i64;
            repeats.uint(run.len() as u64);
            if matches!(way, Way::Stepped | Way::Steady) {
                times.delta(&mut way.expected(at_us, before), to_us);
            }
            match before.last() {
                _ if way == Way::LastSpans => {}
                Some((_, end_us)) if *end_us == from_us => lengths.uint(CHAINED),
                _ => lengths.uint(zigzag(length_us).saturating_add(1)),
            }
            let thousandths = (value * 1e3).round() as i64;
            let excess = zigzag(thousandths.wrapping_sub(length_us)).checked_add(1);
            match excess.filter(|_| (thousandths as f64 / 1e3).to_bits() == value.to_bits()) {
                Some(excess) => values.uint(excess),
                None => {
                    values.uint(EXACT);
                    values.0.extend(value.to_le_bytes());
                }
            }
        }
        self.last = spans;
    }
}

impl Decoder {
    /// None if the metric is one that a later release added.
    pub(crate) fn next(&mut self, at_us: u64) -> Result<Option<What>, Damage> {
        let [heads, counts, repeats, times, lengths, values] = &mut self.columns;
        let (peer, metric) = (heads.name(&mut self.names)?, heads.name(&mut self.names)?);
        let way = Way::ALL.get(bounded(heads.uint()?)?).copied();
        let way = way.ok_or(Damage("samples are told in no known way"))?;
        let (mut spans, mut samples) = (Vec::<Span>::new(), Vec::new());
        for index in 0..bounded(counts.uint()?)? {
            let last = self.last.get(index).copied().unwrap_or_default();
            let told = || times.delta(&mut way.expected(at_us, &spans));
            let to_us = way.known(last).map_or_else(told, Ok)?;
            let from_us = match (way != Way::LastSpans).then(|| lengths.uint()).transpose()? {
                None => last.0,
                Some(CHAINED) => spans.last().map_or(0, |(_, end_us)| *end_us),
                Some(length) => to_us.wrapping_sub(unzigzag(length - 1) as u64),
            };
            let length_us = to_us.wrapping_sub(from_us) as i64;
            let value = match values.uint()? {
                EXACT => f64::from_le_bytes(values.take(8)?.try_into().expect("eight were taken")),
                excess => unzigzag(excess - 1).wrapping_add(length_us) as f64 / 1e3,
            };
            let total = bounded(repeats.uint()?.saturating_add(samples.len() as u64))?;
            samples.resize(total, Sample { from_us, to_us, value });
            spans.push((from_us, to_us));
        }
        self.last = spans;
        let metric = Metric::ALL.iter().find(|known| known.name() == metric);
        Ok(metric.map(|&metric| What::Samples { peer, metric, samples }))
    }
}
