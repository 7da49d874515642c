//! The virtual stage: peers and links in one loop, with time leaping from each event to the next.
//!
//! Of the things that are due at one moment, datagrams arrive first, then peers run their frames in
//! the scenario's order, then the engine runs.

pub(crate) mod crash;
mod digest;
mod network;
mod process;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use botnight_events::Event;
use botnight_link::Direction;
use botnight_probe::Role;
use digest::Digest;
use network::{Datagram, Network, SERVER};
use process::Process;

use crate::engine::{Command, Conclusion, Engine, Exit, Input, PeerId, TICK_US};
use crate::{Effect, Launch, Run, Stimulus, VirtualGame};

const SIGKILL: i32 = 9;

struct Stage<'a> {
    now: u64,
    engine: Engine<'a>,
    machines: Box<dyn VirtualGame + 'a>,
    server: Option<PeerId>,
    processes: Vec<Option<Process>>,
    network: Network<'a>,
    digest: Digest,
    /// Kept between frames for its capacity.
    effects: Vec<Effect>,
}

/// Plays a run, and gives its digest too.
pub(crate) fn play<'a>(
    run: &'a Run<'a>,
    machines: Box<dyn VirtualGame + 'a>,
    interrupt: &AtomicBool,
    sink: &mut dyn FnMut(Event),
) -> (Conclusion, String) {
    let mut stage = Stage {
        now: 0,
        engine: Engine::new(run),
        machines,
        server: run.server(),
        processes: run.scenario.peers.iter().map(|_| None).collect(),
        network: Network::new(run),
        digest: Digest::default(),
        effects: Vec::new(),
    };
    while !stage.engine.is_over() {
        stage.run_until_engine_is_due();
        if interrupt.load(Ordering::Relaxed) {
            stage.engine.interrupt(stage.now);
        }
        if stage.now.is_multiple_of(TICK_US) {
            stage.network.survey(&mut stage.engine, stage.now);
        }
        stage.engine.advance(stage.now);
        while let Some((id, command)) = stage.engine.next_command() {
            stage.execute(id, command);
        }
        stage.emit(sink);
    }
    for (id, _) in run.links() {
        stage.network.report(&mut stage.engine, stage.now, id, true);
    }
    let conclusion = stage.engine.conclude();
    stage.emit(sink);
    (conclusion, stage.digest.finish())
}

impl Stage<'_> {
    fn run_until_engine_is_due(&mut self) {
        loop {
            let (arrival_us, client) = self.network.next();
            let frames = self.processes.iter().zip(0..);
            let frames = frames.filter_map(|(it, id)| Some((it.as_ref()?.due_us()?, id)));
            let (frame_us, peer) = frames.min().unwrap_or((u64::MAX, 0));
            self.now = self.now.max(arrival_us.min(frame_us).min(self.engine.wake_us()));
            if arrival_us <= self.now {
                self.deliver(client);
            } else if frame_us <= self.now {
                self.frame(peer);
            } else {
                return;
            }
        }
    }

    fn deliver(&mut self, id: PeerId) {
        let arrived = self.network.deliver(&mut self.engine, self.now, id);
        let Some((direction, Datagram { client, bytes })) = arrived else { return };
        let (from, to, receiver) = match direction {
            Direction::Up => (client, SERVER, self.server),
            Direction::Down => (SERVER, client, Some(id)),
        };
        let process = receiver.and_then(|id| self.processes[id].as_mut());
        if let Some(process) = process.filter(|process| process.address == to) {
            process.post(Stimulus::Datagram(from, bytes));
        }
    }

    fn frame(&mut self, id: PeerId) {
        let (now, engine) = (self.now, &mut self.engine);
        let Some(process) = &mut self.processes[id] else { return };
        let outcome = process.frame(now, &mut self.effects);
        for effect in self.effects.drain(..) {
            match effect {
                Effect::Datagram(to, bytes) => {
                    self.digest.datagram(now, id, to.port(), &bytes);
                    self.network.send(engine, now, (process.address, to), bytes);
                }
                Effect::Probe(message) => {
                    self.digest.up(now, id, &message);
                    engine.handle(now, id, Input::Probe(message));
                }
                Effect::Log(text) => {
                    text.lines().for_each(|line| engine.handle(now, id, Input::Line(line.into())));
                }
            }
        }
        match outcome {
            Ok(0) => {}
            Ok(busy_us) => engine.handle(now, id, Input::Busy(busy_us)),
            Err(exit) => self.end(id, exit),
        }
    }

    fn execute(&mut self, id: PeerId, command: Command) {
        match command {
            Command::Start(launch) => self.start(id, *launch),
            Command::Kill => self.end(id, Exit::Signal(SIGKILL)),
            Command::SetLink(spec) => self.network.set(&mut self.engine, self.now, id, spec),
            Command::Pause => self.processes[id].iter_mut().for_each(|it| it.paused = true),
            Command::Resume => self.processes[id].iter_mut().for_each(|it| it.paused = false),
            Command::Console(line) => self.post(id, Stimulus::Console(line.into())),
            Command::Terminate => self.post(id, Stimulus::Terminate),
            Command::Touch(path) => self.post(id, Stimulus::Touch(path.into())),
            Command::Probe(message) => {
                self.digest.message(self.now, id, &message);
                self.post(id, Stimulus::Probe(message));
            }
        }
    }

    fn post(&mut self, id: PeerId, stimulus: Stimulus) {
        if let Some(process) = &mut self.processes[id] {
            process.post(stimulus);
        }
    }

    fn start(&mut self, id: PeerId, mut launch: Launch) {
        let now = self.now;
        launch.server = (launch.role == Role::Client).then_some(SERVER);
        let address = if self.server == Some(id) { SERVER } else { self.network.bind(id) };
        match crash::contain(|| self.machines.start(&launch, Duration::from_micros(now))) {
            Ok(Err(why)) => self.engine.handle(now, id, Input::WouldNotStart(why)),
            Ok(Ok(peer)) => {
                self.processes[id] = Some(Process::new(peer, address, now));
                self.engine.handle(now, id, Input::Started { pid: None });
            }
            Err(crash) => {
                self.engine.handle(now, id, Input::Started { pid: None });
                self.engine.handle(now, id, Input::Exited(crash));
            }
        }
    }

    fn end(&mut self, id: PeerId, exit: Exit) {
        let Some(process) = self.processes[id].take() else { return };
        let exit = match (exit, process.kill()) {
            (Exit::Code(_), Err(crash)) => crash,
            (exit, _) => exit,
        };
        self.engine.handle(self.now, id, Input::Exited(exit));
    }

    fn emit(&mut self, sink: &mut dyn FnMut(Event)) {
        for event in self.engine.events() {
            self.digest.event(&event);
            sink(event);
        }
    }
}
