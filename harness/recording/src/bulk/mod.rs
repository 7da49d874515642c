//! The binary channels. Each has one message in a chunk, which holds all its events as columns.
//!
//! Every kind has an encoder and a decoder side by side. They share a state, which is whatever
//! predicts the next value, and which begins afresh at each keyframe.

pub(crate) mod column;
pub(crate) mod inputs;
mod pose;
pub(crate) mod samples;
pub(crate) mod tables;

use crate::error::Damage;

/// The most samples, changes or departures in one event, so that a few bytes cannot claim gigabytes.
pub(crate) const MOST_ITEMS: usize = 1 << 20;

/// Checks a count that came from a file.
fn bounded(count: u64) -> Result<usize, Damage> {
    let count = usize::try_from(count).ok().filter(|count| *count <= MOST_ITEMS);
    count.ok_or(Damage("an event claims more items than any has"))
}
