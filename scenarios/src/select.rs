//! Finding the scenarios that a command line means.

use std::path::PathBuf;

use crate::{Scenario, Vocabulary};

/// Why scenarios could not be loaded. `Display` gives the whole message, over several lines.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(String);

/// The scenarios that a command line asks for.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Bundled names, files or folders.
    pub scenarios: Vec<PathBuf>,
    /// If not empty, only scenarios with one of these tags.
    pub tags: Vec<String>,
    /// Whether to add the whole bundled suite.
    pub all: bool,
}

impl Selection {
    /// What the arguments, `--tag` and `--all` ask for.
    pub fn new(scenarios: Vec<PathBuf>, tags: Vec<String>, all: bool) -> Self {
        Self { scenarios, tags, all }
    }

    /// Reads and validates them all. The list is never empty.
    pub fn load(&self, _game: &dyn Vocabulary) -> Result<Vec<Scenario>, LoadError> {
        todo!()
    }
}

impl Scenario {
    /// Validates a scenario that is in memory. Trace files are relative to the current folder.
    pub fn parse(_name: &str, _text: &str, _game: &dyn Vocabulary) -> Result<Self, LoadError> {
        todo!()
    }
}
