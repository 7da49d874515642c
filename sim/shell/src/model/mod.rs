//! A modelled machine, on which everything takes a fixed time and nothing is left to chance.

mod lobby;

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sim_lobby::LobbyTransport;
use sim_shared::Defect;
use sim_shared::content::MapId;
use sim_shared::map::{Atlas, Build};
use sim_shared::message::MapSet;

use crate::{Document, DocumentKind, Level, Machine, Pace, Replace};
pub use lobby::{LobbyService, Switchboard};

/// About what the real work costs in a release build.
const TERRAIN_PER_CELL: Duration = Duration::from_nanos(110);
const BUILD_STEP: Duration = Duration::from_micros(50);

/// Long enough for a kill to land in the middle.
const SAVE_TAKES: Duration = Duration::from_millis(100);

/// The port that a server gets if it asks for any.
const ANY_PORT: u16 = 40_000;

/// A node's folder. Its clones share the files, which outlast the node.
#[derive(Debug, Clone, Default)]
pub struct Disk(Rc<RefCell<BTreeMap<String, Vec<u8>>>>);

impl Disk {
    /// A file's contents, if it exists.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.0.borrow().get(path).cloned()
    }

    /// Makes or replaces a file.
    pub fn write(&self, path: &str, contents: &[u8]) {
        self.0.borrow_mut().insert(path.into(), contents.into());
    }

    fn remove(&self, path: &str) -> bool {
        self.0.borrow_mut().remove(path).is_some()
    }
}

/// A [`Machine`] whose caller moves its clock, its datagrams and its log.
#[derive(Debug)]
#[non_exhaustive]
pub struct ModelMachine {
    /// Datagrams that have arrived, with their sources.
    pub inbox: VecDeque<(SocketAddr, Vec<u8>)>,
    /// Datagrams that it has sent, with their destinations.
    pub outbox: Vec<(SocketAddr, Vec<u8>)>,
    /// Lines that it has logged.
    pub lines: Vec<String>,
    /// Where it looks for the lobby service. Nothing listens on the one that it is made with.
    pub switchboard: Switchboard,
    /// Whether the console's thread is waiting in a read.
    pub is_reading_console: bool,
    is_joining_console: bool,
    started: Duration,
    now: Duration,
    busy: Duration,
    rng: ChaCha8Rng,
    defect: Option<Defect>,
    disk: Disk,
    watched: String,
    /// By kind of document.
    writing: [Option<Write>; 2],
    /// Holds maps that other machines built too, so `built` says what this one has.
    atlas: Atlas,
    built: MapSet,
    queue: VecDeque<Job>,
}

#[derive(Debug)]
struct Write {
    path: String,
    contents: Vec<u8>,
    how: Replace,
    since: Duration,
}

#[derive(Debug)]
struct Job {
    map: MapId,
    terrain_done_at: Duration,
    steps_left: u32,
    /// The work itself, done only where the shared atlas would not give the same map.
    build: Option<Build>,
}

impl ModelMachine {
    /// A machine whose wall clock reads `started` at time 0.
    pub fn new(disk: Disk, atlas: Atlas, started: Duration, seed: u64) -> Self {
        Self {
            inbox: VecDeque::new(),
            outbox: Vec::new(),
            lines: Vec::new(),
            switchboard: Switchboard::default(),
            is_reading_console: false,
            is_joining_console: false,
            started,
            now: Duration::ZERO,
            busy: Duration::ZERO,
            rng: ChaCha8Rng::seed_from_u64(seed),
            defect: None,
            disk,
            watched: String::new(),
            writing: [None, None],
            atlas,
            built: MapSet::default(),
            queue: VecDeque::new(),
        }
    }

    /// Moves the clock, before a frame.
    pub fn advance(&mut self, now: Duration) {
        (self.now, self.busy) = (now, Duration::ZERO);
    }

    /// Notes that a read of the console has returned. Another begins, unless its thread is to end.
    pub fn end_console_read(&mut self) {
        self.is_reading_console &= !self.is_joining_console;
    }

    /// What the frame since then has cost.
    pub fn busy(&self) -> Duration {
        self.busy
    }
}

impl Machine for ModelMachine {
    fn plant(&mut self, defect: Defect) {
        self.defect = Some(defect);
        if defect == Defect::BuildResumesWrong {
            // Its maps will be unlike anyone else's.
            self.atlas = Atlas::default();
        }
    }

