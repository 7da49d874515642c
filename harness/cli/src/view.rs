//! `botnight view`: a recording as a page.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use botnight_recording::Recording;
use botnight_reports::Film;

use crate::exit::Failure;

const EXAMPLES: &str = "\
Examples:
  botnight view botnight-out/portal-lag-1/session.mcap
  botnight view session.mcap --out page";

/// Turn a recording into one page that plays it, and print the page's path
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A session.mcap
    file: PathBuf,
    /// The folder to write view.html in
    #[arg(long, value_name = "DIR", default_value = "botnight-out")]
    out: PathBuf,
}

pub(crate) fn execute(Args { file, out }: &Args) -> Result<ExitCode, Failure> {
    let recording = Recording::open(file).map_err(Failure::usage)?;
    let page = Film::of(&recording).map_err(Failure::usage)?.save(out)?;
    // The page is there whether or not anyone is listening.
    if recording.is_cut() {
        let end_s = recording.end_us() as f64 / 1e6;
        _ = writeln!(io::stderr(), "note: {} was cut, and ends at {end_s:.1} s", file.display());
    }
    _ = writeln!(io::stdout(), "{}", page.display());
    Ok(ExitCode::SUCCESS)
}
