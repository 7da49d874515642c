//! A Godot 4 project as a game: `game.godot` and the keys beside it.

use std::path::PathBuf;

use botnight_probe::{Action, Arg, ArgKind, Args, Role};
use serde_json::{Value, json};

/// What the add-on needs to know of a project.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GodotProject {
    /// The folder that holds `project.godot`.
    pub folder: PathBuf,
    /// For each role that has any, the actions that get it from launch to hosting or joining.
    pub start: Vec<(Role, Vec<(String, Args)>)>,
    /// Named state. Each is `"path:property"` or `{ "exists": path }`.
    pub state: Args,
    /// The same kind of thing, which says when a peer is ready.
    pub ready: Option<Value>,
    /// Frames a second, if not the game's own limit.
    pub fps: Option<u32>,
    /// Globs for the synchronizers that count for update gaps. With none, all do.
    pub updates: Vec<String>,
    /// The user's own actions.
    pub bot: Option<PathBuf>,
}

impl GodotProject {
    /// The keys of state that every peer has.
    pub(crate) const OWN_STATE: [&str; 4] = ["id", "peers", "ready", "nodes"];

    /// The actions that the add-on has by itself.
    pub fn actions() -> Vec<Action> {
        use ArgKind::{Any, Count, Duration, Number, Text, Texts};
        let text = |name| Arg::required(name, Text);
        let (held, args) = (|| Arg::optional("for", Duration), || Arg::optional("args", Any));
        let within = || Arg::optional("within", Duration);
        vec![
            Action::new(
                "press",
                "holds an action of the project's input map",
                [text("action"), held(), Arg::optional("strength", Number)],
            ),
            Action::new("key", "holds a key, such as W, Space or Escape", [text("key"), held()]),
            Action::new(
                "monkey",
                "presses input actions at random",
                [Arg::optional("actions", Texts), Arg::required("for", Duration)],
            ),
            Action::new("click", "presses a button, once it is shown and enabled", [text("node")]),
            Action::new(
                "set",
                "sets a node's property",
                [text("node"), text("property"), Arg::required("value", Any)],
            ),
            Action::new(
                "call",
                "calls a node's method, and waits if it awaits",
                [text("node"), text("method"), args()],
            ),
            Action::new(
                "rpc",
                "calls a node's RPC on every peer, or on the one whose id is `to`",
                [text("node"), text("method"), args(), Arg::optional("to", Count)],
            ),
            Action::new("wait_for", "waits until a node is there", [text("node"), within()]),
            Action::new(
                "find_players",
                "waits until every client has a player on this peer",
                [within()],
            ),
            Action::new(
                "move_player",
                "presses one input after another until this client's player has moved",
                [Arg::optional("actions", Texts), within()],
            ),
            Action::new(
                "watch_players",
                "waits until the other clients' players have moved on this peer",
                [within()],
            ),
        ]
    }

    /// The actions that start a peer in this role.
    pub fn start(&self, role: Role) -> &[(String, Args)] {
        self.start.iter().find(|(it, _)| *it == role).map_or(&[], |(_, actions)| actions)
    }

    pub(crate) fn example_state(&self) -> Value {
        let mut state = json!({ "id": 1, "peers": [1], "ready": true, "nodes": null });
        for (key, source) in &self.state {
            state[key] = if source.is_object() { true.into() } else { Value::Null };
        }
        state
    }
}
