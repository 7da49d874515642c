//! A scenario as plain TOML values, which means the same wherever it is saved.

use std::path::{self, Path, PathBuf};

use botnight_scenarios::{LoadError, Peer, Scenario, Secrets, Vocabulary};
use serde::Deserialize;
use toml::de::{DeTable, Deserializer};
use toml::{Table, Value};

use crate::{ShrinkError, game, layout};

/// The keys under which a step holds other steps.
pub(crate) const NESTS: [&str; 2] = ["together", "steps"];

const SECRETS_FROM: &str = "secrets_from";

/// A scenario that can be edited. Its text has stand-ins for the original's secrets.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    /// Apart, as it may be too large for a TOML value.
    pub(crate) seed: u64,
    pub(crate) top: Table,
    /// They are put back whenever it is played, as a game may know one from elsewhere.
    secrets: Secrets,
    /// Where a saved copy finds them.
    secrets_file: Option<PathBuf>,
}

impl Draft {
    /// The scenario as played with `seed`, and with `link` for the clients that name none.
    pub fn new(scenario: &Scenario, seed: u64, link: Option<&str>) -> Result<Self, ShrinkError> {
        let unreadable = |error: toml::de::Error| ShrinkError::Unusable(error.message().into());
        let mut parsed = DeTable::parse(scenario.source.expose()).map_err(unreadable)?;
        parsed.get_mut().remove("seed");
        let mut top = Table::deserialize(Deserializer::from(parsed)).map_err(unreadable)?;
        top.retain(|key, _| !matches!(key, "description" | "tags" | SECRETS_FROM));
        top.extend(scenario.game.iter().map(|it| ("game".into(), it.table.clone().into())));
        let secrets = scenario.secrets.clone();
        let hidden = secrets.with_stand_ins(&layout::file(0, &top), &|_| true);
        top = hidden.parse().map_err(unreadable)?;
        top.remove("seed");
        if let Some((program, table)) = scenario.game.as_ref().zip(top.get_mut("game")) {
            game::anchor(program, table)?;
        }

        let folder = Path::new(&scenario.argument).parent().unwrap_or(Path::new(""));
        for peer in peers_mut(&mut top) {
            let is_client = text(peer, "role").is_some_and(|it| it.eq_ignore_ascii_case("client"));
            match (peer.get_mut("link"), link) {
                (Some(own), _) => anchor_traces(own, folder),
                (None, Some(link)) if is_client => {
                    anchor_traces(peer.entry("link").or_insert(link.into()), Path::new(""));
                }
                (None, _) => {}
            }
        }
        each_step(&mut top, &mut |step| {
            step.get_mut("set").into_iter().for_each(|spec| anchor_traces(spec, folder));
        });
        let secrets_file = scenario.secrets_file.as_ref().and_then(|it| it.canonicalize().ok());
        Ok(Self { seed, top, secrets, secrets_file })
    }

    /// Keeps the peers and the steps, and drops what the scenario asserts of the run as a whole.
    #[must_use]
    pub fn opening(mut self) -> Self {
        self.top.retain(|key, _| !matches!(key, "budgets" | "invariants" | "expect_fail"));
        self
    }

    /// The same with `peer` as a cheat, and so its whole group. Invariants stay, budgets go, and
    /// views may now disagree: a `converge` step only lets news arrive.
    #[must_use]
    pub fn with_a_cheat(mut self, peer: &Peer) -> Self {
        self.top.retain(|key, _| !matches!(key, "budgets" | "expect_fail"));
        each_step(&mut self.top, &mut |step| {
            if step.contains_key("measure") {
                step.remove("budgets");
            } else if step.contains_key("converge") && !step.contains_key("do") {
                *step = Table::from_iter([("wait".into(), "1s".into())]);
            }
        });
        let checks = self.top.entry("checks").or_insert(Table::new().into()).as_table_mut();
        checks.into_iter().for_each(|checks| _ = checks.insert("converges".into(), false.into()));
        let name = peer.group.as_ref().unwrap_or(&peer.name);
        let peer = self.top.get_mut("peers").and_then(|peers| peers.get_mut(name)?.as_table_mut());
        peer.into_iter().for_each(|peer| _ = peer.insert("cheats".into(), true.into()));
        self
    }

