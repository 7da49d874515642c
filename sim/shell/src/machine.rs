//! Everything that a node needs from outside.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use sim_lobby::LobbyTransport;
use sim_server::{CharacterFile, Save};
use sim_shared::Defect;
use sim_shared::content::MapId;
use sim_shared::map::Atlas;

/// A computer, real or modelled. Paths are within the node's own folder.
pub trait Machine {
    /// Has it make a mistake, before anything else is asked of it.
    fn plant(&mut self, defect: Defect);

    /// Notes that the frame's work from here on is of this kind, or is not the game's if that is empty.
    fn mark(&mut self, part: &'static str);

    /// The wall clock, since the Unix epoch.
    fn wall_clock(&self) -> Duration;

    /// Randomness fit for keys.
    fn entropy(&mut self) -> [u8; 32];

    /// Opens the node's one UDP socket, and gives the address that it got.
    fn bind(&mut self, address: SocketAddr) -> io::Result<SocketAddr>;

    /// Sends a datagram, or loses it.
    fn send(&mut self, to: SocketAddr, datagram: Vec<u8>);

    /// The next datagram that is waiting.
    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)>;

    /// A way to the lobby service at an address, apart from the game's socket.
    fn lobby_transport(&mut self, service: SocketAddr) -> Box<dyn LobbyTransport>;

    /// A file's contents, if it exists. It blocks, so it is for starting up.
    fn read(&mut self, path: &str) -> io::Result<Option<Vec<u8>>>;

    /// Writes a file that only its owner can read. It blocks, so it is for starting up.
    fn write(&mut self, path: &str, contents: &[u8]) -> io::Result<()>;

    /// Holds a lock on a file for as long as the node lives, or fails if another does.
    fn lock(&mut self, path: &str) -> io::Result<()>;

    /// Begins to watch for a file, off the frame. One that is there already is only removed.
    fn watch(&mut self, path: &str);

    /// Whether the watched file has appeared. It is removed when it does.
    fn has_appeared(&mut self) -> bool;

    /// Begins to replace a file, off the frame. One of each kind at a time.
    fn save(&mut self, path: &str, document: Document, how: Replace);

    /// How the last save of a kind went, once it has finished.
    fn saved(&mut self, kind: DocumentKind) -> Option<io::Result<()>>;

    /// Asks the console's thread to end, which it can only between two reads, and waits for it.
    /// A machine that cannot block says whether the wait is over.
    fn join_console(&mut self) -> bool;

    /// Where finished maps are.
    fn atlas(&self) -> &Atlas;

    /// Says whether this machine has built a map, and puts it in the queue if not.
    fn need(&mut self, map: MapId) -> bool;

    /// Gives the queue of maps its share of a frame.
    fn build(&mut self, pace: Pace);

    /// Writes a line to the log.
    fn log(&mut self, level: Level, line: &str);
}

/// What is saved while the game runs. It is turned into text off the frame too.
#[derive(Debug)]
#[non_exhaustive]
pub enum Document {
    /// A server's world.
    World(Save),
    /// A player's own character.
    Character(Box<CharacterFile>),
}

/// A kind of [`Document`]. A host writes both, and neither waits for the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DocumentKind {
    /// For [`Document::World`].
    World,
    /// For [`Document::Character`].
    Character,
}

impl Document {
    pub(crate) fn kind(&self) -> DocumentKind {
        match self {
            Self::World(_) => DocumentKind::World,
            Self::Character(_) => DocumentKind::Character,
        }
    }

    pub(crate) fn to_json(&self) -> String {
        match self {
            Self::World(save) => save.to_json(),
            Self::Character(file) => file.to_json(),
        }
    }
}

/// How a file gets its new contents.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Replace {
    /// They go to a draft beside it, which then takes its name.
    Atomically,
    /// They overwrite it, so a crash leaves half a file.
    InPlace,
}

/// How maps are built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Terrain on a worker, and the rest for this long each frame.
    Sliced(Duration),
    /// All of it now, terrain included.
    AtOnce,
}

/// How much a log line matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// Ordinary running.
    Info,
    /// Something went wrong.
    Error,
}

impl Level {
    /// What every error line begins with, and no other line does.
    pub const ERROR_PREFIX: &str = "ERROR ";

    /// A line as the log has it. Players choose some of the text, so it cannot start another line.
    pub fn format(self, line: &str) -> String {
        let prefix = if self == Self::Error { Self::ERROR_PREFIX } else { "info  " };
        prefix.to_owned() + &line.replace(char::is_control, " ")
    }
}
