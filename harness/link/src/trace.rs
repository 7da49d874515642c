//! Mahimahi traces: one time in milliseconds a line, each a chance to deliver one full packet.

use std::fmt;

use crate::error::excerpt;
use crate::spec::ReadTrace;

/// The largest trace file that is read.
pub const MAX_TRACE_BYTES: u64 = 256 << 20;

/// What one line of a trace can carry: an IP packet of 1,500 bytes behind Mahimahi's TUN header.
pub(crate) const CHANCE_BYTES: u64 = 1504;

/// What Mahimahi counts beside a datagram's payload: 4 bytes of TUN, 20 of IPv4 and 8 of UDP.
pub(crate) const HEADER_BYTES: u64 = 32;

/// The chances to deliver. They repeat, with the last one's time as the period.
#[derive(PartialEq, Eq)]
pub(crate) struct Trace {
    pub(crate) path: String,
    /// Sorted, not empty, and ending above zero.
    times_ms: Vec<u32>,
}

impl Trace {
    pub(crate) fn load(path: &str, read: ReadTrace) -> Result<Self, String> {
        let bytes = read(path).map_err(|cause| format!("cannot read `{path}`: {cause}"))?;
        let times_ms = parse(&bytes).map_err(|cause| format!("`{path}` {cause}"))?;
        Ok(Self { path: path.into(), times_ms })
    }

    /// When a chance comes, counting chances from 0 and on through every repeat.
    pub(crate) fn time_us(&self, chance: u64) -> u64 {
        let count = self.times_ms.len() as u64;
        let within_ms = self.times_ms[(chance % count) as usize];
        chance / count * self.period_us() + u64::from(within_ms) * 1000
    }

    /// The first chance that comes at or after `at_us`.
    pub(crate) fn first_from(&self, at_us: u64) -> u64 {
        // The instant at which a repeat ends belongs to that repeat, as its last chance is then.
        let repeat = at_us.saturating_sub(1) / self.period_us();
        let within_us = at_us - repeat * self.period_us();
        let passed = self.times_ms.partition_point(|&ms| u64::from(ms) * 1000 < within_us);
        repeat * self.times_ms.len() as u64 + passed as u64
    }

    fn period_us(&self) -> u64 {
        u64::from(self.times_ms[self.times_ms.len() - 1]) * 1000
    }
}

fn parse(bytes: &[u8]) -> Result<Vec<u32>, String> {
    if bytes.len() as u64 > MAX_TRACE_BYTES {
        return Err(format!("is over {} MiB", MAX_TRACE_BYTES >> 20));
    }
    let text = botnight_text::decode(bytes).map_err(|cause| cause.to_string())?;
    let mut times_ms: Vec<u32> = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let ms = line.parse().map_err(|_| {
            let (line, max) = (excerpt(line), u32::MAX);
            format!("line {number}: `{line}` is not a whole number of milliseconds up to {max}")
        })?;
        if let Some(before) = times_ms.last().filter(|before| **before > ms) {
            return Err(format!("is not sorted: line {number} has {ms}, after {before}"));
        }
        times_ms.push(ms);
    }
    match times_ms.last() {
        None => Err("is empty: a trace has one time in milliseconds on each line".into()),
        Some(0) => Err("lasts no time: its last line must be above 0".into()),
        Some(_) => Ok(times_ms),
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Trace({:?}, {} lines)", self.path, self.times_ms.len())
    }
}
