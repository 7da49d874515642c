//! The least game that has a server, clients and news of other players, and misbehaves on request.
//!
//! A frame is 10 ms. Every other frame a client sends its name, and the server passes that on.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use botnight_probe::{Action, Arg, ArgKind, Args, Down, Outcome, Role, Samples, Up, Updates};
use botnight_probe::{Wait, WaitKind};
use botnight_runner::{Effect, Game, Launch, Next, Stimulus, VirtualGame, VirtualPeer};
use botnight_scenarios::Vocabulary;
use serde_json::json;

const FRAME_US: u64 = 10_000;
/// A client that hears nothing for this long joins again.
const TIMEOUT_US: u64 = 2_000_000;

pub(crate) struct Toy;

impl Vocabulary for Toy {
    fn actions(&self) -> Vec<Action> {
        let (length, text) = (ArgKind::Duration, ArgKind::Text);
        vec![
            Action::new("earn", "gains a gold piece", []),
            Action::new("nap", "takes a while", [Arg::required("for", length)]),
            Action::new("freeze", "has one long frame", [Arg::required("for", length)]),
            Action::new("ask", "makes a request that is never answered", []),
            Action::new("steal", "is refused", []),
            Action::new("panic", "panics", []),
            Action::new("exit", "exits", [Arg::required("code", ArgKind::Count)]),
            Action::new(
                "say",
                "logs lines",
                [Arg::required("line", text), Arg::optional("times", ArgKind::Count)],
            ),
        ]
    }

    fn options(&self, _: Role) -> Vec<Arg> {
        vec![Arg::optional("flaw", ArgKind::Text)]
    }
}

impl Game for Toy {
    fn command(&self, _: &Launch, _: &Path) -> io::Result<Command> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn is_error(&self, line: &str) -> bool {
        line.starts_with("ERROR")
    }

    fn virtual_game(&self) -> Option<Box<dyn VirtualGame + '_>> {
        Some(Box::new(Toy))
    }
}

impl VirtualGame for Toy {
    fn start(&mut self, launch: &Launch, now: Duration) -> Result<Box<dyn VirtualPeer>, String> {
        let flaw = launch.options.get("flaw").and_then(|flaw| flaw.as_str()).unwrap_or_default();
        if flaw == "missing" {
            return Err("no such program".into());
        }
        Ok(Box::new(Peer {
            launch: launch.clone(),
            flaw: flaw.into(),
            now: now.as_micros() as u64,
            state: State::default(),
        }))
    }
}

struct Peer {
    launch: Launch,
    flaw: String,
    now: u64,
    state: State,
}

#[derive(Default)]
struct State {
    inbox: Vec<Stimulus>,
    out: Vec<Effect>,
    samples: Samples,
    frames: u64,
    ready: bool,
    heard_us: u64,
    heard: u64,
    gold: u64,
    clients: BTreeMap<String, SocketAddr>,
    naps: Vec<(u64, u64)>,
    busy_us: u64,
    exit: Option<i32>,
}

impl VirtualPeer for Peer {
    fn receive(&mut self, stimulus: Stimulus) {
        self.state.inbox.push(stimulus);
    }

    fn frame(&mut self, now: Duration, effects: &mut Vec<Effect>) -> Next {
        self.now = now.as_micros() as u64;
        if self.state.frames == 0 {
            self.boot();
        }
        std::mem::take(&mut self.state.inbox).into_iter().for_each(|it| self.take(it));
        for (id, _) in self.state.naps.extract_if(.., |(_, until_us)| *until_us <= self.now) {
            self.state.out.push(Effect::Probe(Up::Ended { id, outcome: Outcome::Done }));
        }
        if self.state.frames.is_multiple_of(2) {
            self.send();
        }
        if self.state.frames.is_multiple_of(20) || self.state.exit.is_some() {
            let samples = std::mem::take(&mut self.state.samples);
            self.tell(Up::Samples(samples));
        }
        self.state.frames += 1;
        effects.append(&mut self.state.out);
        let busy = Duration::from_micros(std::mem::take(&mut self.state.busy_us));
        let at = now + busy.max(Duration::from_micros(FRAME_US));
        self.state.exit.map_or(Next::Frame { busy, at }, Next::Exit)
    }
}

impl Peer {
    fn tell(&mut self, message: Up) {
        self.state.out.push(Effect::Probe(message));
    }

    fn say(&mut self, line: impl Into<String>) {
        self.state.out.push(Effect::Log(line.into()));
    }

