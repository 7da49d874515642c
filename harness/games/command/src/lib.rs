//! Any program as a game: `game.command`, with or without the probe.

use std::io;
use std::path::{self, Path};
use std::process::Command;
use std::sync::Arc;

use botnight_game::{Capabilities, Game, Launch, Readiness, Vocabulary};
use botnight_probe::{Action, Arg, Role};
use botnight_scenarios::adapter::{Adapter, Form, Key, Node, Problem, Problems, Settings, Table};
use regex::Regex;
use serde_json::{Value, json};

const KEYS: &[Key] = &[
    Key::optional("command", Form::List(&Form::Text), "A program and its arguments."),
    Key::optional("probe", Form::Flag, "Whether that program speaks the probe."),
    Key::optional("ready_log", Form::Text, "A pattern for the line that says it is ready."),
];

/// Reads a `game` that has `command`.
pub struct CommandAdapter;

impl Adapter for CommandAdapter {
    fn keys(&self) -> &'static [Key] {
        KEYS
    }

    fn read(
        &self,
        table: &Table,
        settings: Settings,
        problems: &mut Problems,
    ) -> Arc<dyn Game + Send> {
        let words = table.read("command", problems, words).unwrap_or_default();
        let has_probe = table.read("probe", problems, Node::flag) == Some(true);
        if let Some(node) = table.get("ready_log").filter(|_| has_probe) {
            let message = "a game with the probe says itself when it is ready";
            problems.add(Problem::new(node.key_span(), message).help("remove `ready_log`"));
        }
        let ready_log = table.read("ready_log", problems, Node::pattern);
        Arc::new(Program { words, has_probe, ready_log, settings })
    }
}

fn words(node: Node) -> Result<Vec<String>, Problem> {
    let words = node.each(word)?;
    if words.first().is_none_or(String::is_empty) {
        return Err(node.problem("`command` needs a program, and then its arguments"));
    }
    Ok(words)
}

/// Braces round anything but a lower-case word are left alone, as is a shell's `${name}`.
fn word(node: Node) -> Result<String, Problem> {
    let text = node.word()?;
    let braced = text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with('$'));
    let names = braced.filter_map(|(at, _)| Some(text[at + 1..].split_once('}')?.0));
    let is_word = |name: &&str| !name.is_empty() && name.bytes().all(|it| it.is_ascii_lowercase());
    match names.filter(is_word).find(|name| !Launch::PLACEHOLDERS.contains(name)) {
        Some(name) => Err(Problem::unknown(node.span(), "placeholder", name, Launch::PLACEHOLDERS)),
        None => Ok(text.into()),
    }
}

/// A program that is started once for each peer.
pub struct Program {
    /// The program and its arguments, with placeholders. Never empty.
    words: Vec<String>,
    /// If not, botnight knows it only by its output and its packets.
    has_probe: bool,
    ready_log: Option<Regex>,
    settings: Settings,
}

impl Program {
    /// A command that speaks the probe, and runs in the current folder.
    pub fn probed(words: Vec<String>) -> Self {
        Self { words, has_probe: true, ready_log: None, settings: Settings::default() }
    }
}

impl Vocabulary for Program {
    fn actions(&self) -> Vec<Action> {
        Vec::new()
    }

    fn has_more_actions(&self) -> bool {
        self.has_probe
    }

    fn options(&self, _role: Role) -> Vec<Arg> {
        Vec::new()
    }

    fn takes_any_option(&self) -> bool {
        self.has_probe
    }

    fn takes_also(&self) -> bool {
        self.has_probe
    }

    fn example_state(&self, _role: Role) -> Option<Value> {
        (!self.has_probe).then(|| json!({ "ready": true }))
    }
}

impl Game for Program {
    fn capabilities(&self) -> Capabilities<'_> {
        let mut all = self
            .settings
            .capabilities("it must call {address} or {port}, and not the server's own");
        if !self.has_probe {
            all.readiness = self.ready_log.as_ref().map_or(Readiness::AtOnce, Readiness::Line);
            all.hello_within = None;
        }
        all
    }

    fn command(&self, launch: &Launch, dir: &Path) -> io::Result<Command> {
        let folder = path::absolute(&self.settings.folder)?;
        let mut words = self.words.iter().map(|word| launch.fill(word, dir));
        let program = words.next().expect("a command is never empty");
        // A bare name is looked for on PATH.
        let mut command =
            Command::new(if program.contains('/') { folder.join(program) } else { program.into() });
        command.args(words).current_dir(folder).envs(launch.password_variable());
        Ok(command)
    }

    fn is_error(&self, line: &str) -> bool {
        self.settings.is_error(line)
    }
}
