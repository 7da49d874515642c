//! The narrow part of a link: a rate or a trace, and the bounded queue before it.
//!
//! Times here count from when the settings took effect.

use std::collections::VecDeque;

use crate::Settings;
use crate::flight::release_spare;
use crate::settings::Queue;
use crate::trace::{CHANCE_BYTES, HEADER_BYTES, Trace};

#[derive(Debug, Default)]
pub(crate) struct Bottleneck {
    /// When each waiting datagram will be through, and its size.
    waiting: VecDeque<(u64, u64)>,
    waiting_bytes: u64,
    /// Under a rate, when the last datagram is through. In nanoseconds, so that rounding does not
    /// slow a fast link.
    free_ns: u128,
    /// Under a trace, how many of its bytes have been used or let pass.
    spent_bytes: u64,
}

impl Bottleneck {
    /// When a datagram that arrives now is through, or `None` if the queue has no room for it.
    pub(crate) fn pass(&mut self, settings: &Settings, now_us: u64, bytes: usize) -> Option<u64> {
        // An empty datagram still takes its turn.
        let (payload, bytes) = (bytes as u64, bytes.max(1) as u64);
        let through_us = match (&settings.trace, settings.bits_per_s) {
            (None, None) => return Some(now_us),
            _ if !self.has_room(settings.queue, now_us, bytes) => return None,
            (Some(trace), _) => self.by_trace(trace, now_us, payload + HEADER_BYTES),
            (None, Some(bits_per_s)) => self.by_rate(bits_per_s, now_us, bytes),
        };
        self.waiting.push_back((through_us, bytes));
        self.waiting_bytes += bytes;
        Some(through_us)
    }

    fn has_room(&mut self, queue: Queue, now_us: u64, bytes: u64) -> bool {
        while let Some((_, gone)) = self.waiting.pop_front_if(|(through, _)| *through <= now_us) {
            self.waiting_bytes -= gone;
        }
        release_spare(&mut self.waiting);
        self.waiting.back().is_none_or(|(last_us, _)| match queue {
            Queue::Bytes(limit) => self.waiting_bytes + bytes <= limit,
            Queue::WaitUs(limit) => last_us - now_us <= limit,
        })
    }

    fn by_rate(&mut self, bits_per_s: u64, now_us: u64, bytes: u64) -> u64 {
        let takes_ns = (bytes * 8_000_000_000).div_ceil(bits_per_s);
        self.free_ns = self.free_ns.max(u128::from(now_us) * 1000) + u128::from(takes_ns);
        self.free_ns.div_ceil(1000) as u64
    }

    fn by_trace(&mut self, trace: &Trace, now_us: u64, bytes: u64) -> u64 {
        self.spent_bytes = self.spent_bytes.max(trace.first_from(now_us) * CHANCE_BYTES) + bytes;
        trace.time_us((self.spent_bytes - 1) / CHANCE_BYTES)
    }
}
