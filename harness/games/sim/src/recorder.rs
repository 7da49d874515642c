//! `botnight sim --record`: a game that no scenario drives, recorded on a thread of its own.
//!
//! A frame only hands its inputs over. The thread feeds them to a second copy of the server to learn
//! the truth, as the runner does, and writes the file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use botnight_events::{Event, PeerInfo, RunInfo, Verdict, What};
use botnight_probe::{Role, Up};
use botnight_recording::{Header, Problem, Recording, Writer};
use botnight_runner::Game;
use botnight_runner::replay::{Resimulation, Ticks};
use sim_shell::{Machine, Node, Options};

use crate::{Sim, SimError};

/// How far the thread may fall behind, which is a few minutes, before the recording is given up.
const BACKLOG: usize = 16_384;

/// A file that may be recorded to. Nothing in it has been changed yet.
pub(crate) struct RecordingFile {
    path: PathBuf,
    file: File,
    run: RunInfo,
}

/// A recording in progress. Dropping it, as a panic does, completes the file.
pub(crate) struct Recorder {
    path: PathBuf,
    sender: Option<SyncSender<Up>>,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl RecordingFile {
    /// Takes a new file, or an old recording that nobody is writing.
    pub(crate) fn claim(path: &Path, options: &Options) -> Result<Self, SimError> {
        let refuse =
            |why: String| SimError::Input(format!("cannot record to {}: {why}", path.display()));
        if fs::metadata(path).is_ok() {
            match Recording::open(path).map_err(|error| error.problem) {
                Ok(_) | Err(Problem::CutInHeader) => {}
                Err(problem) => return Err(refuse(format!("it exists, and {problem}"))),
            }
        }
        let file = File::options().write(true).create(true).truncate(false).open(path);
        let file = file.map_err(|error| refuse(error.to_string()))?;
        file.try_lock().map_err(|_| refuse("another game is recording to it".into()))?;
        let mut run = RunInfo::default();
        (run.scenario, run.seed) = ("sim".into(), options.seed);
        run.defect = options.defect.map(|defect| <&str>::from(defect).into());
        Ok(Self { path: path.into(), file, run })
    }

    /// Empties the file, and begins to record a game that has started.
    pub(crate) fn start(self, node: &Node<impl Machine>) -> Result<Recorder, SimError> {
        let (peer, role) = match (node.server(), node.client(), node.address()) {
            (None, ..) => return Err(SimError::Input("a client has no game to record".into())),
            (_, None, _) => ("server", Role::Dedicated),
            (.., None) => ("solo", Role::Solo),
            _ => ("host", Role::Host),
        };
        let path = self.path.clone();
        self.begin(peer, role).map_err(|error| unwritable(&path, error))
    }

    fn begin(self, peer: &'static str, role: Role) -> io::Result<Recorder> {
        let mut run = self.run;
        run.peers = vec![PeerInfo::new(peer, role)];
        self.file.set_len(0)?;
        let mut writer = Writer::new(self.file, &Header::new(run.clone()))?;
        let started = What::PeerStarted { peer: peer.into(), pid: Some(std::process::id()) };
        for what in [What::RunStarted(run), started] {
            writer.add(&Event { at_us: 0, what })?;
        }
        let (sender, receiver) = mpsc::sync_channel(BACKLOG);
        let thread = thread::Builder::new().name("recorder".into()).stack_size(8 << 20);
        let thread = thread.spawn(move || record(writer, peer, receiver))?;
        Ok(Recorder { path: self.path, sender: Some(sender), thread: Some(thread) })
    }
}

impl Recorder {
    /// Hands over a server's inputs or a player's view, and never waits.
    pub(crate) fn send(&mut self, up: Up) {
        if self.sender.as_ref().is_some_and(|sender| sender.try_send(up).is_err()) {
            self.sender = None;
            _ = writeln!(io::stderr(), "the recording {} stops here", self.path.display());
        }
    }

    /// Completes the file, or says why it lacks its end.
    pub(crate) fn finish(mut self) -> Result<(), SimError> {
        let fell_behind = self.sender.is_none().then(|| io::Error::other("the disk is too slow"));
        let error = self.join().err().or(fell_behind);
        error.map_or(Ok(()), |error| Err(unwritable(&self.path, error)))
    }

    fn join(&mut self) -> io::Result<()> {
        self.sender = None;
        let failed = |_| Err(io::Error::other("the recorder failed"));
        self.thread.take().map_or(Ok(()), |thread| thread.join().unwrap_or_else(failed))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        _ = self.join();
    }
}

fn unwritable(path: &Path, error: io::Error) -> SimError {
    SimError::Machine(format!("cannot record to {}: {error}", path.display()))
}

fn record(mut writer: Writer<File>, peer: &str, messages: Receiver<Up>) -> io::Result<()> {
    let sim = Sim::default();
    let referees = || sim.referee();
    let (mut server, mut at_us) = (Resimulation::new(&referees), 0);
    for message in messages {
        let mut told = Vec::new();
        match message {
            Up::View(view) => told.push(What::View { peer: peer.into(), view }),
            Up::Inputs { at_us: given_us, inputs } => {
                at_us = given_us;
                let Ticks { maps, truths, crash, .. } =
                    server.advance(peer, given_us, &inputs).map_err(io::Error::other)?;
                told.push(What::Inputs { peer: peer.into(), given_us, inputs });
                told.extend(maps.into_iter().map(What::Map));
                told.extend(truths.into_iter().map(|view| What::Truth { peer: peer.into(), view }));
                let how = crash.map(|(message, _)| format!("panicked: {message}"));
                told.extend(how.map(|how| What::PeerExited { peer: peer.into(), how }));
            }
            _ => {}
        }
        told.into_iter().try_for_each(|what| writer.add(&Event { at_us, what }))?;
    }
    let note = Some("no scenario drove this game, so nothing was judged".into());
    let what = What::RunEnded { verdict: Verdict::Skipped, note, wall_us: at_us, digest: None };
    writer.add(&Event { at_us, what })?;
    writer.finish().map(drop)
}
