//! The thread that ports run on.

use std::net::SocketAddr;
use std::time::Instant;
use std::{io, thread};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::{Options, Port};

/// Why a port could not be opened or aimed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProxyError {
    /// The system refused a thread or a timer.
    #[error("cannot start the link proxy: {0}")]
    Start(io::Error),
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The target is the port itself.
    #[error("{0} is the proxy's own address: every datagram would go round for ever")]
    Loop(SocketAddr),
}

/// A thread that does nothing but relay, so that other work cannot make a datagram late.
///
/// Dropping it stops every port. Their counters can still be read.
#[derive(Debug)]
pub struct Proxy {
    epoch: Instant,
    runtime: Handle,
    running: Option<(oneshot::Sender<()>, thread::JoinHandle<()>)>,
}

impl Proxy {
    /// Starts the thread. Every time that its ports give is in microseconds since `epoch`.
    pub fn start(epoch: Instant) -> Result<Self, ProxyError> {
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(ProxyError::Start)?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new()
            .name("link-proxy".into())
            .spawn(move || _ = runtime.block_on(stopped))
            .map_err(ProxyError::Start)?;
        Ok(Self { epoch, runtime: handle, running: Some((stop, thread)) })
    }

    /// Opens a port, which is listening when this returns.
    pub fn open(&self, options: Options) -> Result<Port, ProxyError> {
        let _context = self.runtime.enter();
        Port::open(self.epoch, options)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
