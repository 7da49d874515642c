//! Holding each replayed tick against the recorded one.
//!
//! Equal changes make equal tables, so tables are only built once two ticks are told differently.

use std::collections::{BTreeMap, VecDeque};

use botnight_events::{Event, What};
use botnight_probe::{Opaque, View};
use botnight_recording::{Bulk, Recording, Table};

use super::{Difference, Divergence, Outcome, Referees, ReplayError, Resimulation};

/// How many frames' inputs are kept to explain a difference.
const FRAMES_KEPT: usize = 30;
/// How many inputs are shown, unless the last frame alone had more.
const INPUTS_SHOWN: usize = 10;

pub(super) struct Comparison<'a> {
    recording: &'a Recording,
    resimulation: Resimulation<'a>,
    servers: BTreeMap<String, Server>,
    crashes: Vec<String>,
    /// The first failed checksum. A field that differs later says more, so the replay goes on.
    mismatch: Option<Divergence>,
}

/// How far one server has been compared.
#[derive(Default)]
struct Server {
    life: u32,
    /// The last tick that was the same, in this life.
    tick: u64,
    /// How many were, in all its lives.
    ticks: u64,
    /// The time of its last inputs.
    at_us: u64,
    /// Its last inputs, each with the tick that they led to.
    recent: VecDeque<(u64, Opaque)>,
    /// Replayed ticks that wait for the recorded ones.
    replayed: VecDeque<View>,
    crash: Option<Crash>,
    table: Option<Table>,
}

/// A crash in the replay, and whether the recording has told of one like it.
struct Crash {
    message: String,
    words: String,
    is_other_told: bool,
    is_told: bool,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(recording: &'a Recording, referees: Referees<'a>) -> Self {
        let (resimulation, servers) = (Resimulation::new(referees), BTreeMap::new());
        Self { recording, resimulation, servers, crashes: Vec::new(), mismatch: None }
    }

    pub(super) fn add(&mut self, event: Event) -> Result<Option<Divergence>, ReplayError> {
        let (difference, peer) = match event.what {
            What::Truth { peer, view } => (self.compare(&peer, &view)?, peer),
            What::Inputs { peer, given_us, inputs } => match self.settle(&peer) {
                None => return self.advance(peer, event.at_us, given_us, inputs).map(|()| None),
                difference => (difference, peer),
            },
            What::PeerStarted { peer, .. } => {
                let difference = self.settle(&peer);
                if difference.is_none() {
                    let server = self.servers.entry(peer.clone()).or_default();
                    (server.life, server.tick) = (server.life + 1, 0);
                    server.recent.clear();
                }
                (difference, peer)
            }
            What::Log { peer, line: words, .. } | What::PeerExited { peer, how: words } => {
                let crash = self.servers.get_mut(&peer).and_then(|server| server.crash.as_mut());
                crash.into_iter().for_each(|crash| crash.hear(&words));
                return Ok(None);
            }
            _ => return Ok(None),
        };
        Ok(difference.map(|difference| self.divergence(&peer, difference)))
    }

    pub(super) fn finish(mut self) -> Result<Outcome, ReplayError> {
        for peer in self.servers.keys().cloned().collect::<Vec<_>>() {
            if self.recording.is_cut() {
                self.servers.entry(peer.clone()).or_default().replayed.clear();
            }
            if let Some(difference) = self.settle(&peer) {
                return Ok(Outcome::Diverged(Box::new(self.divergence(&peer, difference))));
            }
        }
        let ticks = self.servers.values().map(|server| server.ticks).sum();
        Ok(match self.mismatch {
            Some(divergence) => Outcome::Diverged(Box::new(divergence)),
            None if ticks == 0 && self.crashes.is_empty() => Outcome::Empty,
            None => Outcome::Identical { ticks, crashes: self.crashes },
        })
    }