    /// Adds steps at the end, and removes the time limit that was set for fewer.
    #[must_use]
    pub fn followed_by(mut self, more: impl IntoIterator<Item = Table>) -> Self {
        if let Some(Value::Array(steps)) = self.top.get_mut("steps") {
            steps.extend(more.into_iter().map(Value::Table));
        }
        self.top.insert("timeout".into(), "1d".into());
        self
    }

    /// How many steps it has that hold no others.
    pub fn step_count(&self) -> usize {
        fn count(step: &Table) -> usize {
            let inner = NESTS.iter().find_map(|key| step.get(*key)?.as_array());
            inner.map_or(1, |steps| steps.iter().filter_map(Value::as_table).map(count).sum())
        }
        count(&self.top)
    }

    /// As a file, with one step to a line.
    pub fn text(&self) -> String {
        layout::file(self.seed, &self.top)
    }

    /// Validates it, as reading its file would.
    pub fn scenario(&self, game: &dyn Vocabulary) -> Result<Scenario, LoadError> {
        Scenario::parse_with_secrets("repro", &self.text(), &self.secrets, game)
    }

    /// The same for a file in the folder `home`, from which it finds its game and its secrets.
    pub(crate) fn saved_in(mut self, home: &Path) -> Self {
        game::settle(&mut self.top, home);
        let is_needed = self.secrets.have_stand_ins_in(&self.text());
        if let Some(file) = self.secrets_file.as_ref().filter(|_| is_needed) {
            self.top.insert(SECRETS_FROM.into(), game::seen_from(home, file).into());
        }
        self
    }

    /// The same with other keys.
    pub(crate) fn with(&self, top: Table) -> Self {
        let (secrets, secrets_file) = (self.secrets.clone(), self.secrets_file.clone());
        Self { seed: self.seed, top, secrets, secrets_file }
    }

    /// The same story with nothing wrong on any link.
    pub(crate) fn over_perfect_links(mut self) -> Self {
        peers_mut(&mut self.top).for_each(|peer| drop(peer.remove("link")));
        each_step(&mut self.top, &mut |step| {
            step.get_mut("set").into_iter().for_each(|spec| *spec = "none".into());
        });
        self
    }
}

pub(crate) fn text<'a>(table: &'a Table, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

fn peers_mut(top: &mut Table) -> impl Iterator<Item = &mut Table> {
    let peers = top.get_mut("peers").and_then(Value::as_table_mut).into_iter().flatten();
    peers.filter_map(|(_, peer)| peer.as_table_mut())
}

/// Visits every step below `parent`, each before those within it.
fn each_step(parent: &mut Table, visit: &mut dyn FnMut(&mut Table)) {
    for key in NESTS {
        let steps = parent.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
        for step in steps.filter_map(Value::as_table_mut) {
            visit(step);
            each_step(step, visit);
        }
    }
}

/// Makes the paths of a link's traces absolute, as the repro will lie in another folder.
fn anchor_traces(spec: &mut Value, folder: &Path) {
    let anchored = |key: &str, file: &str| {
        let is_path = key.trim().ends_with("trace") && !file.trim().eq_ignore_ascii_case("none");
        let whole = path::absolute(folder.join(file.trim())).ok().filter(|_| is_path);
        whole.map_or_else(|| file.to_owned(), |whole| whole.display().to_string())
    };
    match spec {
        Value::String(settings) => {
            let setting = |it: &str| match it.split_once('=') {
                Some((key, value)) => format!("{key}={}", anchored(key, value)),
                None => it.into(),
            };
            *settings = settings.split(',').map(setting).collect::<Vec<_>>().join(",");
        }
        Value::Table(settings) => {
            for (key, value) in settings {
                match value {
                    Value::String(file) => *file = anchored(key, file),
                    direction => anchor_traces(direction, folder),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traces_are_found_from_any_folder() {
        let mut links: Table = r#"
            short = "4g,up.trace=a.txt,down.trace=none"
            long = { delay = "4ms", up = { trace = "../b.txt" }, trace = "/c.txt" }"#
            .parse()
            .unwrap();
        links.iter_mut().for_each(|(_, spec)| anchor_traces(spec, Path::new("/own")));
        assert_eq!(text(&links, "short"), Some("4g,up.trace=/own/a.txt,down.trace=none"));
        let long = r#"{ delay = "4ms", up = { trace = "/own/../b.txt" }, trace = "/c.txt" }"#;
        assert_eq!(layout::inline(&links["long"]), long);
    }
}
