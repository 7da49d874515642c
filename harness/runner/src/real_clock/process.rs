//! A peer as a child process, with the tasks that keep its pipes and its probe moving.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use botnight_probe::{ADDRESS_VAR, EPOCH_VAR, PASSWORD_VAR, PEER_VAR, Peer, TOKEN_VAR};
use botnight_process::{Group, Lines, write_lines};
use serde::Serialize;
use tokio::io::AsyncRead;
use tokio::process::Child;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::probe::Listener;
use crate::engine::{Exit, Input, PeerId};
use crate::time::micros;

/// How much of a line of output is read.
const LINE_BYTES: usize = 64 << 10;
/// How long the streams of a process that has exited get to close. One that left its group may
/// keep them open.
const DRAIN: Duration = Duration::from_secs(2);

/// What botnight tells a game or another botnight. No peer inherits the runner's own.
const OWN_VARIABLES: [&str; 7] =
    [ADDRESS_VAR, TOKEN_VAR, EPOCH_VAR, PEER_VAR, PASSWORD_VAR, "BOTNIGHT_GODOT", "BOTNIGHT_TURN"];

/// The moment from which a run's times are counted.
#[derive(Clone, Copy)]
pub(super) struct Epoch {
    pub(super) instant: Instant,
    /// On the wall clock, which is the one that other processes can read.
    unix_us: u64,
}

impl Epoch {
    pub(super) fn now() -> Self {
        let (instant, unix) = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed());
        Self { instant, unix_us: micros(unix.unwrap_or_default()) }
    }

    pub(super) fn elapsed_us(self) -> u64 {
        micros(self.instant.elapsed())
    }
}

/// The way from one peer's tasks to the stage.
#[derive(Clone)]
pub(super) struct Inbox {
    pub(super) peer: PeerId,
    pub(super) sender: mpsc::Sender<(PeerId, Input)>,
}

impl Inbox {
    pub(super) async fn emit(&self, input: Input) {
        // The stage is gone only when the run is over.
        _ = self.sender.send((self.peer, input)).await;
    }

    pub(super) async fn trouble(&self, what: String) {
        self.emit(Input::Trouble(what)).await;
    }
}

/// A running peer. Nothing done to it blocks, and dropping it kills it.
pub(super) struct Process {
    pub(super) group: Group,
    downs: mpsc::UnboundedSender<String>,
    typed: mpsc::UnboundedSender<String>,
    _tasks: JoinSet<()>,
}

impl Process {
    /// Starts it, with a `probe` or without. Its messages and its output go to `news`, and then
    /// its exit. The error names the program.
    pub(super) fn spawn(
        command: Command,
        probe: Option<(Peer, Epoch)>,
        inputs: Inbox,
    ) -> Result<Self, String> {
        let program = command.get_program().display().to_string();
        Self::start(command, probe, inputs).map_err(|error| format!("{program}: {error}"))
    }

    fn start(
        mut command: Command,
        probe: Option<(Peer, Epoch)>,
        inputs: Inbox,
    ) -> io::Result<Self> {
        let listener = probe.as_ref().map(|_| Listener::bind()).transpose()?;
        if let Some((listener, (peer, epoch))) = listener.as_ref().zip(probe) {
            command.envs([
                (ADDRESS_VAR, listener.address.to_string()),
                (TOKEN_VAR, listener.token.clone()),
                (EPOCH_VAR, epoch.unix_us.to_string()),
                (PEER_VAR, serde_json::to_string(&peer)?),
            ]);
        }
        for name in OWN_VARIABLES {
            if command.get_envs().all(|(given, _)| given != name) {
                command.env_remove(name);
            }
        }
        let (group, mut child) = Group::spawn(command)?;
        let (downs, to_send) = mpsc::unbounded_channel();
        let (typed, to_type) = mpsc::unbounded_channel();
        let (exiting, exited) = oneshot::channel();
        let mut streams = JoinSet::new();
        streams.spawn(read_output(child.stdout.take().expect("it is piped"), inputs.clone()));
        streams.spawn(read_output(child.stderr.take().expect("it is piped"), inputs.clone()));
        if let Some(listener) = listener {
            streams.spawn(listener.serve(to_send, inputs.clone(), exited));
        }
        let mut tasks = JoinSet::new();
        tasks.spawn(write_lines(child.stdin.take().expect("it is piped"), to_type));
        tasks.spawn(async move {
            let exit = wait(child).await;
            drop(exiting);
            _ = tokio::time::timeout(DRAIN, streams.join_all()).await;
            inputs.emit(Input::Exited(exit)).await;
        });
        Ok(Self { group, downs, typed, _tasks: tasks })
    }

    /// Sends a probe message once it has connected. If it has hung up, the health check will tell.
    pub(super) fn send(&self, message: &impl Serialize) {
        let line = serde_json::to_string(message).expect("a message is plain data");
        _ = self.downs.send(line + "\n");
    }

    /// Closes the runner's end of the probe.
    pub(super) fn hang_up(&mut self) {
        self.downs = mpsc::unbounded_channel().0;
    }

    /// Types a line, whenever it will read one.
    pub(super) fn type_line(&self, line: &str) {
        _ = self.typed.send(format!("{line}\n"));
    }
}

async fn wait(child: Child) -> Exit {
    let status = botnight_process::wait(child).await.ok();
    let exit = status.and_then(|it| it.code().map(Exit::Code).or(it.signal().map(Exit::Signal)));
    exit.unwrap_or(Exit::Lost)
}

async fn read_output(pipe: impl AsyncRead + Unpin, inputs: Inbox) {
    let mut lines = Lines::new(pipe);
    while let Some(line) = lines.next(LINE_BYTES).await {
        inputs.emit(Input::Line(String::from_utf8_lossy(&line.bytes).into_owned())).await;
    }
}
