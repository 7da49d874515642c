//! A game whose rules take time and datagrams in and give effects out, for the virtual clock.

use std::net::SocketAddr;
use std::time::Duration;

use botnight_probe::{Down, Up};

use crate::Launch;

/// One run's machines on the virtual clock. It keeps each peer's disk from one life to the next.
pub trait VirtualGame {
    /// Starts a peer at `now`, the time since the run began. An error is why it would not start.
    fn start(&mut self, launch: &Launch, now: Duration) -> Result<Box<dyn VirtualPeer>, String>;
}

/// A process on the virtual clock. It reads no real clock, socket, file or randomness.
///
/// A panic in it is a crash of that peer. Dropping it is a kill, at the time of its last frame.
pub trait VirtualPeer {
    /// Hands over something from outside, for its next frame to find.
    fn receive(&mut self, stimulus: Stimulus);

    /// Runs one frame at `now`, the time since the run began.
    fn frame(&mut self, now: Duration, effects: &mut Vec<Effect>) -> Next;
}

/// What reaches a [`VirtualPeer`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Stimulus {
    /// A UDP datagram, and the address that it came from.
    Datagram(SocketAddr, Vec<u8>),
    /// A probe message.
    Probe(Down),
    /// A line of standard input.
    Console(String),
    /// SIGTERM.
    Terminate,
    /// An empty file was made at this path within the peer's folder.
    Touch(String),
}

/// What leaves a [`VirtualPeer`].
#[derive(Debug)]
pub enum Effect {
    /// A UDP datagram, and the address that it goes to.
    Datagram(SocketAddr, Vec<u8>),
    /// A probe message.
    Probe(Up),
    /// A line of output.
    Log(String),
}

/// What a [`VirtualPeer`] does after a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    /// It runs another frame.
    Frame {
        /// The modelled cost of the frame just run, by which a long gap is explained.
        busy: Duration,
        /// When, since the run began. Later than `now`, and never before `now + busy`.
        at: Duration,
    },
    /// It exits with this code.
    Exit(i32),
}
