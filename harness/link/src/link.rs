//! One client's link: both directions, under a setting that may change.

use crate::lane::Lane;
use crate::{LinkSpec, Usage};

/// Which way a datagram goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    /// From the client to the server.
    Up,
    /// From the server to the client.
    Down,
}

/// What a link carries: bytes, with whatever the caller wants to keep beside them.
pub trait Payload: AsRef<[u8]> + AsMut<[u8]> + Clone {}

impl<P: AsRef<[u8]> + AsMut<[u8]> + Clone> Payload for P {}

/// What became of a datagram as it entered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It is on its way.
    InFlight,
    /// Random or burst loss, an outage or a cut took it.
    Lost,
    /// It met a full queue, or was over the MTU.
    Dropped,
}

/// A datagram that has come out.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery<P = Vec<u8>> {
    /// Which way it went.
    pub direction: Direction,
    /// What was sent, perhaps corrupted.
    pub payload: P,
    /// When it entered.
    pub entered_us: u64,
    /// When the model says that it arrives.
    pub due_us: u64,
    /// The setting that it entered under, as an index into [`Link::usage`].
    pub setting: usize,
}

/// One client's link. The same seed and calls give the same results on every build and platform.
#[derive(Debug)]
pub struct Link<P = Vec<u8>> {
    /// Indexed by direction.
    lanes: [Lane<P>; 2],
    /// Never empty; the last is in force.
    usage: Vec<Usage>,
}

impl<P: Payload> Link<P> {
    /// A link that begins at `now_us`. Links with one `seed` and different `client` numbers are
    /// independent, as are the two directions of each.
    pub fn new(now_us: u64, spec: &LinkSpec, seed: u64, client: u64) -> Self {
        Self {
            lanes: [Direction::Up, Direction::Down].map(|way| Lane::new(way, now_us, seed, client)),
            usage: vec![Usage { spec: spec.clone(), since_us: now_us, ..Usage::default() }],
        }
    }

    /// Takes a datagram in. A time before that of the last send or change is taken to be that time.
    pub fn send(&mut self, direction: Direction, now_us: u64, payload: P) -> Fate {
        self.lanes[direction as usize].send(&mut self.usage, now_us, payload)
    }

    /// When [`poll`](Self::poll) next has something to give, unless more is sent first.
    pub fn next_due_us(&self) -> Option<u64> {
        self.next().map(|(due_us, _)| due_us)
    }

    /// The earliest datagram, in either direction, that is due by `now_us`.
    pub fn poll(&mut self, now_us: u64) -> Option<Delivery<P>> {
        let (_, lane) = self.next().filter(|(due_us, _)| *due_us <= now_us)?;
        self.lanes[lane].deliver(&mut self.usage)
    }

    /// The earliest datagram in one direction that is due by `now_us`.
    pub fn poll_direction(&mut self, direction: Direction, now_us: u64) -> Option<Delivery<P>> {
        let lane = &mut self.lanes[direction as usize];
        lane.flight.next_due_us().filter(|due_us| *due_us <= now_us)?;
        lane.deliver(&mut self.usage)
    }

    /// Changes the link. Datagrams sent from now on never wait for earlier ones.
    ///
    /// Those in flight arrive when they were going to, so they may be overtaken. But a direction
    /// that is now cut loses them at once.
    pub fn set(&mut self, now_us: u64, spec: &LinkSpec) {
        self.usage.push(Usage { spec: spec.clone(), since_us: now_us, ..Usage::default() });
        self.lanes.iter_mut().for_each(|lane| lane.restart(&mut self.usage));
    }

    /// The setting in force.
    pub fn spec(&self) -> &LinkSpec {
        &self.usage[self.usage.len() - 1].spec
    }

    /// Every setting so far, oldest first, with what the link did under it.
    pub fn usage(&self) -> &[Usage] {
        &self.usage
    }

    /// About how much memory the datagrams in flight take: at most 32 MiB in each direction.
    pub fn held_bytes(&self) -> usize {
        self.lanes.iter().map(|lane| lane.flight.bytes()).sum()
    }

    /// When the next datagram is due, and in which lane.
    fn next(&self) -> Option<(u64, usize)> {
        (0..2).filter_map(|lane| Some((self.lanes[lane].flight.next_due_us()?, lane))).min()
    }
}
