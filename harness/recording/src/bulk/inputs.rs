//! What servers were given. Only the game can read it, so it is left to zstd.

use botnight_events::What;
use botnight_probe::Opaque;

use super::column::{Column, Cursor, Names, Numbers};
use crate::error::Damage;

#[derive(Default)]
pub(crate) struct Encoder {
    pub(crate) columns: [Column; 4],
    numbers: Numbers,
    given_us: u64,
}

#[derive(Default)]
pub(crate) struct Decoder {
    pub(crate) columns: [Cursor; 4],
    names: Names,
    given_us: u64,
}

impl Encoder {
    pub(crate) fn add(&mut self, peer: &str, given_us: u64, inputs: &Opaque) {
        let [peers, times, lengths, bytes] = &mut self.columns;
        peers.name(&mut self.numbers, peer);
        times.delta(&mut self.given_us, given_us);
        lengths.uint(inputs.0.len() as u64);
        bytes.0.extend_from_slice(&inputs.0);
    }
}

impl Decoder {
    pub(crate) fn next(&mut self) -> Result<What, Damage> {
        let [peers, times, lengths, bytes] = &mut self.columns;
        Ok(What::Inputs {
            peer: peers.name(&mut self.names)?,
            given_us: times.delta(&mut self.given_us)?,
            inputs: Opaque(bytes.take(lengths.uint()?)?),
        })
    }
}