    fn mark(&mut self, _part: &'static str) {}

    fn wall_clock(&self) -> Duration {
        self.started + self.now
    }

    fn entropy(&mut self) -> [u8; 32] {
        self.rng.random()
    }

    fn bind(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        Ok(if address.port() == 0 { SocketAddr::new(address.ip(), ANY_PORT) } else { address })
    }

    fn send(&mut self, to: SocketAddr, datagram: Vec<u8>) {
        self.outbox.push((to, datagram));
    }

    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)> {
        self.inbox.pop_front()
    }

    fn lobby_transport(&mut self, _service: SocketAddr) -> Box<dyn LobbyTransport> {
        Box::new(self.switchboard.line())
    }

    fn read(&mut self, path: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.disk.read(path))
    }

    fn write(&mut self, path: &str, contents: &[u8]) -> io::Result<()> {
        self.disk.write(path, contents);
        Ok(())
    }

    fn lock(&mut self, _path: &str) -> io::Result<()> {
        // A modelled disk has one node at a time.
        Ok(())
    }

    fn watch(&mut self, path: &str) {
        self.disk.remove(path);
        self.watched = path.into();
    }

    fn has_appeared(&mut self) -> bool {
        self.disk.remove(&self.watched)
    }

    fn save(&mut self, path: &str, document: Document, how: Replace) {
        let (path, contents) = (path.into(), document.to_json().into());
        self.writing[document.kind() as usize] =
            Some(Write { path, contents, how, since: self.now });
    }

    /// The bytes reach the disk bit by bit.
    fn saved(&mut self, kind: DocumentKind) -> Option<io::Result<()>> {
        let Write { path, contents, how, since } = self.writing[kind as usize].as_ref()?;
        let written = match how {
            Replace::Atomically => format!("{path}.new"),
            Replace::InPlace => path.clone(),
        };
        let elapsed = self.now - *since;
        if elapsed < SAVE_TAKES {
            let done = contents.len() as u128 * elapsed.as_nanos() / SAVE_TAKES.as_nanos();
            self.disk.write(&written, &contents[..done as usize]);
            return None;
        }
        self.disk.remove(&written);
        self.disk.write(path, contents);
        self.writing[kind as usize] = None;
        Some(Ok(()))
    }

    fn join_console(&mut self) -> bool {
        self.is_joining_console = true;
        !self.is_reading_console
    }

    fn atlas(&self) -> &Atlas {
        &self.atlas
    }

    fn need(&mut self, map: MapId) -> bool {
        let is_built = self.built.contains(map);
        if !is_built && self.queue.iter().all(|job| job.map != map) {
            let worker_free_at =
                self.queue.back().map_or(self.now, |job| job.terrain_done_at.max(self.now));
            let terrain = TERRAIN_PER_CELL * map.plan().size.element_product().unsigned_abs();
            let steps_left = Build::step_count(map) as u32;
            let build =
                (self.defect == Some(Defect::BuildResumesWrong)).then(|| Build::terrain(map));
            self.queue.push_back(Job {
                build,
                map,
                terrain_done_at: worker_free_at + terrain,
                steps_left,
            });
        }
        is_built
    }

    fn build(&mut self, pace: Pace) {
        let Some(job) = self.queue.front_mut() else { return };
        let terrain_left = job.terrain_done_at.saturating_sub(self.now);
        let steps = match pace {
            Pace::AtOnce => job.steps_left,
            Pace::Sliced(_) if !terrain_left.is_zero() => return,
            Pace::Sliced(slice) => {
                job.steps_left.min((slice.as_nanos() / BUILD_STEP.as_nanos()) as u32)
            }
        };
        self.busy += terrain_left + BUILD_STEP * steps;
        job.steps_left -= steps;
        if let Some(build) = &mut job.build {
            (0..steps).for_each(|_| _ = build.step());
            build.resume(self.defect);
        }
        if job.steps_left == 0 {
            job.build.take().into_iter().for_each(|build| self.atlas.insert(build.finish()));
            self.built.insert(job.map);
            self.queue.pop_front();
        }
    }

    fn log(&mut self, level: Level, line: &str) {
        self.lines.push(level.format(line));
    }
}
