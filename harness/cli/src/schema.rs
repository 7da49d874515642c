//! `botnight schema`: the scenario format, for editors.

use std::process::ExitCode;

use crate::exit::Failure;
use crate::rows;

const EXAMPLES: &str = "\
An editor with a TOML language server finds it through a scenario's first line:
  #:schema ./scenario.schema.json

Examples:
  botnight schema > botnight/scenario.schema.json";

/// Print a JSON Schema for scenarios, so that an editor can complete and check them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {}

pub(crate) fn execute(_: &Args) -> Result<ExitCode, Failure> {
    let schema = botnight_scenarios::schema(&*crate::games::bundled(None)?, crate::games::ADAPTERS);
    rows::print_whole(format!("{schema:#}\n").as_bytes())
}
