//! The arguments by which `run` and `check` choose scenarios.

use std::path::PathBuf;

use botnight_runner::Game;
use botnight_scenarios::{Scenario, Selection};

use crate::exit::Failure;

// A doc comment here would become the help of each command that has it.
#[derive(clap::Args)]
pub(crate) struct ScenarioArgs {
    /// Bundled names, files or folders
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,

    /// Keep only scenarios with this tag; may be given again
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Every scenario of the folder botnight/ if there is one, else the bundled suite
    #[arg(long)]
    all: bool,

    /// The bundled suite, which plays the sim, wherever you are
    #[arg(long)]
    bundled: bool,
}

impl ScenarioArgs {
    pub(crate) fn load(&self, game: &dyn Game) -> Result<Vec<Scenario>, Failure> {
        let mut selection = Selection::new(self.scenarios.clone(), self.tags.clone(), self.all);
        (selection.bundled, selection.adapters) = (self.bundled, crate::games::ADAPTERS);
        selection.load(game).map_err(Failure::usage)
    }
}
