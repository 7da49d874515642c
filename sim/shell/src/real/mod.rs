//! The real machine: the only part of the sim that touches a clock, a socket, a file or a thread.

mod builder;
mod folder;
mod lobby;
mod operator;
mod worker;

use std::io::{self, Write};
use std::net::{SocketAddr, UdpSocket};
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use sim_lobby::LobbyTransport;
use sim_shared::content::MapId;
use sim_shared::map::Atlas;
use sim_shared::{Defect, FRAME};

use crate::{Document, DocumentKind, Level, Machine, Pace, Replace};
use builder::Builder;
use folder::Folder;
use lobby::LobbyLine;
pub use lobby::LobbyService;
pub use operator::{Operator, Order};

/// Room for a second or so of a full server's traffic, while a frame runs long.
const RECEIVE_BUFFER: usize = 1 << 20;

/// This computer, with one folder for the node's files.
pub struct RealMachine {
    /// Its console and signals.
    pub operator: Operator,
    folder: Folder,
    builder: Builder,
    socket: Option<UdpSocket>,
    skew_us: i64,
    defect: Option<Defect>,
    marks: Vec<(&'static str, Instant)>,
    /// Printed between frames, so that a slow reader never lengthens one.
    lines: Vec<(Level, String)>,
}

impl RealMachine {
    /// A machine whose wall clock is `skew_us` ahead of the true one.
    pub fn new(folder: PathBuf, skew_us: i64, operator: Operator) -> Self {
        Self {
            operator,
            folder: Folder::new(folder),
            builder: Builder::new(),
            socket: None,
            skew_us,
            defect: None,
            marks: Vec::new(),
            lines: Vec::new(),
        }
    }

    /// Takes the parts of the last frame: each one's name, and when it began and ended.
    pub fn parts(&mut self) -> Vec<(&'static str, Range<Instant>)> {
        let parts = self.marks.windows(2).map(|pair| (pair[0].0, pair[0].1..pair[1].1));
        let parts = parts.filter(|(name, _)| !name.is_empty()).collect();
        self.marks.clear();
        parts
    }

    /// Prints what has been logged: errors to standard error, and the rest to standard output.
    pub fn flush_log(&mut self) {
        for (level, line) in self.lines.drain(..) {
            // A closed pipe is no reason to stop serving.
            let _ = match level {
                Level::Info => writeln!(io::stdout(), "{line}"),
                Level::Error => writeln!(io::stderr(), "{line}"),
            };
        }
    }
}

impl Drop for RealMachine {
    fn drop(&mut self) {
        self.flush_log();
    }
}

impl Machine for RealMachine {
    fn plant(&mut self, defect: Defect) {
        self.defect = Some(defect);
    }

    fn mark(&mut self, part: &'static str) {
        self.marks.push((part, Instant::now()));
    }

    fn wall_clock(&self) -> Duration {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Duration::from_micros((now.as_micros() as u64).saturating_add_signed(self.skew_us))
    }

    fn entropy(&mut self) -> [u8; 32] {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("the system has a source of randomness");
        bytes
    }

    fn bind(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        // The system's default will do if it refuses.
        let _ = rustix::net::sockopt::set_socket_recv_buffer_size(&socket, RECEIVE_BUFFER);
        self.socket.insert(socket).local_addr()
    }

    fn send(&mut self, to: SocketAddr, datagram: Vec<u8>) {
        if let Some(socket) = &self.socket {
            // To the game, a datagram that cannot be sent is one more that was lost.
            let _ = socket.send_to(&datagram, to);
        }
    }

    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)> {
        let mut buffer = [0; 1500];
        let (len, from) = self.socket.as_ref()?.recv_from(&mut buffer).ok()?;
        Some((from, buffer[..len].to_vec()))
    }

    fn lobby_transport(&mut self, service: SocketAddr) -> Box<dyn LobbyTransport> {
        Box::new(LobbyLine::new(service))
    }

    fn read(&mut self, path: &str) -> io::Result<Option<Vec<u8>>> {
        self.folder.read(path)
    }

    fn write(&mut self, path: &str, contents: &[u8]) -> io::Result<()> {
        self.folder.write(path, contents)
    }

    fn lock(&mut self, path: &str) -> io::Result<()> {
        self.folder.lock(path)
    }

    fn watch(&mut self, path: &str) {
        self.folder.watch(path);
    }

    fn has_appeared(&mut self) -> bool {
        self.folder.has_appeared()
    }

    fn save(&mut self, path: &str, document: Document, how: Replace) {
        self.folder.save(path, document, how);
    }

    fn saved(&mut self, kind: DocumentKind) -> Option<io::Result<()>> {
        self.folder.saved(kind)
    }

    fn join_console(&mut self) -> bool {
        self.flush_log();
        self.operator.join_console();
        true
    }

    fn atlas(&self) -> &Atlas {
        self.builder.atlas()
    }

    fn need(&mut self, map: MapId) -> bool {
        self.builder.need(map)
    }

    fn build(&mut self, pace: Pace) {
        self.builder.build(pace, self.defect);
    }

    fn log(&mut self, level: Level, line: &str) {
        self.lines.push((level, level.format(line)));
    }
}

/// Keeps frames to 60 a second.
#[derive(Debug)]
pub struct Pacer {
    due: Instant,
}

impl Pacer {
    /// The first frame is due at `start`.
    pub fn new(start: Instant) -> Self {
        Self { due: start }
    }

    /// Sleeps until the next frame is due, and gives the time at which it should have woken.
    /// Frames that were missed are not made up.
    pub fn wait(&mut self) -> Instant {
        let now = Instant::now();
        let due = self.due.max(now);
        std::thread::sleep(due - now);
        self.due = due + FRAME;
        due
    }
}
