//! What the runner needs of a game. It knows no more of any game than this and the probe.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use botnight_events::Finding;
use botnight_events::{Picture, Reach};
use botnight_probe::{Args, Down, Gauge, Peer, Role, Up, View};
use botnight_scenarios::Vocabulary;
use serde_json::Value;

/// A game that scenarios can play.
pub trait Game: Vocabulary + Sync {
    /// Does what must be done before a run's real clock starts. An error is why it cannot be played.
    /// Work that takes long ends early once `interrupt` is set.
    fn prepare(&self, _interrupt: &AtomicBool) -> Result<(), String> {
        Ok(())
    }

    /// Does beforehand what would hold its referee up for long. It is called before a crowd plays
    /// on the real clock, when the runner has no CPU with which to catch up.
    fn warm_up(&self) {}

    /// The command that starts a peer on the real clock, with `dir` as the peer's own folder.
    ///
    /// The runner adds the scenario's `args` and `env` and the probe's variables, and takes the
    /// three standard streams. The password must not be among the arguments.
    fn command(&self, launch: &Launch, dir: &Path) -> io::Result<Command>;

    /// Whether a line of a peer's output reports an error.
    fn is_error(&self, line: &str) -> bool;

    /// Why a line is harmless, if it reports an error that is. The report counts it.
    fn excuse(&self, _line: &str) -> Option<&'static str> {
        None
    }

    /// Whether an error is only the engine's complaint at a place that is not finite or far out.
    fn is_about_a_wild_place(&self, _error: &str) -> bool {
        false
    }

    /// Whether a player could do this with the game's own controls. `progress` owes others nothing.
    fn is_honest(&self, _action: &str) -> bool {
        true
    }

    /// Whether its server always answers a client. If so, one that never gets a datagram fails
    /// `progress`. If not, that is taken for a game in which clients only report.
    fn server_answers(&self) -> bool {
        false
    }

    /// The names of the checks that its [`Referee`] makes, beside those that every game has.
    fn checks(&self) -> &[&'static str] {
        &[]
    }

    /// A fresh set of machines for one run on the virtual clock, if the game can run there.
    fn virtual_game(&self) -> Option<Box<dyn VirtualGame + '_>> {
        None
    }

    /// A referee for the lives of one server, if the game sends [`Up::Inputs`] and can replay them.
    fn referee(&self) -> Option<Box<dyn Referee>> {
        None
    }

    /// The same without the game's own checks, for when only the truth is wanted.
    fn unchecked_referee(&self) -> Option<Box<dyn Referee>> {
        self.referee()
    }
}

/// Runs a server's inputs through the game's rules again, inside the runner.
pub trait Referee {
    /// Takes what the server was given at `at_us`, the first of a new life included. An error is why
    /// the inputs cannot be read. Where the server crashed, this panics in the same way.
    fn replay(
        &mut self,
        at_us: u64,
        inputs: &[u8],
        rulings: &mut Vec<Ruling>,
    ) -> Result<(), String>;

    /// Inputs that it was given lately, each in words for whoever is looking for a cause.
    fn describe(&self, _inputs: &[u8]) -> Vec<String> {
        Vec::new()
    }

    /// Has the lives to come make this one of the game's defects, or none, whatever their inputs say.
    fn plant(&mut self, _defect: Option<&str>) {}

    /// Whether the rules have the player `viewer` see an entity. It must not ask the server's filter.
    fn sight(&self, _viewer: &dyn Fields, _entity: &dyn Fields) -> Sight {
        Sight::Must
    }

    /// Who the rules send a field to, of those who see its entity.
    fn audience(&self, _field: &str) -> Audience {
        Audience::Everyone
    }

    /// Whether a view that has reached a tick has had all news of this entity up to then. That is
    /// not so for one whose news travels apart from the tick's, as on a reliable channel.
    fn follows_tick(&self, _entity: &dyn Fields) -> bool {
        true
    }
}

/// An entity at one moment, as a [`View`] tells it.
pub trait Fields {
    /// The value of a field, if it has that field.
    fn get(&self, name: &str) -> Option<&Value>;
}

/// Whether a player's view should have an entity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    /// It should.
    Must,
    /// Either is right. If it does, the fields are compared.
    May,
    /// It should not.
    Never,
}

/// Who gets a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience {
    /// All who see the entity.
    Everyone,
    /// Only its owner.
    Owner,
    /// All but its owner, who steers it.
    Others,
}

