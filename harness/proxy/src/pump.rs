//! The tasks that wake a relay: for datagrams that arrive, for those that are due, and for clients
//! that have gone.

use std::cell::RefCell;
use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::io::Interest;
use tokio::net::UdpSocket;
use tokio::task::{AbortHandle, yield_now};

use crate::platform::{self, Alarm, BATCH, Batch, MAX_DATAGRAM};
use crate::relay::SharedRelay;

thread_local! {
    /// Room for one batch, shared by every socket on the thread.
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; BATCH * MAX_DATAGRAM]);
}

/// A task that ends when this is dropped.
#[derive(Debug)]
pub(crate) struct Task(AbortHandle);

/// Whom a socket faces.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Side {
    Clients,
    /// The target, on behalf of the client at this address.
    Target(SocketAddr),
}

/// Feeds what arrives on `socket` to the relay.
pub(crate) fn receive(relay: Weak<SharedRelay>, socket: Arc<UdpSocket>, side: Side) -> Task {
    let interest = Interest::READABLE | Interest::ERROR;
    Task::spawn(async move {
        let mut overflowed = 0u32;
        while let (Ok(_), Some(relay)) = (socket.ready(interest).await, relay.upgrade()) {
            let mut batch = Batch::default();
            let read = socket.try_io(interest, || {
                SCRATCH.with_borrow_mut(|room| platform::receive(&socket, room, &mut batch))?;
                // A short batch has emptied the socket: saying so saves a call that would.
                if batch.arrivals.len() < BATCH { Err(WouldBlock.into()) } else { Ok(()) }
            });
            let drained = read.as_ref().is_err_and(|error| error.kind() == WouldBlock);
            {
                let mut relay = relay.lock();
                if let Some(total) = batch.overflowed {
                    relay.trouble.overflowed += u64::from(total.wrapping_sub(overflowed));
                    overflowed = total;
                }
                match (read, side) {
                    (Err(error), Side::Target(_)) if !drained && error.kind() != Interrupted => {
                        relay.refused(&error);
                    }
                    _ => {}
                }
                relay.take_in(side, batch.arrivals);
            }
            if !drained {
                yield_now().await;
            }
        }
    })
}

/// Has the relay send what is due whenever its alarm rings.
pub(crate) fn deliver(relay: Weak<SharedRelay>, alarm: Arc<Alarm>) -> Task {
    Task::spawn(async move {
        while let (Ok(()), Some(relay)) = (alarm.rung().await, relay.upgrade()) {
            relay.lock().wake();
        }
    })
}

/// Has the relay forget clients that have been quiet for `idle`.
pub(crate) fn expire(relay: Weak<SharedRelay>, idle: Duration) -> Task {
    let period = (idle / 4).max(Duration::from_millis(10));
    Task::spawn(async move {
        while let ((), Some(relay)) = (tokio::time::sleep(period).await, relay.upgrade()) {
            relay.lock().expire(idle);
        }
    })
}

impl Task {
    fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work).abort_handle())
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
