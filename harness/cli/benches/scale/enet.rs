//! The least that a virtual run could cost: ENet carrying its traffic, with no game and no link.

use std::cell::Cell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use rusty_enet as enet;

const FRAMES: u32 = 60 * 120;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// What one client sends and gets, in bytes a second.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub(crate) up: f64,
    pub(crate) down: f64,
}

/// Times real time, at the sim's rates: 60 frames, 40 snapshots and 30 pulses a second.
pub(crate) fn speed(loads: &[Load]) -> f64 {
    let now = Rc::new(Cell::new(Duration::from_secs(1)));
    let mut hosts = vec![host(loads.len(), &now)];
    for _ in loads {
        hosts.push_mut(host(1, &now)).connect(address(0), 2, 0).unwrap();
    }
    let (began, mut received) = (Instant::now(), 0);
    for frame in 0..FRAMES {
        now.set(now.get() + FRAME);
        for at in 0..hosts.len() {
            for peer in hosts[at].connected_peers_mut() {
                let (is_due, bytes) = match usize::from(peer.address().unwrap().port()) {
                    0 => (frame % 2 == 0, loads[at - 1].up / 30.0),
                    to => (frame % 2 == 0 || frame % 3 == 0, loads[to - 1].down / 40.0),
                };
                if is_due {
                    let packet =
                        enet::Packet::always_unreliable_unsequenced(vec![1; bytes as usize]);
                    peer.send(1, &packet).unwrap();
                }
            }
            while let Some(event) = hosts[at].service().unwrap() {
                received += u32::from(matches!(event, enet::Event::Receive { .. }));
            }
            while let Some((to, datagram)) = hosts[at].socket_mut().outbox.pop_front() {
                hosts[usize::from(to.port())].socket_mut().inbox.push_back((address(at), datagram));
            }
        }
    }
    assert!(received > FRAMES * loads.len() as u32, "only {received} packets arrived");
    (FRAME * FRAMES).div_duration_f64(began.elapsed())
}

fn address(host: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, host as u16).into()
}

fn host(peer_limit: usize, now: &Rc<Cell<Duration>>) -> enet::Host<Queues> {
    let now = Rc::clone(now);
    let time = Box::new(move || now.get());
    let settings = enet::HostSettings { peer_limit, channel_limit: 2, time, ..Default::default() };
    enet::Host::new(Queues::default(), settings).unwrap()
}

#[derive(Default)]
struct Queues {
    inbox: VecDeque<(SocketAddr, Vec<u8>)>,
    outbox: VecDeque<(SocketAddr, Vec<u8>)>,
}

impl enet::Socket for Queues {
    type Address = SocketAddr;
    type Error = Infallible;

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> Result<usize, Infallible> {
        Ok(self.outbox.push_back_mut((to, datagram.to_vec())).1.len())
    }

    fn receive(
        &mut self,
        room: &mut [u8; enet::MTU_MAX],
    ) -> Result<Option<(SocketAddr, enet::PacketReceived)>, Infallible> {
        let Some((from, datagram)) = self.inbox.pop_front() else { return Ok(None) };
        room[..datagram.len()].copy_from_slice(&datagram);
        Ok(Some((from, enet::PacketReceived::Complete(datagram.len()))))
    }
}