/// What a [`Referee`] makes of some inputs.
#[derive(Debug)]
#[non_exhaustive]
pub enum Ruling {
    /// How one tick changed the world.
    Truth(View),
    /// The server has a map that has not been pictured yet.
    Map(Arc<Picture>),
    /// What there is for players to reach, and what they have reached since the last such ruling.
    Reached(Vec<Reach>),
    /// The inputs carry a checksum of the live server's state, and the referee's differs.
    Diverged {
        /// The tick after which they were compared.
        tick: u64,
    },
    /// One of the game's own checks judged this many more things.
    Judged {
        /// One of [`Game::checks`], or `valid-state`.
        check: &'static str,
        /// What it counts is up to the check.
        count: u64,
    },
    /// One of the game's own checks failed. Unless it names a peer, it concerns the server.
    Finding(Finding),
    /// How full the server's queues and tables are, for the `bounded` check.
    Gauges(Vec<Gauge>),
}

/// How to start one life of one peer.
#[derive(Clone)]
#[non_exhaustive]
pub struct Launch {
    /// The peer's name in the scenario.
    pub name: String,
    /// Its part.
    pub role: Role,
    /// What a server asks for, or what a client offers.
    pub password: Option<String>,
    /// How far ahead of the true time its wall clock is.
    pub clock_skew_us: i64,
    /// The scenario's `options`, checked against the game's vocabulary.
    pub options: Args,
    /// The scenario's `args`.
    pub args: Vec<String>,
    /// Where a client finds its server: the near end of its link. For a `game.command` that serves,
    /// where it may listen.
    pub server: Option<SocketAddr>,
    /// Drawn from the run's seed, and different for each peer and each life.
    pub seed: u64,
    /// As in [`botnight_probe::Peer`].
    pub nodes: Vec<String>,
    /// As in [`botnight_probe::Peer`].
    pub also: Vec<String>,
}

impl Launch {
    /// A peer with no settings.
    pub fn new(name: &str, role: Role, seed: u64) -> Self {
        Self {
            name: name.into(),
            role,
            password: None,
            clock_skew_us: 0,
            options: Args::new(),
            args: Vec::new(),
            server: None,
            seed,
            nodes: Vec::new(),
            also: Vec::new(),
        }
    }

    /// What its process is told.
    pub(crate) fn peer(&self) -> Peer {
        let mut peer = Peer::new(&self.name, self.role, self.seed);
        peer.address = self.server.filter(|_| self.role == Role::Client);
        (peer.nodes, peer.also) = (self.nodes.clone(), self.also.clone());
        peer.options.clone_from(&self.options);
        peer
    }
}

/// One run's machines on the virtual clock. It keeps each peer's disk from one life to the next.
pub trait VirtualGame {
    /// Starts a peer at `now`, the time since the run began. An error is why it would not start.
    fn start(&mut self, launch: &Launch, now: Duration) -> Result<Box<dyn VirtualPeer>, String>;
}

/// A process on the virtual clock. It reads no real clock, socket, file or randomness.
///
/// A panic in it is a crash of that peer. Dropping it is a kill, at the time of its last frame.
pub trait VirtualPeer {
    /// Hands over something from outside, for its next frame to find.
    fn receive(&mut self, stimulus: Stimulus);

    /// Runs one frame at `now`, the time since the run began.
    fn frame(&mut self, now: Duration, effects: &mut Vec<Effect>) -> Next;
}

/// What reaches a [`VirtualPeer`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Stimulus {
    /// A UDP datagram, and the address that it came from.
    Datagram(SocketAddr, Vec<u8>),
    /// A probe message.
    Probe(Down),
    /// A line of standard input.
    Console(String),
    /// SIGTERM.
    Terminate,
    /// An empty file was made at this path within the peer's folder.
    Touch(String),
}

/// What leaves a [`VirtualPeer`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Effect {
    /// A UDP datagram, and the address that it goes to.
    Datagram(SocketAddr, Vec<u8>),
    /// A probe message.
    Probe(Up),
    /// A line of output.
    Log(String),
}

/// What a [`VirtualPeer`] does after a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Next {
    /// It runs another frame.
    Frame {
        /// The modelled cost of the frame just run, by which a long gap is explained.
        busy: Duration,
        /// When, since the run began. Later than `now`, and never before `now + busy`.
        at: Duration,
    },
    /// It exits with this code.
    Exit(i32),
}
