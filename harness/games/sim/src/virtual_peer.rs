//! A peer of the sim on the virtual clock: the same node and bot driver, on a modelled machine.

use std::collections::BTreeMap;
use std::time::Duration;

use botnight_probe::Down;
use botnight_runner::{Effect, Launch, Next, Stimulus, VirtualGame, VirtualPeer};
use sim_shared::FRAME;
use sim_shell::model::{Disk, LobbyService, ModelMachine, Switchboard};
use sim_shell::{Node, StartError};

use crate::bot_driver::{self, BotDriver};
use crate::lobby::Addresses;
use crate::{Flags, Sim, flags, process};

/// The true wall clock when any virtual run begins: a Friday evening, 2 January 2026.
const EPOCH: Duration = Duration::from_secs(1_767_384_000);

pub(crate) struct Machines<'a> {
    sim: &'a Sim,
    disks: BTreeMap<String, Disk>,
    switchboard: Switchboard,
}

impl<'a> Machines<'a> {
    pub(crate) fn new(sim: &'a Sim) -> Self {
        Self { sim, disks: BTreeMap::new(), switchboard: Switchboard::default() }
    }
}

impl VirtualGame for Machines<'_> {
    fn start(&mut self, launch: &Launch, now: Duration) -> Result<Box<dyn VirtualPeer>, String> {
        let arguments = flags::arguments(launch, self.sim.defect, Addresses::modelled(launch));
        let flags = Flags::parse(arguments.into_iter().chain(launch.args.clone()))?;
        let service = flags.lobby.service().map(|_| LobbyService::listen(&self.switchboard));
        let service = service.transpose().map_err(|it| format!("cannot serve lobbies: {it}"))?;
        let options = flags.options(flags::password(launch), launch.seed)?;
        let disk = self.disks.entry(launch.name.clone()).or_default().clone();
        let wall_us = ((EPOCH + now).as_micros() as u64).saturating_add_signed(flags.clock_skew_us);
        let mut machine = ModelMachine::new(
            disk.clone(),
            self.sim.atlas.clone(),
            Duration::from_micros(wall_us),
            launch.seed,
        );
        machine.switchboard = self.switchboard.clone();
        machine.is_reading_console = !flags.no_console;
        let driver = BotDriver::new(options.seed, now);
        let node = match Node::start(machine, options) {
            Ok(node) => node,
            Err(error) => return Ok(Box::new(FalseStart(error))),
        };
        // Real processes do not run their frames in step with each other.
        let phase = Duration::from_micros(launch.seed % FRAME.as_micros() as u64);
        Ok(Box::new(Peer { node, driver, service, disk, started: now, phase, orders: Vec::new() }))
    }
}

struct Peer {
    node: Node<ModelMachine>,
    driver: BotDriver,
    service: Option<LobbyService>,
    disk: Disk,
    started: Duration,
    /// How much later than usual the second frame is.
    phase: Duration,
    orders: Vec<Down>,
}

impl VirtualPeer for Peer {
    fn receive(&mut self, stimulus: Stimulus) {
        match stimulus {
            Stimulus::Datagram(from, bytes) => {
                self.node.machine_mut().inbox.push_back((from, bytes))
            }
            Stimulus::Probe(order) => self.orders.push(order),
            Stimulus::Console(line) if self.node.machine().is_reading_console => {
                self.node.machine_mut().end_console_read();
                self.node.console(&line);
            }
            Stimulus::Terminate => self.node.stop("SIGTERM"),
            Stimulus::Touch(path) => self.disk.write(&path, &[]),
            _ => {}
        }
    }

    fn frame(&mut self, now: Duration, effects: &mut Vec<Effect>) -> Next {
        let age = now - self.started;
        self.node.machine_mut().advance(age);
        let exit =
            self.node.frame(age, |page| effects.push(Effect::Probe(bot_driver::inputs(page, now))));
        self.service.iter_mut().for_each(|service| service.attend(age));
        let machine = self.node.machine_mut();
        let busy = machine.busy();
        effects.extend(machine.outbox.drain(..).map(|(to, bytes)| Effect::Datagram(to, bytes)));
        effects.extend(machine.lines.drain(..).map(Effect::Log));
        self.driver.drive(&mut self.node, age, exit, self.orders.drain(..), &mut |up| {
            effects.push(Effect::Probe(up))
        });
        match exit {
            Some(exit) => Next::Exit(process::exit_code(exit).into()),
            None => {
                Next::Frame { busy, at: now + FRAME.max(busy) + std::mem::take(&mut self.phase) }
            }
        }
    }
}

/// A process that says why it cannot start, and exits.
struct FalseStart(StartError);

impl VirtualPeer for FalseStart {
    fn receive(&mut self, _: Stimulus) {}

    fn frame(&mut self, now: Duration, effects: &mut Vec<Effect>) -> Next {
        effects.extend(self.0.page().map(|page| Effect::Probe(bot_driver::inputs(&page, now))));
        effects.push(Effect::Log(format!("error: {}", self.0)));
        Next::Exit(2)
    }
}
