//! A user's own game, as a scenario's `game` describes it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use botnight_probe::{Action, Arg, Role};
use regex::Regex;
use serde_json::{Value, json};

use crate::{GodotProject, LoadError, Secrets, Vocabulary, read};

/// A game that botnight starts as processes of its own.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Program {
    /// How it is started.
    pub launcher: Launcher,
    /// Where it runs, and what its paths are relative to.
    pub folder: PathBuf,
    /// Whether it speaks the probe. If not, botnight knows it only by its output and its packets.
    pub has_probe: bool,
    /// With no probe, a peer is ready once a line of its output matches, or else at once.
    pub ready_log: Option<Regex>,
    /// A line of output that matches is an error.
    pub error_log: Option<Regex>,
    /// How long a peer gets to be ready, if not the usual time.
    pub ready_within: Option<Duration>,
    /// The file that describes it.
    pub file: PathBuf,
    /// Its keys as written, for a scenario that is made from this one.
    pub table: toml::Table,
    /// Those of its own file or command line. A table within a scenario leaves them to that.
    pub secrets: Secrets,
}

/// The ways to start a [`Program`]. It is exhaustive, so that the runner cannot leave one out.
#[derive(Debug, Clone)]
pub enum Launcher {
    /// A program and its arguments, with [placeholders](Program::PLACEHOLDERS). Never empty.
    Command(Vec<String>),
    /// Godot 4, with the add-on.
    Godot(Box<GodotProject>),
}

impl Program {
    /// What may stand in braces in the command.
    pub const PLACEHOLDERS: [&str; 5] = ["role", "name", "dir", "port", "address"];

    /// Reads the game from a scenario, or from a file that holds only its table.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        read::game_file(path)
    }

    /// A command that speaks the probe, and runs in the current folder.
    pub fn probed(command: Vec<String>) -> Self {
        Self {
            secrets: Secrets::in_command(&command),
            launcher: Launcher::Command(command),
            folder: ".".into(),
            has_probe: true,
            ready_log: None,
            error_log: None,
            ready_within: None,
            file: PathBuf::new(),
            table: toml::Table::new(),
        }
    }

    /// All that a run of it alone must hide, with what it inherits.
    pub fn secrets_of_a_run(&self) -> Secrets {
        Secrets::default().and_those_given_to(&self.secrets)
    }

    /// Its project, if it is a Godot game.
    pub fn godot(&self) -> Option<&GodotProject> {
        match &self.launcher {
            Launcher::Godot(project) => Some(project),
            Launcher::Command(_) => None,
        }
    }
}

impl Vocabulary for Program {
    fn actions(&self) -> Vec<Action> {
        self.godot().map(|_| GodotProject::actions()).unwrap_or_default()
    }

    fn has_more_actions(&self) -> bool {
        self.godot().map_or(self.has_probe, |project| project.bot.is_some())
    }

    fn options(&self, _role: Role) -> Vec<Arg> {
        Vec::new()
    }

    fn takes_any_option(&self) -> bool {
        self.has_probe
    }

    fn example_state(&self, _role: Role) -> Option<Value> {
        let unprobed = || (!self.has_probe).then(|| json!({ "ready": true }));
        self.godot().map(GodotProject::example_state).or_else(unprobed)
    }

    fn program(&self) -> Option<&Program> {
        Some(self)
    }
}
