//! The whole game as one process runs it: a server, a player, or both.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;
use std::{fmt, io};

use sim_client::{Client, Notice, Property, Stage};
use sim_server::{Applicant, Input, Page, Server};
use sim_shared::Defect;
use sim_shared::message::Parting;
use sim_shared::sheet::Kit;

use crate::joining::Joining;
use crate::password::{Key, identity};
use crate::serving::Serving;
use crate::{Config, ConfigError, Level, Machine, Pace, Role, Traffic};

const CONFIG_FILE: &str = "server.cfg";
const KEY_FILE: &str = "player.key";

/// What a node is started with, over and above its `server.cfg`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Beats the configured one.
    pub role: Option<Role>,
    /// Keys of `server.cfg` with values that beat the file's.
    pub overrides: Vec<(String, String)>,
    /// What a client offers. On a server it beats the configured one.
    pub password: Option<String>,
    /// The server that a client joins.
    pub server: SocketAddr,
    /// How long a client tries to get in for the first time.
    pub join_timeout: Duration,
    /// The version that a client claims, in place of its own.
    pub version: Option<u32>,
    /// The player's character.
    pub character: String,
    /// What it starts with, if it is new.
    pub kit: Kit,
    /// Decides a server's loot.
    pub seed: u64,
    /// A mistake to make.
    pub defect: Option<Defect>,
    /// Junk to send as well, in percent of what is sent, to try a gate on bytes.
    pub padding: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            role: None,
            overrides: Vec::new(),
            password: None,
            server: (Ipv4Addr::LOCALHOST, Config::default().port).into(),
            join_timeout: Duration::from_secs(60),
            version: None,
            character: "player".into(),
            kit: Kit::default(),
            seed: 0,
            defect: None,
            padding: 0,
        }
    }
}

impl Options {
    /// For the client of a player whose server is elsewhere.
    pub(crate) fn client_defect(&self) -> Option<Defect> {
        self.defect.filter(|defect| *defect != Defect::HostMissesChange)
    }
}

/// Why a node would not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A setting is wrong.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The file at this path cannot be used, for this reason.
    #[error("{0}: {1}")]
    File(String, String),
    /// The save at this path will not open, for this reason.
    #[error("{0}: {1}. It is left as it is")]
    Save(String, String),
    /// The socket would not open.
    #[error("cannot open UDP port {} on {}: {}", .0.port(), .0.ip(), .1)]
    Bind(SocketAddr, io::Error),
}

impl StartError {
    /// What the journal should say of a life that ends here, if anything.
    pub fn page(&self) -> Option<Page> {
        let Self::Save(_, cause) = self else { return None };
        Some(Page { unreadable_save: Some(cause.clone()), ..Page::default() })
    }

    pub(crate) fn file(path: &str, cause: impl fmt::Display) -> Self {
        Self::File(path.into(), cause.to_string())
    }
}

/// How a node ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// As asked, with everything saved.
    Stopped,
    /// The server would not let the player in.
    Refused(Parting),
    /// The log says why.
    Failed,
}

/// Whether a node can play or serve.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It can.
    Ready,
    /// A server is building its first map.
    Starting,
    /// A client has had no answer.
    Calling,
    /// A player has got this far.
    Joining(Stage),
    /// A player has been sent away, and will not try again.
    Out(Parting),
    /// It is on its way out.
    Stopping,
}

impl Standing {
    pub(crate) fn of(client: &Client) -> Self {
        if client.is_ready() { Self::Ready } else { Self::Joining(client.stage()) }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ready => write!(f, "ready"),
            Self::Starting => write!(f, "building the first map"),
            Self::Calling => write!(f, "not connected: the server has not answered"),
            Self::Joining(stage) => write!(f, "got as far as {stage}"),
            Self::Out(why) => write!(f, "sent away: {why}"),
            Self::Stopping => write!(f, "stopping"),
        }
    }
}

/// One copy of the game.
pub struct Node<M> {
    machine: M,
    pace: Pace,
    authority: Authority,
    /// Under [`Defect::StdinBlocksExit`]: the console has not been typed at since the stop began.
    awaits_console: bool,
    client: Option<Client>,
    notices: Vec<Notice>,
}

/// Where the server is.
enum Authority {
    Here(Box<Serving>),
    Remote(Box<Joining>),
}

