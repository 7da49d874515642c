//! `botnight view`: a recording as a page.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use botnight_recording::Recording;
use botnight_reports::Film;

use crate::exit::Failure;
use crate::inspect::{time, within};

const EXAMPLES: &str = "\
Examples:
  botnight view botnight-out/portal-lag-1/session.mcap
  botnight view session.mcap --out page
  botnight view session.mcap --at 1s";

/// Turn a recording into one page that plays it, and print the page's path
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A session.mcap
    file: PathBuf,
    /// Open at this time since the run began, and keep every detail of the 30 s round it
    #[arg(long, value_name = "TIME", value_parser = time, allow_hyphen_values = true)]
    at: Option<Duration>,
    /// The folder to write view.html in
    #[arg(long, value_name = "DIR", default_value = "botnight-out")]
    out: PathBuf,
}

pub(crate) fn execute(Args { file, at, out }: &Args) -> Result<ExitCode, Failure> {
    let recording = Recording::open(file).map_err(Failure::usage)?;
    let film = match *at {
        Some(at) => Film::around(&recording, within(&recording, at)?),
        None => Film::of(&recording),
    };
    let page = film.map_err(Failure::usage)?.save(out)?;
    // The page is there whether or not anyone is listening.
    if recording.is_cut() {
        let end_s = recording.end_us() as f64 / 1e6;
        _ = writeln!(io::stderr(), "note: {} was cut, and ends at {end_s:.1} s", file.display());
    }
    _ = writeln!(io::stdout(), "{}", page.display());
    Ok(ExitCode::SUCCESS)
}
