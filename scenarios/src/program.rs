//! A game that is just a program: `game.command`.

use std::path::{Path, PathBuf};

use botnight_probe::{Action, Arg, Role};
use regex::Regex;
use serde_json::{Value, json};

use crate::{LoadError, Vocabulary, read};

/// Any program that speaks UDP. botnight knows it only by its output and its packets.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Program {
    /// The program and its arguments, with [placeholders](Program::PLACEHOLDERS). Never empty.
    pub command: Vec<String>,
    /// Where it runs: the folder of the file that describes it.
    pub folder: PathBuf,
    /// A peer is ready once a line of its output matches. With none, it is ready at once.
    pub ready_log: Option<Regex>,
    /// A line of output that matches is an error.
    pub error_log: Option<Regex>,
}

impl Program {
    /// What may stand in braces in the command.
    pub const PLACEHOLDERS: [&str; 5] = ["role", "name", "dir", "port", "address"];

    /// Reads a file that holds a game's table.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        read::game_file(path)
    }
}

impl Vocabulary for Program {
    fn actions(&self) -> Vec<Action> {
        Vec::new()
    }

    fn options(&self, _role: Role) -> Vec<Arg> {
        Vec::new()
    }

    fn example_state(&self, _role: Role) -> Option<Value> {
        Some(json!({ "ready": true }))
    }
}