impl<M: Machine> Node<M> {
    /// Reads or makes its files, and opens its socket.
    pub fn start(mut machine: M, options: Options) -> Result<Self, StartError> {
        options.defect.into_iter().for_each(|defect| machine.plant(defect));
        let config = configure(&mut machine, &options)?;
        let role = options.role.unwrap_or(config.role);
        let pace = match role {
            Role::Host | Role::Server if options.defect == Some(Defect::BuildAtOnce) => {
                Pace::AtOnce
            }
            Role::Host | Role::Client => Pace::Sliced(Duration::from_millis(6)),
            Role::Server => Pace::Sliced(Duration::from_millis(12)),
            // There is nobody to notice.
            Role::Solo => Pace::AtOnce,
        };
        let key = (role != Role::Server).then(|| load_key(&mut machine)).transpose()?;
        let defect = if role == Role::Client { options.client_defect() } else { options.defect };
        let awaits_console = role != Role::Client && defect == Some(Defect::StdinBlocksExit);
        let authority = if let (Role::Client, Some(key)) = (role, key) {
            Authority::Remote(Box::new(Joining::start(&mut machine, options, key)?))
        } else {
            let mut serving = Serving::start(&mut machine, role, config, &options)?;
            if let Some(key) = key {
                serving.join_locally(Applicant {
                    name: options.character,
                    identity: identity(&key),
                    kit: options.kit,
                });
            }
            Authority::Here(Box::new(serving))
        };
        Ok(Self {
            machine,
            pace,
            authority,
            awaits_console,
            client: key.map(|_| Client::new(defect)),
            notices: Vec::new(),
        })
    }

    /// Runs one frame, at this time since it started. A server's inputs go to `journal` before they are applied.
    pub fn frame(&mut self, now: Duration, journal: impl FnOnce(&Page)) -> Option<Exit> {
        let (was_ready, machine) = (self.standing() == Standing::Ready, &mut self.machine);
        let exit = match (&mut self.authority, &mut self.client) {
            (Authority::Remote(joining), Some(client)) => joining.frame(machine, now, client),
            (Authority::Remote(_), None) => unreachable!("a client has a player"),
            (Authority::Here(serving), client) => {
                let exit = serving.frame(machine, now, client.as_mut(), journal);
                machine.mark("view");
                client.iter_mut().for_each(|client| client.frame(now));
                exit
            }
        };
        if let Some(client) = &mut self.client {
            if let Some(map) = client.missing_map().filter(|map| machine.need(*map)) {
                client.add_map(machine.atlas().whole(map).clone());
            }
            self.notices.clear();
            self.notices.extend(client.notices());
            narrate(machine, client, &self.notices);
        }
        // Last, so that nothing that is sent waits for it.
        machine.mark("map build");
        machine.build(self.pace);
        machine.mark("");
        if !was_ready && self.standing() == Standing::Ready {
            self.machine.log(Level::Info, "ready");
        }
        exit.filter(|_| !self.awaits_console)
    }

    /// Takes a line typed at the console.
    pub fn console(&mut self, line: &str) {
        self.awaits_console &= self.standing() != Standing::Stopping;
        match (&mut self.authority, line.trim()) {
            (Authority::Here(serving), line) => serving.tell(Input::Console(line.into())),
            (Authority::Remote(_), "") => {}
            (Authority::Remote(_), line) if line.eq_ignore_ascii_case("stop") => {
                self.stop("asked at the console")
            }
            (Authority::Remote(_), _) => self.machine.log(Level::Info, "commands: stop"),
        }
    }

    /// Begins to save and leave. A later frame gives the exit.
    pub fn stop(&mut self, reason: &str) {
        match &mut self.authority {
            Authority::Here(serving) => serving.tell(Input::Stop(reason.into())),
            Authority::Remote(joining) => {
                self.machine.log(Level::Info, &format!("leaving: {reason}"));
                joining.leave();
            }
        }
    }

