//! `botnight list`: what can be named in a scenario or a flag, one a line, name first.

mod offers;

use std::path::PathBuf;
use std::process::ExitCode;

use botnight_link::{PRESETS, Preset};
use botnight_probe::{Action, Arg};
use botnight_scenarios::{Scenario, Selection};

use crate::exit::Failure;
use crate::rows;

const EXAMPLES: &str = "\
Examples:
  botnight list scenarios            the bundled suite
  botnight list actions              what the sim's bots can do
  botnight list actions duel.toml    what that scenario's game offers";

/// List the bundled scenarios, link presets, defects or actions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// What to list
    #[arg(ignore_case = true)]
    what: Subject,
    /// For `actions`: play this scenario, and list what its game offers afterwards
    scenario: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// The bundled scenarios, with their tags
    Scenarios,
    /// The presets for `link` and --link, with their settings
    Links,
    /// The bugs that --defect plants
    Defects,
    /// What a step can `do`, with its arguments; optional ones are in brackets
    Actions,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    if let Some(scenario) = &args.scenario {
        let Subject::Actions = args.what else {
            return Err(Failure::usage("only `list actions` takes a scenario"));
        };
        return offers::list(scenario);
    }
    match args.what {
        Subject::Scenarios => {
            let suite = Selection::bundled().load(&*crate::games::bundled(None)?);
            rows::print(suite.map_err(Failure::usage)?.into_iter().map(scenario).collect())
        }
        Subject::Links => rows::print(PRESETS.iter().map(link).collect()),
        Subject::Defects => {
            let defects = botnight_bundled::defects();
            rows::print(defects.map(|(name, mistake)| [name.into(), mistake.into()]).collect())
        }
        Subject::Actions => {
            rows::print(crate::games::bundled(None)?.actions().into_iter().map(action).collect())
        }
    }
}

fn scenario(scenario: Scenario) -> [String; 3] {
    [scenario.name, scenario.tags.join(","), scenario.description]
}

fn link(preset: &Preset) -> [String; 2] {
    [preset.name.into(), format!("{} ({})", preset.description, preset.settings)]
}

fn action(action: Action) -> [String; 3] {
    let spell = |arg: Arg| if arg.required { arg.name } else { format!("[{}]", arg.name) };
    let args: Vec<String> = action.args.into_iter().map(spell).collect();
    [action.name, args.join(" "), action.about]
}
