//! When one direction of a link held things up.
//!
//! A steady delay makes no gap. A datagram that takes longer than the one before it does, and so
//! does one that never comes.

use std::collections::VecDeque;

use super::stalls::{Stall, Stalls, Why};
use crate::engine::{Arrival, Crossing};
use crate::time::MILLISECOND;

/// How many lost datagrams in a row are kept track of.
const MOST_LOST: usize = 4096;
/// A hold-up that is shorter than this, and loses nothing, is not remembered.
const NOTABLE_US: u64 = 2 * MILLISECOND;

/// One direction of one client's link.
#[derive(Default)]
pub(super) struct Lane {
    /// When each lost datagram entered, of those that no newer one has made up for.
    lost: VecDeque<u64>,
    /// When the newest datagram to have come out entered.
    newest_us: u64,
    /// How long it took, without the proxy's lateness.
    delay_us: Option<u64>,
    stalls: Stalls,
}

impl Lane {
    pub(super) fn add(&mut self, &Crossing { entered_us, arrival, .. }: &Crossing) {
        let Some(Arrival { due_us, at_us }) = arrival else {
            if self.lost.len() < MOST_LOST {
                self.lost.push_back(entered_us);
            }
            return;
        };
        if at_us >= due_us + NOTABLE_US {
            self.stalls.add(Stall::new(due_us, at_us, Why::Starved));
        }
        if entered_us < self.newest_us {
            return;
        }
        self.newest_us = entered_us;
        let lost = self.lost.partition_point(|&lost_us| lost_us <= entered_us);
        let oldest_us = self.lost.drain(..lost).next().unwrap_or(entered_us);
        let delay_us = due_us.saturating_sub(entered_us);
        let in_step_us = oldest_us + self.delay_us.replace(delay_us).unwrap_or(delay_us);
        if lost > 0 || due_us >= in_step_us + NOTABLE_US {
            self.stalls.add(Stall::new(in_step_us.min(due_us), due_us, Why::Held { lost }));
        }
    }

    /// How long a datagram takes of late.
    pub(super) fn delay_us(&self) -> u64 {
        self.delay_us.unwrap_or(0)
    }

    /// What held up deliveries between two times, as far as is known at `now`.
    pub(super) fn stalls(&self, from_us: u64, to_us: u64, now: u64) -> impl Iterator<Item = Stall> {
        let why = Why::Held { lost: self.lost.len() };
        let open = self.lost.front().map(|us| Stall::new(us + self.delay_us(), now, why));
        self.stalls.during(from_us, to_us).chain(open.filter(|it| it.overlaps(from_us, to_us)))
    }
}