    fn set_ready(&mut self, ready: bool) {
        self.state.ready = ready;
        self.tell(if ready { Up::Ready } else { Up::Unready { reason: "still knocking".into() } });
    }

    fn boot(&mut self) {
        self.say(format!("seed {} password {:?}", self.launch.seed, self.launch.password));
        if self.flaw == "port" {
            self.say("ERROR the port is taken");
            self.state.exit = Some(1);
        } else {
            self.set_ready(self.launch.role != Role::Client);
        }
    }

    fn send(&mut self) {
        if let Some(server) = self.launch.server {
            if self.state.ready && self.now > self.state.heard_us + TIMEOUT_US {
                self.set_ready(false);
            }
            let password = self.launch.password.as_deref().unwrap_or_default();
            let join = if self.state.ready { String::new() } else { format!("?{password}") };
            let text = format!("{}{join}", self.launch.name);
            self.state.out.push(Effect::Datagram(server, text.into()));
        } else {
            self.pass_on(&self.launch.name.clone());
        }
    }

    fn pass_on(&mut self, player: &str) {
        let others = self.state.clients.iter().filter(|(name, _)| *name != player);
        self.state.out.extend(others.map(|(_, &to)| Effect::Datagram(to, player.into())));
    }

    fn hear(&mut self, from: SocketAddr, text: &str) {
        match (self.launch.role, text.split_once('?')) {
            (Role::Client, _) if text == "!" => {
                self.say("ERROR refused");
                self.tell(Up::Refused { reason: "wrong-password".into() });
                self.state.exit = Some(7);
            }
            (Role::Client, _) => {
                self.state.heard_us = self.now;
                self.state.heard += 1;
                if !self.state.ready {
                    self.set_ready(true);
                }
                self.see(text);
            }
            (_, Some((_, offered))) if offered != self.launch.password.as_deref().unwrap_or("") => {
                self.state.out.push(Effect::Datagram(from, "!".into()));
            }
            (_, Some((name, _))) => {
                if self.state.clients.insert(name.into(), from) != Some(from) {
                    self.say(format!("{name} joined from {from}"));
                }
            }
            (_, None) if self.state.clients.get(text) == Some(&from) => self.pass_on(text),
            (_, None) => {}
        }
    }

    fn see(&mut self, player: &str) {
        let updates = &mut self.state.samples.updates;
        if !updates.iter().any(|it| it.of == player) {
            updates.push(Updates::new(player));
        }
        updates.iter_mut().filter(|it| it.of == player).for_each(|it| it.at_us.push(self.now));
    }

    fn take(&mut self, stimulus: Stimulus) {
        match stimulus {
            Stimulus::Datagram(from, bytes) => self.hear(from, &String::from_utf8_lossy(&bytes)),
            Stimulus::Probe(Down::Run { id, action, args }) => self.act(id, &action, &args),
            Stimulus::Probe(Down::State { id }) => {
                let State { gold, ready, heard, clients, .. } = &self.state;
                let state =
                    json!({ "gold": gold, "ready": ready, "heard": heard, "players": clients });
                self.say("asked");
                self.tell(Up::state(id, state));
            }
            Stimulus::Probe(Down::Cancel { .. }) => self.say("cancelled"),
            _ if self.flaw == "deaf" => {}
            other => {
                self.say(format!("leaving for {other:?}"));
                self.state.exit = Some(i32::from(self.flaw == "grumpy"));
            }
        }
    }

    fn act(&mut self, id: u64, action: &str, args: &Args) {
        let number = |name: &str| args.get(name).and_then(|it| it.as_f64());
        let length_us = (number("for").unwrap_or(0.0) * 1e6) as u64;
        let mut outcome = Outcome::Done;
        match action {
            "earn" => self.state.gold += 1,
            "nap" => return self.state.naps.push((id, self.now + length_us)),
            "freeze" => self.state.busy_us = length_us,
            "ask" => {
                self.state.samples.waits.push(Wait::new(WaitKind::Request, id, self.now, None))
            }
            "steal" => outcome = Outcome::Refused("not-yours".into()),
            "exit" => return self.state.exit = number("code").map(|code| code as i32),
            "say" => {
                let line = args["line"].as_str().unwrap();
                (0..number("times").unwrap_or(1.0) as u32)
                    .for_each(|n| self.say(format!("{line} {n}")));
            }
            _ => panic!("the toy broke"),
        }
        self.tell(Up::Ended { id, outcome });
    }
}
