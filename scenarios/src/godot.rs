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
    /// Frames a second.
    pub fps: u32,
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
        use ArgKind::{Any, Duration, Text, Texts};
        let text = |name| Arg::required(name, Text);
        let call = || [text("node"), text("method"), Arg::optional("args", Any)];
        vec![
            Action::new(
                "press",
                "holds an input action down",
                [text("action"), Arg::optional("for", Duration)],
            ),
            Action::new("click", "presses a button", [text("node")]),
            Action::new("call", "calls a node's method", call()),
            Action::new(
                "set",
                "sets a node's property",
                [text("node"), text("property"), Arg::required("value", Any)],
            ),
            Action::new("rpc", "sends a remote call", call()),
            Action::new(
                "monkey",
                "presses input actions at random",
                [Arg::optional("actions", Texts), Arg::required("for", Duration)],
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
