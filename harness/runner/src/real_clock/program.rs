//! Playing a program that has no probe: starting it, and saying for it what a probe would.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::{self, Path};
use std::process::Command;
use std::sync::LazyLock;
use std::{io, mem};

use botnight_link::Direction;
use botnight_probe::{Down, Samples, Up, Updates};
use botnight_scenarios::Program;
use regex::{Captures, Regex};
use rustix::process::Signal;
use serde_json::json;

use crate::engine::{Crossing, Exit, Input};
use crate::{Game, Launch};

impl Game for Program {
    fn command(&self, launch: &Launch, dir: &Path) -> io::Result<Command> {
        let (folder, mut words) = (
            path::absolute(&self.folder)?,
            self.command.iter().map(|word| fill(word, launch, dir)),
        );
        let program = words.next().expect("a command is never empty");
        // A bare name is looked for on PATH.
        let mut command = if program.contains('/') {
            Command::new(folder.join(program))
        } else {
            Command::new(program)
        };
        command.args(words).current_dir(folder);
        command.envs(launch.password.iter().map(|password| ("BOTNIGHT_PASSWORD", password)));
        Ok(command)
    }

    fn is_error(&self, line: &str) -> bool {
        self.error_log.as_ref().is_some_and(|pattern| pattern.is_match(line))
    }
}

/// Fills in the placeholders in one pass, so that what one stands for is never read as another.
pub(super) fn fill(word: &str, launch: &Launch, dir: &Path) -> String {
    static BRACED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$?\{\w+\}").expect("it is valid"));
    let filled = BRACED.replace_all(word, |found: &Captures| match (&found[0], launch.server) {
        ("{role}", _) => launch.role.to_string(),
        ("{name}", _) => launch.name.clone(),
        ("{dir}", _) => dir.display().to_string(),
        ("{port}", Some(address)) => address.port().to_string(),
        ("{address}", Some(address)) => address.to_string(),
        (other, _) => other.into(),
    });
    filled.into_owned()
}

/// An address for a server to bind. It cannot report one, so it is given one that was free just now.
pub(super) fn free_address() -> io::Result<SocketAddr> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()
}

/// Speaks for one peer, over all its lives.
#[derive(Default)]
pub(super) struct StandIn {
    has_lived: bool,
    has_sent: bool,
    ready: bool,
    stopping: bool,
    /// When the server's datagrams reached a client, since the last batch.
    arrivals: Vec<u64>,
}

impl StandIn {
    /// Takes note of news of the peer, and gives what a probe would have added.
    pub(super) fn overhear(&mut self, program: &Program, input: &mut Input) -> Option<Up> {
        let was_ready = self.ready;
        match input {
            Input::Started { .. } => {
                (self.has_lived, self.ready) = (true, program.ready_log.is_none())
            }
            Input::Line(line) => {
                self.ready |= program.ready_log.as_ref().is_some_and(|it| it.is_match(line))
            }
            Input::Sent { .. } => self.has_sent = true,
            Input::Crossing(Crossing {
                direction: Direction::Down,
                arrival: Some(arrival),
                ..
            }) if self.ready => {
                self.arrivals.push(arrival.at_us);
            }
            Input::Exited(exit) => {
                // Dying of the request to stop is how most programs grant it.
                let term = Signal::TERM.as_raw();
                if self.stopping && [Exit::Signal(term), Exit::Code(128 + term)].contains(exit) {
                    *exit = Exit::Code(0);
                }
                *self = Self { has_lived: true, has_sent: self.has_sent, ..Self::default() };
            }
            _ => {}
        }
        (self.ready && !was_ready).then_some(Up::Ready)
    }

    /// Notes that the peer has been sent SIGTERM.
    pub(super) fn terminated(&mut self) {
        self.stopping = true;
    }

    pub(super) fn answer(&self, question: &Down) -> Option<Up> {
        let Down::State { id } = *question else { return None };
        Some(Up::State { id, state: json!({ "ready": self.ready }) })
    }

    /// Each datagram from the server counts as an update of it, and shows that it is there again
    /// after a restart.
    pub(super) fn batch(&mut self, server: &str) -> impl Iterator<Item = Up> + use<> {
        let (mut samples, mut updates) = (Samples::default(), Updates::new(server));
        updates.at_us = mem::take(&mut self.arrivals);
        let heard = !updates.at_us.is_empty();
        samples.updates.extend(heard.then_some(updates));
        heard.then_some(Up::Ready).into_iter().chain([Up::Samples(samples)])
    }

    /// Whether a client ran without ever using its link.
    pub(super) fn went_around(&self) -> bool {
        self.has_lived && !self.has_sent
    }
}
