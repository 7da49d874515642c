//! Time as the runner counts it: whole microseconds since the run began.

use std::time::Duration;

pub(crate) const MILLISECOND: u64 = 1_000;
pub(crate) const SECOND: u64 = 1_000_000;

/// A length in microseconds, small enough that adding a few together cannot overflow.
pub(crate) fn micros(length: Duration) -> u64 {
    length.as_micros().min(u128::from(u64::MAX / 8)) as u64
}

/// A length or a moment for a message: `812 ms`, `5 s`, `12.4 s`.
pub(crate) fn spoken(us: u64) -> String {
    match (us + MILLISECOND / 2) / MILLISECOND {
        ms @ ..1000 => format!("{ms} ms"),
        ms => format!("{} s", (ms as f64 / 100.0).round() / 10.0),
    }
}
