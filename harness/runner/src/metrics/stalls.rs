//! A bounded history of the stretches in which a peer or a link held things up.

use std::collections::VecDeque;

/// How many stalls are remembered for one peer or one direction of a link.
const REMEMBERED: usize = 4096;

/// One stretch of being held up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stall {
    pub(super) from_us: u64,
    pub(super) to_us: u64,
    pub(super) why: Why,
}

/// What a [`Stall`] was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Why {
    /// The game's own work in one frame.
    Frame,
    /// The bot and the probe, between frames.
    Harness,
    Paused,
    /// Not running, or not ready.
    Down,
    /// A client whose server has exited, until it has joined again.
    Stranded,
    /// In a frame that it has not reported, or never did.
    Silent,
    /// Waiting for a CPU.
    Starved,
    /// A link delivered nothing though it had been given something.
    Held {
        /// How many datagrams it lost meanwhile.
        lost: usize,
    },
}

impl Stall {
    pub(super) fn new(from_us: u64, to_us: u64, why: Why) -> Self {
        Self { from_us, to_us, why }
    }

    pub(super) fn length_us(&self) -> u64 {
        self.to_us.saturating_sub(self.from_us)
    }

    pub(super) fn overlaps(&self, from_us: u64, to_us: u64) -> bool {
        self.from_us < to_us && self.to_us > from_us
    }
}

/// How much time some spans cover between them. Each is a start and an end.
pub(super) fn covered_us(spans: impl Iterator<Item = (u64, u64)>) -> u64 {
    let mut spans = Vec::from_iter(spans);
    spans.sort_unstable();
    let (mut covered_us, mut reach_us) = (0, 0);
    for (from_us, to_us) in spans {
        covered_us += to_us.saturating_sub(from_us.max(reach_us));
        reach_us = reach_us.max(to_us);
    }
    covered_us
}

/// The latest stalls, in order of their ends.
#[derive(Default)]
pub(super) struct Stalls {
    kept: VecDeque<Stall>,
    /// No stall begins earlier than this before its end, so a search can stop.
    longest_us: u64,
}

impl Stalls {
    pub(super) fn add(&mut self, stall: Stall) {
        self.longest_us = self.longest_us.max(stall.length_us());
        if self.kept.len() == REMEMBERED {
            self.kept.pop_front();
        }
        if self.kept.back().is_none_or(|last| last.to_us <= stall.to_us) {
            self.kept.push_back(stall);
        } else {
            self.kept.insert(self.kept.partition_point(|it| it.to_us <= stall.to_us), stall);
        }
    }

    pub(super) fn during(&self, from_us: u64, to_us: u64) -> impl Iterator<Item = Stall> {
        let first = self.kept.partition_point(|stall| stall.to_us <= from_us);
        let reach_us = to_us.saturating_add(self.longest_us);
        let near = self.kept.range(first..).take_while(move |stall| stall.to_us < reach_us);
        near.filter(move |stall| stall.overlaps(from_us, to_us)).copied()
    }
}
