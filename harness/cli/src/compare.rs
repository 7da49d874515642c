//! `botnight compare`: whether one set of runs is worse than another.

use std::path::PathBuf;
use std::process::ExitCode;

use botnight_reports::{Rules, Terminal, Threshold};

use crate::exit::{self, Failure};

const HELP: &str = "\
Examples:
  botnight compare main-out botnight-out
  botnight compare old.json new.json --threshold 10% --threshold frame_own_ms.max=50%,8ms

Exit codes:
  0  nothing regressed
  1  a figure regressed, runs fail that did not before, or a scenario went missing
  2  a side cannot be read, or the two cannot be compared
  3  inconclusive, as one run a side on the real clock always is";

/// Compare two sets of runs, and fail on a regression
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(crate) struct Args {
    /// The runs before the change: an out folder, a report.json or a recording
    base: PathBuf,

    /// The runs after it
    new: PathBuf,

    #[command(flatten)]
    rules: RuleFlags,

    /// Print compare.json instead of the summary
    #[arg(long)]
    json: bool,

    /// The folder for the comparison. Reports that are there stay
    #[arg(long, value_name = "DIR", default_value = "botnight-out")]
    out: PathBuf,
}

// How a comparison judges. A doc comment here would become the help of each command that has it.
#[derive(clap::Args)]
pub(crate) struct RuleFlags {
    /// The least change that counts, such as 10% or frame_own_ms.max=50%,8ms; may be given again
    #[arg(long = "threshold", value_name = "[METRIC[.STAT]=]AMOUNTS", allow_hyphen_values = true)]
    thresholds: Vec<Threshold>,

    /// The greatest chance of any false regression in one comparison [default: 0.02]
    #[arg(long, value_name = "P", value_parser = chance, allow_negative_numbers = true)]
    alpha: Option<f64>,

    /// Exit 3 if any figure at all is inconclusive
    #[arg(long)]
    strict: bool,
}

impl RuleFlags {
    pub(crate) fn rules(&self) -> Rules {
        let mut rules = Rules::default();
        rules.thresholds.clone_from(&self.thresholds);
        (rules.alpha, rules.strict) = (self.alpha.unwrap_or(rules.alpha), self.strict);
        rules
    }
}

fn chance(text: &str) -> Result<f64, &'static str> {
    let chance = text.parse().ok().filter(|chance| *chance > 0.0 && *chance <= 0.5);
    chance.ok_or("write a chance above 0 and up to 0.5, such as 0.01")
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let (rules, terminal) = (args.rules.rules(), Terminal::standard().with_json(args.json));
    let verdict = botnight_reports::compare(&args.base, &args.new, &rules, &args.out, &terminal)?;
    exit::judged(verdict).ok_or_else(|| Failure::usage("there is nothing to compare"))
}
