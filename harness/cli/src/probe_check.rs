//! `botnight probe-check`: tests a game's implementation of the probe.

use std::process::ExitCode;

use botnight_command::Program;
use botnight_probe::Role;
use botnight_runner::{Requirement, check_probe};
use botnight_scenarios::Secrets;

use crate::exit::{self, Failure};
use crate::repro::say;

const EXAMPLES: &str = "\
The command is started twice, as a peer with no others. It may hold the placeholders of `game.command`.

Examples:
  botnight probe-check -- python3 game.py
  botnight probe-check --role dedicated -- ./server --port {port}
  botnight probe-check --schema > probe.schema.json";

/// Test that a program speaks the probe correctly
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
pub(crate) struct Args {
    /// The part that it is told to play
    #[arg(long, default_value = "host", ignore_case = true)]
    role: Part,
    /// Print the protocol's JSON Schema, and test nothing
    #[arg(long, exclusive = true)]
    schema: bool,
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, last = true)]
    command: Vec<String>,
}

/// The roles that need no server.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    Host,
    Dedicated,
    Solo,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    if args.schema {
        return crate::rows::print_whole(format!("{:#}\n", botnight_probe::schema()).as_bytes());
    }
    let role = match args.role {
        Part::Host => Role::Host,
        Part::Dedicated => Role::Dedicated,
        Part::Solo => Role::Solo,
    };
    let (program, mut is_sound) = (Program::probed(args.command.clone()), true);
    let secrets = Secrets::default().and_those_given_to(&Secrets::in_command(&args.command));
    let mut tell = |Requirement { what, outcome, .. }| {
        is_sound &= outcome.is_ok();
        let (mark, detail) = outcome.map_or_else(|why| ("FAIL", why), |seen| ("ok", seen));
        let detail = secrets.redacted(&detail);
        say(format!("{mark:5} {what:33} {detail}").trim_end());
    };
    let checked = check_probe(&program, role, &mut tell);
    checked.map_err(|why| Failure::unable(format!("it would not start: {why}")))?;
    let protocol = botnight_probe::PROTOCOL;
    say(&match is_sound {
        true => format!("\nPASS it speaks probe protocol {protocol}"),
        false => format!("\nFAIL it does not speak probe protocol {protocol} correctly"),
    });
    Ok(if is_sound { ExitCode::SUCCESS } else { exit::FAILED.into() })
}
