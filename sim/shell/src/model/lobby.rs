//! Both ends of the lobby service, between modelled machines.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Duration;

use sim_lobby::{LobbyTransport, Service};

type Mailbox = Rc<RefCell<VecDeque<Vec<u8>>>>;

/// A datagram, and where its reply goes.
type Call = (Vec<u8>, Mailbox);

/// The one place where a lobby service may listen. Its clones share it, and it loses nothing.
#[derive(Debug, Clone, Default)]
pub struct Switchboard(Rc<RefCell<Option<Vec<Call>>>>);

impl Switchboard {
    pub(super) fn line(&self) -> impl LobbyTransport + use<> {
        LobbyLine { board: self.clone(), replies: Mailbox::default() }
    }
}

struct LobbyLine {
    board: Switchboard,
    replies: Mailbox,
}

impl LobbyTransport for LobbyLine {
    fn send(&mut self, datagram: &[u8]) -> io::Result<()> {
        let mut calls = self.board.0.borrow_mut();
        let calls = calls.as_mut().ok_or(io::ErrorKind::ConnectionRefused)?;
        calls.push((datagram.into(), self.replies.clone()));
        Ok(())
    }

    fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        Ok(self.replies.borrow_mut().pop_front())
    }
}

/// The lobby service, for as long as it is not dropped.
#[derive(Debug)]
pub struct LobbyService {
    board: Switchboard,
    service: Service,
}

impl LobbyService {
    /// Fails if another is listening.
    pub fn listen(board: &Switchboard) -> io::Result<Self> {
        if board.0.borrow().is_some() {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        board.0.replace(Some(Vec::new()));
        Ok(Self { board: board.clone(), service: Service::default() })
    }

    /// Answers whoever is waiting.
    pub fn attend(&mut self, now: Duration) {
        for (datagram, replies) in self.board.0.replace(Some(Vec::new())).unwrap_or_default() {
            let reply = self.service.answer(now, Ipv4Addr::LOCALHOST.into(), &datagram);
            replies.borrow_mut().extend(reply);
        }
    }
}

impl Drop for LobbyService {
    fn drop(&mut self) {
        self.board.0.take();
    }
}