    /// Whether it can play or serve.
    pub fn standing(&self) -> Standing {
        match (&self.authority, &self.client) {
            (Authority::Remote(joining), client) => {
                client.as_ref().map_or(Standing::Calling, |it| joining.standing(it))
            }
            (Authority::Here(serving), _) if serving.server.is_stopping() => Standing::Stopping,
            (Authority::Here(serving), _) if !serving.server.is_ready() => Standing::Starting,
            (Authority::Here(serving), Some(client)) => {
                serving.local_parting.map_or(Standing::of(client), Standing::Out)
            }
            (Authority::Here(_), None) => Standing::Ready,
        }
    }

    /// The address that it listens on, if others can join.
    pub fn address(&self) -> Option<SocketAddr> {
        if let Authority::Here(serving) = &self.authority { serving.address } else { None }
    }

    /// The server, if it runs here.
    pub fn server(&self) -> Option<&Server> {
        if let Authority::Here(serving) = &self.authority { Some(&serving.server) } else { None }
    }

    /// The player's view, if there is a player.
    pub fn client(&self) -> Option<&Client> {
        self.client.as_ref()
    }

    /// The player's controls, if there is a player.
    pub fn client_mut(&mut self) -> Option<&mut Client> {
        self.client.as_mut()
    }

    /// How often the player has lost their server. The view starts from nothing each time.
    pub fn partings(&self) -> u32 {
        match &self.authority {
            Authority::Here(serving) => serving.local_parting.is_some().into(),
            Authority::Remote(joining) => joining.partings,
        }
    }

    /// Takes the counts of what has been sent and received since the last call.
    pub fn take_traffic(&mut self) -> Traffic {
        let traffic = match &mut self.authority {
            Authority::Here(serving) => serving.traffic(),
            Authority::Remote(joining) => Some(joining.traffic()),
        };
        traffic.map(std::mem::take).unwrap_or_default()
    }

    /// What the player noticed in the last frame.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// The machine that it runs on.
    pub fn machine(&self) -> &M {
        &self.machine
    }

    /// The same, for whoever drives it.
    pub fn machine_mut(&mut self) -> &mut M {
        &mut self.machine
    }
}

/// A node that is told to be a client has no use for `server.cfg`, and is not given one.
fn configure(machine: &mut impl Machine, options: &Options) -> Result<Config, StartError> {
    let mut config = Config::default();
    if options.role != Some(Role::Client) {
        if let Some(bytes) =
            machine.read(CONFIG_FILE).map_err(|cause| StartError::file(CONFIG_FILE, cause))?
        {
            let text = botnight_text::decode(&bytes)
                .map_err(|cause| StartError::file(CONFIG_FILE, cause))?;
            config = Config::parse(&text).map_err(|cause| StartError::file(CONFIG_FILE, cause))?;
        } else {
            let written = machine.write(CONFIG_FILE, Config::ANNOTATED.as_bytes());
            written.map_err(|cause| StartError::file(CONFIG_FILE, cause))?;
            machine.log(Level::Info, &format!("wrote a default {CONFIG_FILE}"));
        }
    }
    for (key, value) in &options.overrides {
        config.set(key, value)?;
    }
    config.password = options.password.clone().unwrap_or(config.password);
    Ok(config)
}

fn load_key(machine: &mut impl Machine) -> Result<Key, StartError> {
    let Some(bytes) = machine.read(KEY_FILE).map_err(|cause| StartError::file(KEY_FILE, cause))?
    else {
        let key = machine.entropy();
        return machine
            .write(KEY_FILE, &key)
            .map(|()| key)
            .map_err(|cause| StartError::file(KEY_FILE, cause));
    };
    bytes
        .try_into()
        .map_err(|_| StartError::file(KEY_FILE, "it is not a key; remove it to get a new one"))
}

/// The log stands in for a screen.
fn narrate(machine: &mut impl Machine, client: &Client, notices: &[Notice]) {
    let mine = |id| client.me().filter(|me| me.id == id).map(|me| me.status);
    for notice in notices {
        let line = match notice {
            Notice::Announced(text) => format!("the server says: {text}"),
            Notice::Changed(id, property) => match (property, mine(*id)) {
                (Property::Zone, Some(status)) => format!("you are in {}", status.zone.map),
                (Property::Level, Some(status)) => format!("you are level {}", status.level),
                (Property::Dead, Some(status)) if status.dead => "you are dead".into(),
                _ => continue,
            },
            _ => continue,
        };
        machine.log(Level::Info, &line);
    }
}