    fn advance(
        &mut self,
        peer: String,
        at_us: u64,
        given_us: u64,
        inputs: Opaque,
    ) -> Result<(), ReplayError> {
        let ticks = self.resimulation.advance(&peer, given_us, &inputs)?;
        // An update leaves the inputs alone, and with them the checksums of the old rules.
        if let Some(tick) = ticks.mismatch
            && self.mismatch.is_none()
            && !self.recording.header().updated
        {
            self.mismatch =
                Some(Divergence { tick, ..self.divergence(&peer, Difference::Checksum) });
        }
        let server = self.servers.entry(peer).or_default();
        if server.recent.len() == FRAMES_KEPT {
            server.recent.pop_front();
        }
        server.recent.push_back((server.tick.wrapping_add(1), inputs));
        (server.at_us, server.replayed) = (at_us, ticks.truths.into());
        server.crash = ticks.crash.map(|(message, location)| Crash::new(&message, &location));
        Ok(())
    }

    fn compare(&mut self, peer: &str, recorded: &View) -> Result<Option<Difference>, ReplayError> {
        let Some(server) = self.servers.get_mut(peer) else { return Ok(None) };
        let Some(replayed) = server.replayed.pop_front() else {
            let crash = server.crash.take().map(|crash| Difference::Crash(crash.words));
            return Ok(Some(crash.unwrap_or(Difference::Ticks)));
        };
        if replayed != *recorded {
            let table = match &mut server.table {
                Some(table) => table,
                none => none.insert(table_after(self.recording, peer, server.ticks)?),
            };
            let [mut old, mut new] = [table.clone(), table.clone()];
            old.apply(recorded);
            new.apply(&replayed);
            if let Some(difference) = Difference::between(&old, &new) {
                return Ok(Some(difference));
            }
        }
        server.table.iter_mut().for_each(|table| table.apply(recorded));
        server.tick = recorded.tick.unwrap_or(server.tick.wrapping_add(1));
        server.ticks += 1;
        Ok(None)
    }

    /// Judges a server's last inputs, once the recording can have no more truth for them.
    fn settle(&mut self, peer: &str) -> Option<Difference> {
        let server = self.servers.get_mut(peer)?;
        match server.crash.take() {
            _ if !server.replayed.is_empty() => Some(Difference::NoCrash),
            Some(crash) if crash.is_other_told && !crash.is_told => {
                Some(Difference::Crash(crash.words))
            }
            Some(crash) => {
                let tick = server.tick.wrapping_add(1);
                self.crashes.push(format!("at tick {tick}, {peer} {}", crash.words));
                None
            }
            None => None,
        }
    }

    fn divergence(&self, peer: &str, difference: Difference) -> Divergence {
        let unstarted = Server::default();
        let server = self.servers.get(peer).unwrap_or(&unstarted);
        let mut inputs = Vec::new();
        for (tick, given) in server.recent.iter().rev() {
            let words = self.resimulation.describe(peer, given);
            if !inputs.is_empty() && inputs.len() + words.len() > INPUTS_SHOWN {
                break;
            }
            inputs.extend(words.into_iter().rev().map(|words| (*tick, words)));
        }
        inputs.reverse();
        let (life, tick, at_us) = (server.life.max(1), server.tick.wrapping_add(1), server.at_us);
        Divergence { peer: peer.into(), life, tick, at_us, difference, inputs }
    }
}

impl Crash {
    fn new(message: &str, location: &str) -> Self {
        Self {
            message: message.lines().next().unwrap_or_default().into(),
            words: format!("panics at {location}: {message}"),
            is_other_told: false,
            is_told: false,
        }
    }

    /// Takes a line of the recorded server's output, or how it ended.
    fn hear(&mut self, words: &str) {
        self.is_told |= words.contains(&self.message);
        self.is_other_told |= words.contains("panicked");
    }
}

/// A server's recorded truth after this many ticks.
fn table_after(recording: &Recording, server: &str, ticks: u64) -> Result<Table, ReplayError> {
    let mut events = recording.events().without(&[Bulk::Inputs, Bulk::Views, Bulk::Samples]);
    let (mut table, mut applied) = (Table::default(), 0);
    while applied < ticks
        && let Some(event) = events.next()
    {
        if let What::Truth { peer, view } = event?.what
            && peer == server
        {
            table.apply(&view);
            applied += 1;
        }
    }
    Ok(table)
}
