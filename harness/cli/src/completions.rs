//! `botnight completions`: a script with which a shell completes commands, flags and names.

use std::process::ExitCode;

use botnight_link::PRESETS;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;

use crate::exit::Failure;
use crate::{Cli, rows};

const EXAMPLES: &str = "\
Make the folder first, if there is none.

Examples:
  botnight completions bash > ~/.local/share/bash-completion/completions/botnight
  botnight completions zsh > ~/.zfunc/_botnight
  botnight completions fish > ~/.config/fish/completions/botnight.fish";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell that will load it
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let mut command = Cli::command().mut_subcommands(|it: Command| it.mut_args(offer_names));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "botnight", &mut script);
    rows::print_whole(&script)
}

/// These flags take more than their names, or explain a slip better, so only the script lists them.
fn offer_names(arg: Arg) -> Arg {
    let names = match arg.get_id().as_str() {
        "link" => PossibleValuesParser::new(PRESETS.iter().map(|preset| preset.name)),
        "defect" | "defects" => {
            PossibleValuesParser::new(botnight_bundled::defects().map(|it| it.0))
        }
        _ => return arg,
    };
    arg.value_parser(names)
}
