//! Counting a peer's bytes into the whole seconds that it lived through.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use botnight_events::Sample;

use crate::time::SECOND;

/// The bytes into and out of one peer.
#[derive(Default)]
pub(super) struct Traffic {
    /// By the second, for those that are not yet sampled.
    bytes: BTreeMap<u64, Bytes>,
    /// The whole seconds of each process that are not yet sampled.
    processes: VecDeque<Range<u64>>,
    /// The first second that is not yet sampled.
    open: u64,
}

/// One second's payload.
#[derive(Default, Clone, Copy)]
pub(super) struct Bytes {
    pub(super) received: usize,
    pub(super) sent: usize,
}

impl Traffic {
    pub(super) fn begin_process(&mut self, now: u64) {
        self.processes.push_back(now.div_ceil(SECOND)..u64::MAX);
    }

    pub(super) fn end_process(&mut self, now: u64) {
        if let Some(process) = self.processes.back_mut() {
            process.end = process.end.min(now / SECOND);
        }
    }

    /// The count for the second that `at_us` lies in, or for the next that is not yet sampled.
    pub(super) fn at(&mut self, at_us: u64) -> &mut Bytes {
        self.bytes.entry(self.open.max(at_us / SECOND)).or_default()
    }

    /// Takes the seconds that had ended by `until_us`, as samples of bytes in and of bytes out.
    pub(super) fn take(&mut self, until_us: u64) -> (Vec<Sample>, Vec<Sample>) {
        let until = until_us / SECOND;
        let mut samples = (Vec::new(), Vec::new());
        for process in &mut self.processes {
            for second in process.start..process.end.min(until) {
                let Bytes { received, sent } = self.bytes.get(&second).copied().unwrap_or_default();
                let span = Sample::lasting(second * SECOND, (second + 1) * SECOND);
                samples.0.push(Sample { value: received as f64, ..span });
                samples.1.push(Sample { value: sent as f64, ..span });
            }
            process.start = process.start.max(until);
        }
        self.processes.retain(|process| !process.is_empty());
        self.bytes.retain(|&second, _| second >= until);
        self.open = until;
        samples
    }
}
