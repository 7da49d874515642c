//! Life that every peer computes and nobody sends: the day, townsfolk, animals and the caravan.
//!
//! Each is a function of `now`, the server's wall clock since the Unix epoch, and of a seeded hash.
//! None keeps state, so a late joiner needs nothing but the clock. All walk in straight lines
//! between places of their content files, and the tests hold those lines to open ground.

mod animals;
mod caravan;
mod day;
mod townsfolk;

use glam::Vec2;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use animals::{Animal, Breed};
pub use caravan::{Caravan, Halt};
pub use day::{DAY, TimeOfDay};
pub use townsfolk::{Townsperson, Whereabouts};

/// A number from 0 up to 1 that depends on nothing but the seed and the keys.
fn chance<const N: usize>(seed: u64, keys: [u64; N]) -> f32 {
    let hash = xxh3_64_with_seed(keys.map(u64::to_le_bytes).as_flattened(), seed);
    (hash >> 40) as f32 / (1 << 24) as f32
}

/// Where someone is who left `from` for `to` some milliseconds ago.
fn walked(from: Vec2, to: Vec2, speed: f32, ms: u64) -> Vec2 {
    from.move_towards(to, speed * ms as f32 / 1000.0)
}

/// A square of open ground.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Patch {
    at: Vec2,
    /// From its middle to a side, in metres.
    spread: f32,
}

impl Patch {
    /// The spot in it that belongs to someone on some occasion.
    fn spot(&self, seed: u64, who: u64, occasion: u64) -> Vec2 {
        let along = |axis| chance(seed, [who, occasion, axis]) * 2.0 - 1.0;
        self.at + Vec2::new(along(0), along(1)) * self.spread
    }
}

#[cfg(test)]
mod tests;
