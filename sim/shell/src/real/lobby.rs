//! Both ends of the lobby service, on UDP.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use sim_lobby::{LobbyTransport, MAX_DATAGRAM, Service};

use crate::transport::local_end;

/// The most datagrams answered at one go, so that a flood cannot stop a game beside the service.
const MAX_CALLS: usize = 256;

/// A player's end. Its socket opens at the first datagram, so a failure to open is tried again too.
pub(super) struct LobbyLine {
    service: SocketAddr,
    socket: Option<UdpSocket>,
}

impl LobbyLine {
    pub(super) fn new(service: SocketAddr) -> Self {
        Self { service, socket: None }
    }

    /// Connected, so that it hears only the service, and hears from the system if that is not there.
    fn open(&self) -> io::Result<UdpSocket> {
        let socket = UdpSocket::bind(local_end(self.service))?;
        socket.set_nonblocking(true)?;
        socket.connect(self.service)?;
        Ok(socket)
    }
}

impl LobbyTransport for LobbyLine {
    fn send(&mut self, datagram: &[u8]) -> io::Result<()> {
        let socket = self.socket.take().map_or_else(|| self.open(), Ok)?;
        self.socket.insert(socket).send(datagram).map(drop)
    }

    fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut buffer = [0; MAX_DATAGRAM];
        match self.socket.as_ref().map(|socket| socket.recv(&mut buffer)).transpose() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            received => Ok(received?.map(|len| buffer[..len].to_vec())),
        }
    }
}

/// The lobby service on a socket.
#[derive(Debug)]
pub struct LobbyService {
    socket: UdpSocket,
    service: Service,
}

impl LobbyService {
    /// Opens its socket, and gives the address that it got.
    pub fn listen(address: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        let bound = socket.local_addr()?;
        Ok((Self { socket, service: Service::default() }, bound))
    }

    /// Answers whoever is waiting.
    pub fn attend(&mut self, now: Duration) {
        let mut buffer = [0; MAX_DATAGRAM];
        for _ in 0..MAX_CALLS {
            let Ok((len, from)) = self.socket.recv_from(&mut buffer) else { return };
            if let Some(reply) = self.service.answer(now, from.ip(), &buffer[..len]) {
                // The player asks again.
                let _ = self.socket.send_to(&reply, from);
            }
        }
    }
}
