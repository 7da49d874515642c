//! A small game's vocabulary, and short ways to read scenarios against it.

use std::path::Path;

use botnight_probe::{Action, Arg, ArgKind, Args, Role};
use botnight_scenarios::{LoadError, Scenario, Selection, Vocabulary};
use serde_json::{Value, json};

pub(crate) const PEERS: &str = r#"
peers.host = { role = "host" }
peers.ana = { role = "client" }
peers.bot = { role = "client", count = 3 }
"#;

/// The game, with or without an example of its state.
pub(crate) enum Toy {
    Described,
    Undescribed,
}

impl Vocabulary for Toy {
    fn actions(&self) -> Vec<Action> {
        let raw = [Arg::required("name", ArgKind::Text), Arg::optional("args", ArgKind::Any)];
        vec![
            Action::new("goto", "", [Arg::required("to", ArgKind::Place).one_of(["camp", "town"])]),
            Action::new("fight", "", [Arg::optional("kills", ArgKind::Count)]),
            Action::new("loot", "", []),
            Action::new("invite", "", [Arg::required("player", ArgKind::Player)]),
            Action::new("play", "", [Arg::required("for", ArgKind::Duration)]),
            Action::new("request", "", raw),
        ]
    }

    fn options(&self, role: Role) -> Vec<Arg> {
        let player = [
            Arg::optional("character", ArgKind::Text),
            Arg::optional("gold", ArgKind::Count),
            Arg::optional("items", ArgKind::Texts).one_of(["sword", "potion"]),
        ];
        let server = role.serves().then(|| Arg::optional("max_players", ArgKind::Count));
        player.into_iter().filter(|_| role.plays()).chain(server).collect()
    }

    fn check_options(&self, _role: Role, options: &Args) -> Result<(), (String, String)> {
        match options.get("max_players") {
            Some(most) if most == 0 => Err(("max_players".into(), "nobody could join".into())),
            _ => Ok(()),
        }
    }

    fn example_state(&self, role: Role) -> Option<Value> {
        let pos = json!({ "x": 0.0, "y": 0.0, "z": 0.0 });
        let mut state = json!({
            "ready": true, "map": "vale", "gold": 0, "pos": pos, "items": { "sword": 0 },
            "party": ["*"], "target": null, "sees": { "*": { "pos": pos } },
        });
        if role.serves() {
            state["players"] = json!({ "*": { "pos": pos, "gold": 0 } });
        }
        matches!(self, Self::Described).then_some(state)
    }

    fn checks(&self) -> &[&'static str] {
        &["ledger"]
    }

    fn player_name(&self, peer: &str, options: &Args) -> String {
        options.get("character").and_then(Value::as_str).unwrap_or(peer).into()
    }
}

pub(crate) fn parse(text: &str) -> Result<Scenario, LoadError> {
    Scenario::parse("test", text, &Toy::Described)
}

pub(crate) fn load(path: &Path) -> Result<Scenario, LoadError> {
    let mut selection = Selection::new(vec![path.into()], vec![], false);
    selection.adapters = &[&botnight_command::CommandAdapter];
    Ok(selection.load(&Toy::Described)?.remove(0))
}

/// Asserts that there was an error, and that it says `words`.
#[track_caller]
pub(crate) fn assert_says<T>(result: Result<T, impl ToString>, words: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error said `{words}`")).to_string();
    assert!(message.contains(words), "`{words}` is not in:\n{message}");
}
