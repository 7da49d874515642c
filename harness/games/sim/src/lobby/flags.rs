//! The flags of `botnight sim` that concern lobbies, and the scenario's options that become them.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use botnight_probe::{Arg, ArgKind, Args, Role};
use botnight_runner::Launch;
use serde_json::Value;
use sim_lobby::{MAX_FRIENDS, PORT};
use sim_shell::Options;

use crate::flags::{address, character, plain};

/// The keys of a peer's `options` that are read here.
pub(crate) const OPTIONS: &[&str] = &["lobby", "lobby_service", "friends", "join_friend"];

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Lobbies")]
pub(crate) struct LobbyFlags {
    /// Use the lobby service: a host opens a friends-only lobby, and a client with no --connect
    /// waits to join one [default address: 127.0.0.1:7770]
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "127.0.0.1")]
    #[arg(value_parser = |text: &str| address(text, PORT), conflicts_with = "server")]
    lobby: Option<SocketAddr>,
    /// Run the lobby service at --lobby's address: alone, or beside a role that a flag names
    #[arg(long, conflicts_with = "server")]
    lobby_service: bool,
    /// Characters that count as friends, if they list this one too
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = character)]
    #[arg(requires = "lobby")]
    friends: Vec<String>,
    /// Join this friend as soon as they are in a lobby that is open to this player
    #[arg(long, value_name = "NAME", value_parser = character)]
    #[arg(requires = "lobby", conflicts_with_all = ["connect", "host", "solo"])]
    join_friend: Option<String>,
    /// Reach a friend's server through this address, such as that of `botnight proxy`
    #[arg(long, value_name = "ADDR", requires = "lobby", conflicts_with = "connect")]
    #[arg(value_parser = |text: &str| address(text, Options::SERVER.port()))]
    via: Option<SocketAddr>,
}

impl LobbyFlags {
    /// Where to run the service, if that is asked for.
    pub(crate) fn service(&self) -> Option<SocketAddr> {
        self.lobby_service.then(|| self.lobby.unwrap_or((Ipv4Addr::LOCALHOST, PORT).into()))
    }

    pub(crate) fn apply(&self, options: &mut Options) -> Result<(), String> {
        options.friends = self.friends.iter().chain(&self.join_friend).cloned().collect();
        options.friends.sort();
        options.friends.dedup();
        check_count(options.friends.len())?;
        (options.lobby, options.via) = (self.lobby, self.via);
        options.join_friend.clone_from(&self.join_friend);
        Ok(())
    }
}

fn check_count(friends: usize) -> Result<(), String> {
    let rule = || format!("a player has at most {MAX_FRIENDS} friends");
    (friends <= MAX_FRIENDS).then_some(()).ok_or_else(rule)
}

/// A dedicated server has none, and a solo player can only run the service for others.
pub(crate) fn options(role: Role) -> Vec<Arg> {
    let is_sociable = matches!(role, Role::Host | Role::Client);
    let options = [
        ("lobby_service", ArgKind::Bool, role.plays()),
        ("lobby", ArgKind::Bool, is_sociable),
        ("friends", ArgKind::Texts, is_sociable),
        ("join_friend", ArgKind::Player, role == Role::Client),
    ];
    options.into_iter().filter(|it| it.2).map(|(key, kind, _)| Arg::optional(key, kind)).collect()
}

/// An error is a key, and what is wrong with it.
pub(crate) fn check_options(options: &Args) -> Result<(), (String, String)> {
    for key in ["friends", "join_friend"].into_iter().filter(|key| options.contains_key(*key)) {
        if !is_on(options, "lobby") {
            return Err((key.into(), "it needs `lobby = true`".into()));
        }
    }
    let friends = options.get("friends").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let checked = friends.iter().try_for_each(|name| character(&plain(name)).map(drop));
    checked.and(check_count(friends.len())).map_err(|why| ("friends".into(), why))
}

fn is_on(options: &Args, key: &str) -> bool {
    options.get(key).and_then(Value::as_bool).unwrap_or(false)
}

/// The flags of a scenario's peer, the one that leads a client to its link included.
pub(crate) fn arguments(launch: &Launch, service: Option<SocketAddr>) -> Vec<String> {
    let options = &launch.options;
    let mut arguments = Vec::from_iter(service.map(|service| format!("--lobby={service}")));
    // Whatever address a lobby gives, the game's traffic must cross the client's link.
    let way = if is_on(options, "lobby") { "via" } else { "connect" };
    arguments.extend(launch.server.map(|link| format!("--{way}={link}")));
    arguments.extend(is_on(options, "lobby_service").then(|| "--lobby-service".into()));
    let friends = options.get("friends").map(plain).filter(|names| !names.is_empty());
    arguments.extend(friends.map(|names| format!("--friends={names}")));
    arguments
        .extend(options.get("join_friend").map(|name| format!("--join-friend={}", plain(name))));
    arguments
}

/// Where each run's lobby service is on the real clock, by the run's folder. Its clones share them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Addresses(Arc<Mutex<BTreeMap<PathBuf, SocketAddr>>>);

impl Addresses {
    /// For a peer on the virtual clock, where any address leads to the one service.
    pub(crate) fn modelled(launch: &Launch) -> Option<SocketAddr> {
        is_needed(launch).then(|| (Ipv4Addr::LOCALHOST, PORT).into())
    }

    /// For the peer whose folder is `dir`. Players may call before the service runs, so a port that
    /// is free is chosen for it now.
    pub(crate) fn real(&self, launch: &Launch, dir: &Path) -> io::Result<Option<SocketAddr>> {
        if !is_needed(launch) {
            return Ok(None);
        }
        let mut by_run = self.0.lock().expect("nothing panics while it holds the lock");
        let free = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        Ok(Some(*by_run.entry(dir.parent().unwrap_or(dir).into()).or_insert(free)))
    }
}

fn is_needed(launch: &Launch) -> bool {
    is_on(&launch.options, "lobby") || is_on(&launch.options, "lobby_service")
}
