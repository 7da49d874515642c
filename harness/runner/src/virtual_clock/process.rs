//! What an operating system would do for a virtual peer: schedule it, and hold what it is sent.

use std::net::SocketAddr;
use std::time::Duration;

use super::crash::contain;
use crate::engine::Exit;
use crate::time::micros;
use crate::{Effect, Next, Stimulus, VirtualPeer};

/// The size of a UDP socket's receive buffer, as on Linux.
const SOCKET_BYTES: usize = 208 << 10;
/// What a datagram takes of that beyond its payload.
const DATAGRAM_OVERHEAD: usize = 768;

/// One process of a peer.
pub(super) struct Process {
    peer: Box<dyn VirtualPeer>,
    /// Where its datagrams come from.
    pub(super) address: SocketAddr,
    pub(super) paused: bool,
    frame_us: u64,
    inbox: Vec<Stimulus>,
    socket_bytes: usize,
}

impl Process {
    pub(super) fn new(peer: Box<dyn VirtualPeer>, address: SocketAddr, now: u64) -> Self {
        Self { peer, address, paused: false, frame_us: now, inbox: Vec::new(), socket_bytes: 0 }
    }

    /// When its next frame is due, which is in the past just after a pause.
    pub(super) fn due_us(&self) -> Option<u64> {
        (!self.paused).then_some(self.frame_us)
    }

    /// Keeps something for its next frame. A datagram that finds the socket full is dropped.
    pub(super) fn post(&mut self, stimulus: Stimulus) {
        if let Stimulus::Datagram(_, bytes) = &stimulus {
            if self.socket_bytes >= SOCKET_BYTES {
                return;
            }
            self.socket_bytes += bytes.len() + DATAGRAM_OVERHEAD;
        }
        self.inbox.push(stimulus);
    }

    /// Runs a frame, and gives its modelled cost, or how the process ended.
    pub(super) fn frame(&mut self, now: u64, effects: &mut Vec<Effect>) -> Result<u64, Exit> {
        self.socket_bytes = 0;
        let next = contain(|| {
            self.inbox.drain(..).for_each(|stimulus| self.peer.receive(stimulus));
            self.peer.frame(Duration::from_micros(now), effects)
        })?;
        match next {
            Next::Frame { busy, at } => {
                self.frame_us = micros(at).max(now + micros(busy).max(1));
                Ok(micros(busy))
            }
            Next::Exit(code) => Err(Exit::Code(code)),
        }
    }

    /// Ends it at once. The error is a panic while it was being dropped.
    pub(super) fn kill(self) -> Result<(), Exit> {
        contain(|| drop(self))
    }
}
