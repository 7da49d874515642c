//! What a client's link did under each of its settings, on either clock.

use std::collections::BTreeMap;

use botnight_events::{Clock, Distribution, Flow, LinkUse, Sample};
use botnight_link::{Direction, Usage};

use crate::engine::{Crossing, Input};

/// The timings that go with one link's counts.
pub(crate) struct LinkLedger<'a> {
    peer: &'a str,
    clock: Clock,
    /// By setting and direction.
    timings: BTreeMap<(usize, Direction), Timings>,
    /// How many settings have been told.
    told: usize,
}

#[derive(Default)]
struct Timings {
    delay: Distribution,
    lateness: Distribution,
}

impl<'a> LinkLedger<'a> {
    pub(crate) fn new(peer: &'a str, clock: Clock) -> Self {
        Self { peer, clock, timings: BTreeMap::new(), told: 0 }
    }

    pub(crate) fn add(&mut self, setting: usize, crossing: &Crossing) {
        let Some(arrival) = crossing.arrival else { return };
        let timings = self.timings.entry((setting, crossing.direction)).or_default();
        timings.delay.add(Sample::lasting(crossing.entered_us, arrival.at_us));
        if self.clock == Clock::Real {
            timings.lateness.add(Sample::lasting(arrival.due_us, arrival.at_us));
        }
    }

    /// The number of the first setting that has not been told.
    pub(crate) fn first_open(&self) -> usize {
        self.told
    }

    /// Tells whether a link has datagrams on their way.
    pub(crate) fn in_flight(usage: &[Usage]) -> Input {
        let any = |way| usage.last().is_some_and(|it| it.counts(way).in_flight() > 0);
        Input::InFlight([Direction::Up, Direction::Down].map(any))
    }

    /// Tells of each setting that is over and has nothing left in flight, or of them `all`.
    /// `usage` begins at [`Self::first_open`].
    pub(crate) fn close(&mut self, usage: &[Usage], all: bool) -> Vec<Input> {
        let mut closed = Vec::new();
        for (at, used) in usage.iter().enumerate() {
            let in_flight = used.up.in_flight() + used.down.in_flight();
            if !all && (at + 1 == usage.len() || in_flight > 0) {
                break;
            }
            let mut told = LinkUse::default();
            (told.peer, told.spec) = (self.peer.into(), used.spec.to_string());
            told.since_us = used.since_us;
            told.up = self.flow(used, Direction::Up);
            told.down = self.flow(used, Direction::Down);
            closed.push(Input::LinkUsed(Box::new(told)));
            self.told += 1;
        }
        closed
    }

    fn flow(&mut self, used: &Usage, direction: Direction) -> Flow {
        let counts = used.counts(direction);
        let timings = self.timings.remove(&(self.told, direction)).unwrap_or_default();
        let mut flow = Flow::default();
        flow.asked = used.spec.settings(direction).to_string();
        (flow.packets, flow.bytes) = (counts.packets, counts.bytes);
        (flow.delivered, flow.lost, flow.dropped) = (counts.delivered, counts.lost, counts.dropped);
        (flow.duplicated, flow.reordered) = (counts.duplicated, counts.reordered);
        flow.corrupted = counts.corrupted;
        (flow.delay_ms, flow.lateness_ms) = (timings.delay.stats(), timings.lateness.stats());
        flow
    }
}
