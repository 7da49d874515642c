//! `botnight check`: reads scenarios as `run` would, and starts nothing.

use std::path::PathBuf;
use std::process::ExitCode;

use botnight_scenarios::{Scenario, Selection};

use crate::exit::Failure;
use crate::rows;

const EXAMPLES: &str = "\
Examples:
  botnight check              what `botnight run` would play
  botnight check duel.toml    one file
  botnight check tests/net    every .toml file in a folder";

/// Validate scenarios without running them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Bundled names, files or folders
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,

    /// Keep only scenarios with this tag; may be given again
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Check the whole bundled suite
    #[arg(long)]
    all: bool,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let selection = Selection::new(args.scenarios.clone(), args.tags.clone(), args.all);
    let scenarios = selection.load(&*crate::game(None)?).map_err(Failure::usage)?;
    rows::print(scenarios.iter().map(|it| [it.argument.clone(), summary(it)]).collect())
}

fn summary(scenario: &Scenario) -> String {
    let counts = [
        (scenario.peers.len(), "peer"),
        (scenario.steps.len(), "step"),
        (scenario.invariants.len(), "invariant"),
        (scenario.budgets.len(), "budget"),
    ];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let counts = counts.map(|(n, noun)| format!("{n} {noun}{}", if n == 1 { "" } else { "s" }));
    format!("ok: {}", counts.collect::<Vec<_>>().join(", "))
}
