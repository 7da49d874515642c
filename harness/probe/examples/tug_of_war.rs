//! A whole game that speaks the probe. Clients pull a rope, and the server says where it is.
//!
//! `tug_of_war.toml` beside this file plays it. With the option `careless`, the server believes
//! whatever strength a client claims, which `botnight fuzz` finds.

use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use botnight_probe::{Action, Arg, ArgKind, Change, Connection, Down, FrameTimer, Offer, Outcome};
use botnight_probe::{Samples, Shape, Up, Updates, View, number};
use serde_json::json;

const FRAME: Duration = Duration::from_millis(20);

/// The game itself knows nothing of botnight. Each datagram is one number.
struct Game {
    socket: UdpSocket,
    /// None on the server.
    server: Option<SocketAddr>,
    is_careless: bool,
    pulls: BTreeMap<SocketAddr, f64>,
    strength: f64,
    rope: f64,
}

impl Game {
    /// Says whether anything was heard.
    fn frame(&mut self) -> bool {
        let (mut bytes, mut has_heard) = ([0; 8], false);
        while let Ok((8, from)) = self.socket.recv_from(&mut bytes) {
            has_heard = true;
            match f64::from_le_bytes(bytes) {
                rope if self.server.is_some() => self.rope = rope,
                pull if self.is_careless || pull.abs() <= 1.0 => _ = self.pulls.insert(from, pull),
                _ => {}
            }
        }
        self.rope += self.pulls.values().sum::<f64>() * FRAME.as_secs_f64();
        let to_clients = self.pulls.keys().map(|client| (*client, self.rope));
        for (to, number) in to_clients.chain(self.server.map(|server| (server, self.strength))) {
            _ = self.socket.send_to(&number.to_le_bytes(), to);
        }
        has_heard
    }
}

fn main() -> io::Result<()> {
    let strength = Arg::required("strength", ArgKind::Any);
    let pull = Action::new("pull", "pulls with a strength from -1 to 1", [strength]);
    let mut probe =
        Connection::from_env(vec![pull])?.ok_or(io::Error::other("botnight starts this"))?;
    let peer = probe.peer()?;
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.set_nonblocking(true)?;
    let mut is_ready = peer.role.serves();
    if is_ready {
        probe.send(&Up::Listening { port: socket.local_addr()?.port() });
        probe.send(&Up::Ready);
    }
    let is_careless = peer.options.contains_key("careless");
    let (server, pulls) = (peer.address, BTreeMap::new());
    let mut game = Game { socket, server, is_careless, pulls, strength: 0.0, rope: 0.0 };

    let (mut timer, mut samples) = (FrameTimer::new(&probe), Samples::default());
    loop {
        let due = Instant::now();
        let (has_heard, frame) = timer.frame(due, |_| game.frame());
        samples.frames.push(frame);
        if has_heard && server.is_some() {
            samples.updates.push(Updates::at("rope", frame.at_us));
            if !mem::replace(&mut is_ready, true) {
                probe.send(&Up::Ready);
            }
        }
        let goes_on = obey(&mut probe, &mut game);
        if samples.frames.len() == 10 || !goes_on {
            let mut view = View::default();
            view.at_us = frame.at_us;
            view.changes.push(Change(1, "x".into(), number(game.rope)));
            view.changes.push(Change(1, "z".into(), number(0.0)));
            probe.send(&Up::View(view));
            probe.send(&Up::Samples(mem::take(&mut samples)));
        }
        if !goes_on {
            return Ok(());
        }
        timer.rest();
        thread::sleep(FRAME.saturating_sub(due.elapsed()));
    }
}

/// Answers the runner, and says whether to go on.
fn obey(probe: &mut Connection, game: &mut Game) -> bool {
    while let Some(message) = probe.receive() {
        probe.send(&match message {
            Down::Run { id, action, args } => {
                let strength = args.get("strength").and_then(botnight_probe::as_number);
                let outcome = match strength.filter(|_| action == "pull") {
                    Some(strength) => {
                        game.strength = strength;
                        Outcome::Done
                    }
                    None => Outcome::Failed("all it can do is `pull`, with a number".into()),
                };
                Up::Ended { id, outcome }
            }
            Down::State { id } => Up::state(id, json!({ "rope": number(game.rope) })),
            Down::Offers { id } => Up::Offers {
                id,
                offers: vec![Offer::request("pull", [("strength", Shape::Number)])],
            },
            Down::Stop => return false,
            _ => continue,
        });
    }
    true
}
