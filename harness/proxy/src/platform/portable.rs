//! Any system: tokio's timer, and one call for each datagram.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use socket2::{SockRef, Socket};
use tokio::net::UdpSocket;
use tokio::sync::watch;

use super::{Arrival, BATCH, Batch};

/// A timer that can be set while a task waits on it.
#[derive(Debug)]
pub(crate) struct Alarm(watch::Sender<Option<Instant>>);

impl Alarm {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self(watch::Sender::new(None)))
    }

    /// Replaces the time at which it rings.
    pub(crate) fn set(&self, at: Instant) {
        self.0.send_replace(Some(at));
    }

    pub(crate) async fn rung(&self) -> io::Result<()> {
        let mut setting = self.0.subscribe();
        loop {
            let at = *setting.wait_for(Option::is_some).await.map_err(io::Error::other)?;
            let at = at.expect("it was just seen to be set");
            if tokio::time::timeout_at(at.into(), setting.changed()).await.is_err() {
                self.0.send_replace(None);
                return Ok(());
            }
        }
    }
}

/// There is nothing more to ask of a socket here.
pub(crate) fn prepare(_: &Socket) {}

/// How many of `wanted` sockets may be open at once: few enough for the usual limit of 256 files.
pub(crate) fn room_for_sockets(wanted: usize) -> usize {
    wanted.min(192)
}

/// Reads what is waiting, up to a batch, by way of `scratch`.
pub(crate) fn receive(socket: &UdpSocket, scratch: &mut [u8], batch: &mut Batch) -> io::Result<()> {
    while batch.arrivals.len() < BATCH {
        let (length, source) = socket.try_recv_from(scratch)?;
        let bytes = scratch[..length].to_vec();
        batch.arrivals.push(Arrival { source, at: Instant::now(), bytes });
    }
    Ok(())
}

/// Sends the first of `payloads`, and says how many went.
pub(crate) fn send<'a>(
    socket: &UdpSocket,
    to: Option<SocketAddr>,
    mut payloads: impl Iterator<Item = &'a [u8]>,
) -> io::Result<usize> {
    let Some(payload) = payloads.next() else { return Ok(0) };
    // tokio would refuse to try on a new socket, until it had seen it writable.
    let socket = SockRef::from(socket);
    match to {
        Some(address) => socket.send_to(payload, &address.into())?,
        None => socket.send(payload)?,
    };
    Ok(1)
}
