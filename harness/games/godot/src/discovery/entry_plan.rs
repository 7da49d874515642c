//! The way into a game as far as it is known, and the text of a scenario that takes it.

use toml::{Table, Value};

use super::inputs::{self, Input};
use super::menus::Route;

pub(super) const HOST: &str = "host";
const CLIENTS: [&str; 3] = ["ana", "ben", "cleo"];
pub(super) const MOST_CLIENTS: usize = CLIENTS.len();

/// Who presses a button of a lobby.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Who {
    Host,
    Clients,
    Everyone,
}

/// What gets a host and its clients from launch into a match, and a client out again.
#[derive(Debug, Clone, Default)]
pub(super) struct EntryPlan {
    /// None if it was not found.
    pub(super) host: Option<Route>,
    pub(super) join: Option<Route>,
    pub(super) clients: usize,
    pub(super) lobby: Vec<(Who, Input)>,
    /// Whether each client then has a player on the host.
    pub(super) has_players: bool,
    /// The root of the scene that the host changes to from the lobby, if it does.
    pub(super) match_scene: Option<String>,
    pub(super) leave: Route,
    /// Empty if that is `join` again.
    pub(super) rejoin: Route,
}

impl EntryPlan {
    pub(super) fn client_names(&self) -> &'static [&'static str] {
        &CLIENTS[..self.clients]
    }

    /// Peers, as a step names them.
    pub(super) fn names(&self, who: Who) -> Value {
        let host = [HOST].into_iter().filter(|_| who != Who::Clients);
        let clients = self.client_names().iter().copied().filter(|_| who != Who::Host);
        match Vec::from_iter(host.chain(clients)) {
            one if one.len() == 1 => one[0].into(),
            many => many.into(),
        }
    }

    /// The keys of `game`, but for the project's folder.
    pub(super) fn game(&self) -> String {
        let start = |role: &str, route: &Option<Route>| match route {
            None => {
                format!("# game.start.{role} = [{{ do = \"click\", node = \"Menu/Button\" }}]\n")
            }
            Some(route) => list(&format!("game.start.{role}"), &inputs::actions(route)),
        };
        let [leave, rejoin] = [("game.leave", &self.leave), ("game.rejoin", &self.rejoin)]
            .map(|(key, route)| list(key, &inputs::actions(route)));
        [start("host", &self.host), start("client", &self.join), leave, rejoin].concat()
    }

    /// `more` are keys for each of them.
    pub(super) fn peers(&self, more: &Table) -> String {
        let clients = self.client_names().iter().map(|name| (*name, "client", &self.join));
        let lines =
            [(HOST, "host", &self.host)].into_iter().chain(clients).map(|(name, role, it)| {
                let mut keys = more.clone();
                keys.extend((role == "client").then(|| ("link".into(), "cable".into())));
                peer(name, role, it.as_deref().unwrap_or_default(), keys)
            });
        lines.collect()
    }

    /// The steps in the lobby, a line each.
    pub(super) fn lobby_steps(&self) -> String {
        let steps = self.lobby.iter().map(|(who, it)| self.steps(*who, it));
        steps.map(|steps| format!("  {{ wait = \"1s\" }},\n{steps}")).collect()
    }

    /// Those, and the wait for the match to begin.
    pub(super) fn opening(&self) -> String {
        let wait = match &self.match_scene {
            _ if self.has_players => r#"peer = "host", do = "find_players""#.into(),
            Some(node) => {
                format!(r#"peer = "host", do = "wait_for", node = {}"#, Value::from(&**node))
            }
            None => r#"wait = "3s""#.into(),
        };
        format!("{}  {{ {wait} }},\n", self.lobby_steps())
    }

    pub(super) fn steps(&self, who: Who, what: &Input) -> String {
        let step = |action: &Table| {
            Table::from_iter([("peer".into(), self.names(who))].into_iter().chain(action.clone()))
        };
        what.actions.iter().map(|it| line(&step(it))).collect()
    }
}

pub(super) fn peer(name: &str, role: &str, route: &[Input], more: Table) -> String {
    let mut keys = Table::from_iter([("role".into(), role.into())]);
    keys.extend(more);
    let flag = route.iter().find_map(|it| it.flag.clone());
    keys.extend(flag.map(|flag| ("args".into(), vec![flag].into())));
    format!("peers.{name} = {}\n", Value::from(keys))
}

/// A list of actions under a key, or nothing if it is empty.
pub(super) fn list(key: &str, actions: &[Table]) -> String {
    match String::from_iter(actions.iter().map(line)) {
        none if none.is_empty() => none,
        lines => format!("{key} = [\n{lines}]\n"),
    }
}

fn line(keys: &Table) -> String {
    format!("  {},\n", Value::from(keys.clone()))
}
