//! A tiny game on the virtual clock. Clients score points, and the server keeps the board.
//!
//! `cargo run --example scoreboard` plays it on a bad link for some seeds, twice: once sending each
//! point as it is scored, which loses some, and once sending the total again and again.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{io, mem};

use botnight_events::{Clock, Verdict, What};
use botnight_probe::{Action, Arg, Down, Outcome, Role, Samples, Up};
use botnight_runner::{Effect, Game, Launch, Next, Run, Stimulus, VirtualGame, VirtualPeer};
use botnight_scenarios::{Scenario, Vocabulary};
use serde_json::json;

const SCENARIO: &str = r#"
peers.server = { role = "dedicated" }
peers.bot = { role = "client", count = 2, link = { delay = "40ms", loss = "5%" } }
steps = [
  { repeat = 5, steps = [{ peer = "bot", do = "score" }] },
  { expect = "server.points == 10" },
]"#;

#[derive(Clone, Copy)]
struct Scoreboard {
    resends: bool,
}

impl Vocabulary for Scoreboard {
    fn actions(&self) -> Vec<Action> {
        vec![Action::new("score", "scores a point", [])]
    }

    fn options(&self, _: Role) -> Vec<Arg> {
        Vec::new()
    }
}

impl Game for Scoreboard {
    fn command(&self, _: &Launch, _: &Path) -> io::Result<Command> {
        Err(io::Error::other("this game has no program of its own"))
    }

    fn is_error(&self, _line: &str) -> bool {
        false
    }

    fn virtual_game(&self) -> Option<Box<dyn VirtualGame + '_>> {
        Some(Box::new(*self))
    }
}

impl VirtualGame for Scoreboard {
    fn start(&mut self, launch: &Launch, _now: Duration) -> Result<Box<dyn VirtualPeer>, String> {
        let (resends, server) = (self.resends, launch.server);
        let outbox = vec![Effect::Probe(Up::Ready)];
        Ok(Box::new(Peer { resends, server, outbox, ..Peer::default() }))
    }
}

/// It reads no clock and no socket: time and datagrams come in, and effects go out.
#[derive(Default)]
struct Peer {
    resends: bool,
    /// None on the server.
    server: Option<SocketAddr>,
    points: u8,
    board: BTreeMap<SocketAddr, u8>,
    outbox: Vec<Effect>,
    is_stopping: bool,
}

impl Peer {
    fn send(&mut self, points: u8) {
        self.outbox.extend(self.server.map(|server| Effect::Datagram(server, vec![points])));
    }
}

impl VirtualPeer for Peer {
    fn receive(&mut self, stimulus: Stimulus) {
        match stimulus {
            Stimulus::Datagram(from, bytes) => {
                let points = self.board.entry(from).or_default();
                *points = if self.resends { bytes[0].max(*points) } else { *points + bytes[0] };
            }
            Stimulus::Probe(Down::Run { id, .. }) => {
                self.points += 1;
                self.send(1);
                self.outbox.push(Effect::Probe(Up::Ended { id, outcome: Outcome::Done }));
            }
            Stimulus::Probe(Down::State { id }) => {
                let points = self.points + self.board.values().sum::<u8>();
                self.outbox.push(Effect::Probe(Up::state(id, json!({ "points": points }))));
            }
            Stimulus::Probe(Down::Stop) | Stimulus::Terminate => self.is_stopping = true,
            _ => {}
        }
    }

    fn frame(&mut self, now: Duration, effects: &mut Vec<Effect>) -> Next {
        if self.resends {
            self.send(self.points);
        }
        effects.extend(mem::take(&mut self.outbox));
        // Silence would read as a hang.
        effects.push(Effect::Probe(Up::Samples(Samples::default())));
        if self.is_stopping {
            return Next::Exit(0);
        }
        Next::Frame { busy: Duration::ZERO, at: now + Duration::from_millis(20) }
    }
}

/// The verdict of one seed, and what was found.
fn play(game: &Scoreboard, seed: u64) -> (Verdict, String) {
    let scenario = Scenario::parse("scoreboard", SCENARIO, game).expect("it is valid");
    let (mut run, mut found) = (Run::new(&scenario, game, Clock::Virtual), String::new());
    run.seed = seed;
    let verdict = run.play(&AtomicBool::new(false), &mut |event| {
        if let What::Finding(finding) = &event.what {
            found.clone_from(&finding.message);
        }
    });
    (verdict, found)
}

fn main() {
    for resends in [false, true] {
        println!("{}", if resends { "Sending totals:" } else { "Sending each point once:" });
        for seed in 1..=8 {
            let (verdict, found) = play(&Scoreboard { resends }, seed);
            println!("  seed {seed}: {verdict} {found}");
        }
    }
}

#[test]
fn only_the_game_that_resends_survives_every_seed_and_a_failure_repeats() {
    let seeds = |resends| Vec::from_iter((1..=8).map(|seed| play(&Scoreboard { resends }, seed)));
    assert!(seeds(true).iter().all(|(verdict, _)| *verdict == Verdict::Pass));
    assert!(seeds(false).iter().any(|(_, found)| found.contains("server.points = 9")));
    assert_eq!(seeds(false), seeds(false));
}
