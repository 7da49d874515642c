//! `botnight check`: reads scenarios as `run` would, and starts nothing.

use std::process::ExitCode;

use botnight_scenarios::Scenario;

use crate::exit::Failure;
use crate::rows;
use crate::select::ScenarioArgs;

const EXAMPLES: &str = "\
Examples:
  botnight check              what `botnight run` would play
  botnight check duel.toml    one file
  botnight check tests/net    every .toml file in a folder";

/// Validate scenarios without running them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    scenarios: ScenarioArgs,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let scenarios = args.scenarios.load(&*crate::games::bundled(None)?)?;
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
