//! Servers lived again from their inputs, with any crash contained.

use std::collections::BTreeMap;
use std::sync::Arc;

use botnight_events::Picture;
use botnight_probe::{Opaque, View};

use super::{Referees, ReplayError};
use crate::engine::Exit;
use crate::virtual_clock::crash::contain;
use crate::{Referee, Ruling};

/// A referee for each server that has had inputs.
pub struct Resimulation<'a> {
    referees: Referees<'a>,
    servers: BTreeMap<String, Box<dyn Referee>>,
}

/// What one frame's inputs did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Ticks {
    /// How each tick changed the world.
    pub truths: Vec<View>,
    /// Maps that the server has for the first time.
    pub maps: Vec<Arc<Picture>>,
    /// A tick after which the state did not match the live server's checksum.
    pub mismatch: Option<u64>,
    /// If the server panicked, its message and the place in the source.
    pub crash: Option<(String, String)>,
}

impl<'a> Resimulation<'a> {
    /// With no server yet.
    pub fn new(referees: Referees<'a>) -> Self {
        Self { referees, servers: BTreeMap::new() }
    }

    /// Gives the server `peer` its next inputs.
    pub fn advance(
        &mut self,
        peer: &str,
        given_us: u64,
        inputs: &Opaque,
    ) -> Result<Ticks, ReplayError> {
        if !self.servers.contains_key(peer) {
            let none = || ReplayError::Inputs("its game cannot replay inputs".into());
            self.servers.insert(peer.into(), (self.referees)().ok_or_else(none)?);
        }
        let referee = self.servers.get_mut(peer).expect("it was just added");
        let (mut ticks, mut rulings) = (Ticks::default(), Vec::new());
        match contain(|| referee.replay(given_us, &inputs.0, &mut rulings)) {
            Ok(replayed) => replayed.map_err(ReplayError::Inputs)?,
            Err(Exit::Panic { message, location }) => ticks.crash = Some((message, location)),
            Err(other) => unreachable!("only a panic is contained, and not {other}"),
        }
        for ruling in rulings {
            match ruling {
                Ruling::Truth(view) => ticks.truths.push(view),
                Ruling::Map(picture) => ticks.maps.push(picture),
                Ruling::Diverged { tick } => ticks.mismatch = Some(tick),
                _ => {}
            }
        }
        Ok(ticks)
    }

    /// Some of a server's inputs in words. A server that has crashed may have none.
    pub(super) fn describe(&self, peer: &str, inputs: &Opaque) -> Vec<String> {
        let words = self.servers.get(peer).map(|referee| contain(|| referee.describe(&inputs.0)));
        words.and_then(Result::ok).unwrap_or_default()
    }
}
