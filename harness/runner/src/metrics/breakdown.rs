//! Where one peer's time and bytes went: its worst frames with their spans, and its messages.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use botnight_events::{Bytes, Sample, Span, Tally, What, WorstFrame};
use botnight_probe::{self as probe, Frame, Samples};

use super::meter::{part_of, work_us};
use crate::engine::Journal;

/// How many of the run's worst frames are kept, beside the worst of each measure.
const FRAMES_KEPT: usize = 5;
/// Of a frame with more spans, the longest are kept.
const SPANS_KEPT: usize = 32;
/// Further kinds of message count as `OTHER`.
const KINDS_KEPT: usize = 128;
const OTHER: &str = "(other)";

#[derive(Default)]
pub(super) struct Breakdown {
    /// The slowest first.
    worst: Vec<WorstFrame>,
    by_measure: BTreeMap<usize, WorstFrame>,
    kinds: BTreeMap<String, Bytes>,
}

impl Breakdown {
    /// `counted` is those of the frames that count.
    pub(super) fn add(&mut self, samples: &Samples, counted: &[Frame], tally: &Tally) {
        for timed in counted {
            let sample = part_of(timed, timed.wall_us);
            let is_slower =
                |known: &WorstFrame| work_us(timed) > known.own_us.unwrap_or(known.wall_us);
            if self.worst.get(FRAMES_KEPT - 1).is_none_or(is_slower) {
                let rank = self.worst.partition_point(|known| !is_slower(known));
                self.worst.insert(rank, frame(&sample, timed.own_us, &samples.spans));
                self.worst.truncate(FRAMES_KEPT);
            }
            for index in tally.measures_near(&[sample]) {
                let measure = &tally.measures()[index];
                if sample.overlaps(measure.from_us, measure.to_us)
                    && self.by_measure.get(&index).is_none_or(is_slower)
                {
                    self.by_measure.insert(index, frame(&sample, timed.own_us, &samples.spans));
                }
            }
        }
        for traffic in &samples.traffic {
            let has_room = self.kinds.len() < KINDS_KEPT || self.kinds.contains_key(&*traffic.kind);
            let kind = if has_room { &*traffic.kind } else { OTHER };
            count(self.kinds.entry(kind.into()).or_default(), traffic.sent, traffic.received);
        }
    }

    pub(super) fn emit(self, peer: &str, journal: &mut Journal) {
        let frames = self.worst.into_iter().chain(self.by_measure.into_values());
        let frames: BTreeMap<_, _> = frames.map(|frame| (frame.from_us, frame)).collect();
        for mut frame in frames.into_values() {
            frame.peer = peer.into();
            frame.spans.iter_mut().for_each(|span| span.name = journal.clip(span.name.clone()));
            journal.emit(What::WorstFrame(frame));
        }
        let mut kinds = BTreeMap::new();
        for (kind, bytes) in self.kinds {
            count(kinds.entry(journal.clip(kind)).or_default(), bytes.sent, bytes.received);
        }
        if !kinds.is_empty() {
            journal.emit(What::Traffic { peer: peer.into(), kinds });
        }
    }
}

fn count(bytes: &mut Bytes, sent: u64, received: u64) {
    bytes.sent = bytes.sent.saturating_add(sent);
    bytes.received = bytes.received.saturating_add(received);
}

/// The frame with the parts of `spans` that lie within it.
fn frame(sample: &Sample, own_us: Option<u64>, spans: &[probe::Span]) -> WorstFrame {
    let within = spans.iter().filter_map(|span| {
        let from_us = span.at_us.max(sample.from_us);
        let to_us = span.at_us.saturating_add(span.len_us).min(sample.to_us);
        (from_us < to_us).then(|| Span::new(&span.name, from_us, to_us - from_us))
    });
    let mut frame = WorstFrame::default();
    (frame.from_us, frame.own_us) = (sample.from_us, own_us);
    frame.wall_us = sample.to_us - sample.from_us;
    frame.spans = within.collect();
    frame.spans.sort_by_key(|span| Reverse(span.len_us));
    frame.spans.truncate(SPANS_KEPT);
    frame.spans.sort_by_key(|span| span.from_us);
    frame
}

#[cfg(test)]
mod tests {
    use botnight_events::Event;

    use super::*;

    #[test]
    fn the_worst_frames_keep_their_own_spans_and_a_calm_measure_its_worst() {
        let mut tally = Tally::default();
        tally.add(&Event { at_us: 0, what: What::MeasureStarted { name: "calm".into() } });
        tally.add(&Event { at_us: 30_000, what: What::MeasureEnded { index: 0 } });
        let (mut samples, mut frames) = (Samples::default(), Vec::new());
        for n in 1..100 {
            let mut frame = Frame::default();
            (frame.at_us, frame.wall_us, frame.own_us) = (n * 10_000, n * 10, Some(n * 10));
            frames.push(frame);
            samples.spans.push(probe::Span { name: "ai".into(), at_us: n * 10_000 + 1, len_us: n });
        }
        let mut breakdown = Breakdown::default();
        breakdown.add(&samples, &frames, &tally);
        let own: Vec<_> = breakdown.worst.iter().map(|frame| frame.own_us).collect();
        assert_eq!(own, [990, 980, 970, 960, 950].map(Some));
        assert_eq!(breakdown.worst[0].spans, [Span::new("ai", 990_001, 99)]);
        assert_eq!(breakdown.by_measure[&0].own_us, Some(20));
    }

    #[test]
    fn kinds_of_message_are_bounded_and_lose_no_bytes() {
        let mut samples = Samples::default();
        let traffic = |n: u32| probe::Traffic { kind: n.to_string().into(), sent: 2, received: 0 };
        samples.traffic = (0..1000).map(traffic).collect();
        let mut breakdown = Breakdown::default();
        breakdown.add(&samples, &[], &Tally::default());
        assert_eq!(breakdown.kinds.len(), KINDS_KEPT + 1);
        assert_eq!(breakdown.kinds.values().map(|bytes| bytes.sent).sum::<u64>(), 2000);
    }
}
