//! The gameplay tick. Regeneration, cooldowns and timed effects count these, and never frames.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use strum::VariantArray;

use crate::millis;

/// The number of a gameplay tick, from 0 at the server's start.
pub type Beat = u32;

/// From one beat to the next.
pub const BEAT: Duration = Duration::from_millis(600);

/// The beat at a time on the server's clock.
pub fn beat_at(time: Duration) -> Beat {
    Beat::try_from(millis(time) / millis(BEAT)).unwrap_or(Beat::MAX)
}

/// For some of the `N` variants of `K`, the beat at which something ends. Only those are sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Timers<K, const N: usize>([Beat; N], PhantomData<K>);

impl<K: VariantArray + Copy + PartialEq, const N: usize> Timers<K, N> {
    /// The beat at which `key` ends, or 0 if it is not set.
    pub fn end(&self, key: K) -> Beat {
        self.0[Self::slot(key)]
    }

    /// Whether `key` is set.
    pub fn has(&self, key: K) -> bool {
        self.end(key) != 0
    }

    /// Has `key` end at a beat. 0 clears it.
    pub fn set(&mut self, key: K, end: Beat) {
        self.0[Self::slot(key)] = end;
    }

    /// Those that are set, each with its end.
    pub fn iter(&self) -> impl Iterator<Item = (K, Beat)> + use<K, N> {
        K::VARIANTS.iter().copied().zip(self.0).filter(|(_, end)| *end != 0)
    }

    /// Those that still run at `beat`.
    #[must_use]
    pub fn at(&self, beat: Beat) -> Self {
        Self(self.0.map(|end| if end > beat { end } else { 0 }), PhantomData)
    }

    fn slot(key: K) -> usize {
        K::VARIANTS.iter().position(|it| *it == key).expect("every variant is listed")
    }
}

impl<K, const N: usize> Default for Timers<K, N> {
    fn default() -> Self {
        Self([0; N], PhantomData)
    }
}

impl<K: VariantArray + Copy + PartialEq + fmt::Debug, const N: usize> fmt::Debug for Timers<K, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<K: VariantArray + Copy + PartialEq + Serialize, const N: usize> Serialize for Timers<K, N> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(Some(self.iter().count()))?;
        self.iter().try_for_each(|(key, end)| map.serialize_entry(&key, &end))?;
        map.end()
    }
}

impl<'de, K, const N: usize> Deserialize<'de> for Timers<K, N>
where
    K: VariantArray + Copy + Ord + Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut timers = Self::default();
        BTreeMap::deserialize(from)?.into_iter().for_each(|(key, end)| timers.set(key, end));
        Ok(timers)
    }
}
