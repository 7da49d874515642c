//! The trace of a game's own messages, which its adapter reads out of the links' packets.

use std::collections::BTreeMap;

use botnight_events::{Message, What};
use botnight_game::{CapturedPacket, Dissector};
use botnight_link::Direction;
use botnight_probe::Up;

use super::{Input, Journal, PeerId};
use crate::time::SECOND;
use crate::{Packet, Run};

/// A packet is heard of when it arrives or is lost. It waits this long from when it was sent, for
/// those that were sent before it, and for the names in it to come through the probe.
const HELD_US: u64 = 3 * SECOND;

pub(super) struct Trace<'a> {
    run: &'a Run<'a>,
    dissector: Box<dyn Dissector>,
    /// By when each was sent, and then as they came.
    held: BTreeMap<(u64, u64), (PeerId, Packet)>,
    count: u64,
}

impl<'a> Trace<'a> {
    /// None if the game's packets cannot be read.
    pub(super) fn new(run: &'a Run<'a>) -> Option<Self> {
        Some(Self { run, dissector: run.game.dissector()?, held: BTreeMap::new(), count: 0 })
    }

    /// Takes what is for it, of a peer's news.
    pub(super) fn add(&mut self, id: PeerId, input: &Input) {
        match input {
            Input::Packet(packet) => {
                self.count += 1;
                self.held.insert((packet.entered_us, self.count), (id, (**packet).clone()));
            }
            Input::Probe(Up::Glossary { entries }) => self.dissector.learn(entries.clone()),
            _ => {}
        }
    }

    /// Gives the messages whose fates are settled.
    pub(super) fn tick(&mut self, now: u64) -> Vec<Message> {
        self.read(Some(now.saturating_sub(HELD_US)))
    }

    /// Gives all the rest, and tells of the bytes.
    pub(super) fn finish(&mut self, journal: &mut Journal) -> Vec<Message> {
        let messages = self.read(None);
        for (peer, kinds) in self.dissector.traffic() {
            journal.emit(What::Traffic { peer, kinds });
        }
        messages
    }

    fn read(&mut self, until_us: Option<u64>) -> Vec<Message> {
        let Some(server) = self.run.server() else { return Vec::new() };
        let name = |id: PeerId| self.run.scenario.peers[id].name.as_str();
        let later = self.held.split_off(&(until_us.unwrap_or(u64::MAX), 0));
        for (client, packet) in std::mem::replace(&mut self.held, later).into_values() {
            self.dissector.read(&CapturedPacket {
                client: name(client),
                server: name(server),
                port: packet.client.port(),
                is_up: packet.direction == Direction::Up,
                stream_offset: packet.tcp.map(|it| it.offset),
                payload: &packet.payload,
                sent_us: packet.entered_us,
                arrived_us: packet.arrived_us,
            });
        }
        self.dissector.take(until_us.is_none())
    }
}
