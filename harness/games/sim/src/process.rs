//! A peer of the sim as a real process, started by the runner or by hand.

use std::io::Write;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime};
use std::{env, io};

use botnight_probe::{Connection, FrameTimer, Span, Up};
use sim_shell::real::{LobbyService, Operator, Order, Pacer, RealMachine};
use sim_shell::{Exit, Level, Machine, Node, NodeState, StartError};

use crate::bot_driver::{self, BotDriver};
use crate::by_hand::ByHand;
use crate::flags::PASSWORD_VAR;
use crate::recorder::{Recorder, RecordingFile};
use crate::{Flags, vocabulary};

/// Why `botnight sim` would not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SimError {
    /// A flag, `server.cfg`, a save or a key cannot be used.
    #[error("{0}")]
    Input(String),
    /// The machine refused something, such as the port.
    #[error("{0}")]
    Machine(String),
}

/// Plays or serves until told to stop.
pub fn run(flags: &Flags) -> Result<ExitCode, SimError> {
    let refused =
        |what: &str, error: io::Error| SimError::Machine(format!("cannot {what}: {error}"));
    let operator = Operator::listen(!flags.no_console)
        .map_err(|error| refused("listen for signals", error))?;
    let mut probe = Connection::from_env(vocabulary::actions())
        .map_err(|error| refused("reach the runner", error))?;
    let password = env::var(PASSWORD_VAR).ok().filter(|password| !password.is_empty());
    let time_seed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
    let options = flags.options(password, time_seed).map_err(SimError::Input)?;

    let service = flags.lobby.service().map(serve_lobbies).transpose()?;
    if options.role.is_none()
        && let Some(service) = service
    {
        attend_alone(service, &operator);
        return Ok(ExitCode::SUCCESS);
    }
    if probe.is_some() && flags.record.is_some() {
        return Err(SimError::Input("--record is for games by hand: every run is recorded".into()));
    }
    let file =
        flags.record.as_deref().map(|path| RecordingFile::claim(path, &options)).transpose()?;

    let (seed, started) = (options.seed, Instant::now());
    let machine = RealMachine::new(flags.dir.clone(), flags.clock_skew_us, operator);
    let node = Node::start(machine, options).inspect_err(|error| {
        if let (Some(probe), Some(page)) = (&mut probe, error.page()) {
            probe.send(&bot_driver::inputs(&page, probe.run_time(started)));
        }
    });
    let node = node.map_err(|error| match error {
        StartError::Bind(..) | StartError::Write(..) => SimError::Machine(error.to_string()),
        _ => SimError::Input(error.to_string()),
    })?;
    let mut recorder = file.map(|file| file.start(&node)).transpose()?;
    let driver = BotDriver::new(
        seed,
        probe.as_ref().map(|probe| probe.run_time(started)).unwrap_or_default(),
    );
    let stall = flags.stall.map(|length| (length, 0));
    let pacer = Pacer::new(started);
    let mut process = Process { stall, node, driver, service, pacer, started };
    let exit = match probe {
        Some(probe) => process.under_runner(probe),
        None => process.by_hand(ByHand::new(flags.play), &mut recorder),
    };
    recorder.map(Recorder::finish).transpose()?;
    Ok(exit_code(exit).into())
}

fn serve_lobbies(address: SocketAddr) -> Result<LobbyService, SimError> {
    let (service, bound) = LobbyService::listen(address)
        .map_err(|cause| SimError::Machine(StartError::Bind(address, cause).to_string()))?;
    // A closed pipe is no reason to stop serving.
    let _ =
        writeln!(io::stdout(), "{}", Level::Info.format(&format!("serving lobbies on {bound}")));
    Ok(service)
}

/// Runs the lobby service and no game, until a signal or a typed `stop`.
fn attend_alone(mut service: LobbyService, operator: &Operator) {
    let is_stop = |order| match order {
        Order::Line(line) => line.eq_ignore_ascii_case("stop"),
        Order::Stop(_) => true,
    };
    let started = Instant::now();
    let mut pacer = Pacer::new(started);
    while !operator.orders().any(is_stop) {
        pacer.wait();
        service.attend(started.elapsed());
    }
}

pub(crate) fn exit_code(exit: Exit) -> u8 {
    u8::from(exit != Exit::Stopped)
}

struct Process {
    node: Node<RealMachine>,
    driver: BotDriver,
    service: Option<LobbyService>,
    pacer: Pacer,
    started: Instant,
    /// The length of `--stall`, and the second in which it last happened.
    stall: Option<(Duration, u64)>,
}

impl Process {
    fn under_runner(&mut self, mut probe: Connection) -> Exit {
        let mut timer = FrameTimer::new(&probe);
        loop {
            let (due, now) = (self.pacer.wait(), self.started.elapsed());
            let at = probe.run_time(self.started) + now;
            let (exit, frame) = timer.frame(due, |timer| {
                self.stall_once_a_second(now);
                self.node
                    .frame(now, |page| timer.aside(|| probe.send(&bot_driver::inputs(page, at))))
            });
            let spans = self.node.machine_mut().parts().into_iter().map(|(name, part)| Span {
                name: name.into(),
                at_us: probe.run_time(part.start).as_micros() as u64,
                len_us: (part.end - part.start).as_micros() as u64,
            });
            self.driver.add_frame(frame, spans);
            let orders: Vec<_> = std::iter::from_fn(|| probe.receive()).collect();
            self.attend(|node, line| node.console(line));
            self.driver
                .drive(&mut self.node, now, exit, orders.into_iter(), &mut |up| probe.send(&up));
            if let Some(exit) = exit {
                return exit;
            }
            timer.rest();
        }
    }

    fn by_hand(&mut self, mut hand: ByHand, recorder: &mut Option<Recorder>) -> Exit {
        loop {
            let (_, now) = (self.pacer.wait(), self.started.elapsed());
            let exit = self.node.frame(now, |page| {
                recorder
                    .iter_mut()
                    .for_each(|recorder| recorder.send(bot_driver::inputs(page, now)));
            });
            self.node.machine_mut().parts();
            self.attend(|node, line| hand.read(node, line));
            let mut replies = Vec::new();
            self.driver.drive(&mut self.node, now, exit, hand.orders(), &mut |up| replies.push(up));
            for reply in replies {
                match (reply, &mut *recorder) {
                    (view @ Up::View(_), Some(recorder)) => recorder.send(view),
                    (reply, _) => hand.show(&mut self.node, reply),
                }
            }
            if let Some(exit) = exit {
                return exit;
            }
        }
    }

    fn stall_once_a_second(&mut self, now: Duration) {
        if let Some((length, last)) = self.stall.as_mut().filter(|(_, last)| now.as_secs() > *last)
        {
            *last = now.as_secs();
            self.node.machine_mut().mark("stall");
            std::thread::sleep(*length);
        }
    }

    /// Sees to the log, the console, signals and any lobby service.
    fn attend(&mut self, mut console: impl FnMut(&mut Node<RealMachine>, &str)) {
        self.node.machine_mut().flush_log();
        self.service.iter_mut().for_each(|service| service.attend(self.started.elapsed()));
        for order in Vec::from_iter(self.node.machine().operator.orders()) {
            match order {
                Order::Line(line) => console(&mut self.node, &line),
                Order::Stop(signal) => self.node.stop(signal),
            }
        }
        if self.node.state() == NodeState::Stopping {
            Operator::start_watchdog();
        }
    }
}
