//! `botnight fuzz`: generated requests, faults and bytes against the bundled game.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use botnight_bundled::{Catch, Evidence, FuzzError, Fuzzer, Sim};
use botnight_events::Clock;
use botnight_shrink::Draft;

use crate::exit::{self, Failure};
use crate::repro::{Status, Workshop, argument, counted, say};
use crate::run::quoted;
use crate::shrink::load_one;

const EXAMPLES: &str = "\
A failure is shrunk, and written as DIR/repro.toml. The same seed and cases give the same result.

Examples:
  botnight fuzz                           30 seconds, from a new seed
  botnight fuzz --defect negative-gold    see a bug found and shrunk
  botnight fuzz dungeon-party --time 10m  from the world that a scenario leaves";

/// How long it runs if it is given no limit.
const USUAL_TIME: Duration = Duration::from_secs(30);

/// How long a failing scenario is shrunk for, at most.
const SHRINK_TIME: Duration = Duration::from_secs(60);

/// After a failure that no scenario repeats, how many more are looked at for one that a scenario does.
const SECOND_CHANCES: usize = 8;

/// Send the server generated requests, faults and bytes, and shrink what breaks it
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
pub(crate) struct Args {
    /// Start each case from the world that this scenario's steps leave [default: several worlds]
    scenario: Option<PathBuf>,
    /// Decides every case [default: a new one]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Stop after this many cases
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    cases: Option<NonZeroU64>,
    /// Stop after this long [default: 30s, unless --cases is given]
    #[arg(long, value_name = "TIME", value_parser = crate::shrink::time)]
    time: Option<Duration>,
    /// Plant one of the bugs in `botnight list defects`
    #[arg(long, value_name = "NAME")]
    defect: Option<String>,
    /// The folder for repro.toml
    #[arg(long, value_name = "DIR", default_value = "botnight-out")]
    out: PathBuf,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let sim = Sim::new(args.defect.as_deref()).map_err(Failure::usage)?;
    let scenario = args.scenario.as_ref().map(|it| load_one(it, &sim)).transpose()?;
    let workshop = Workshop::open(&sim, args.defect.as_deref(), Clock::Virtual, &args.out)?;
    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
    say(&format!("Fuzzing with seed {seed}"));

    let mut fuzzer = match Fuzzer::new(&sim, scenario.as_ref(), seed, workshop.interrupt()) {
        Ok(fuzzer) => fuzzer,
        Err(FuzzError::Fails(name, draft)) => {
            say(&format!("\nFAIL {name} fails before any fuzzing\n"));
            return shrink(&workshop, *draft);
        }
        Err(error @ FuzzError::Unusable(..)) => return Err(Failure::usage(error)),
        Err(error) => return workshop.interruption().ok_or_else(|| Failure::unable(error)),
    };
    let began = Instant::now();
    let caught = hunt(args, &mut fuzzer, &workshop);
    let (tally, seconds) = (fuzzer.tally(), began.elapsed().as_secs_f64());
    let (cases, requests) = (counted(tally.cases(), "case"), tally.requests());
    let rate = requests as f64 / seconds;
    say(&format!(
        "\n{tally}\n\n{cases} and {requests} requests in {seconds:.1} s, {rate:.0} a second"
    ));

    let Some((case, Catch { finding, evidence, .. })) = caught else {
        if let Some(code) = workshop.interruption() {
            return Ok(code);
        } else if requests == 0 {
            return Err(Failure::unable("no request reached the server, so nothing was judged"));
        }
        say(&format!("PASS seed {seed}"));
        return Ok(ExitCode::SUCCESS);
    };
    say(&format!("FAIL seed {seed}, case {case}: {}: {}", finding.check, finding.message));
    say(&format!("Find it again: {}\n", args.again(seed, case)));
    match evidence {
        Evidence::Scenario(draft) => shrink(&workshop, draft),
        Evidence::Inputs(words) => {
            say(&words);
            Ok(workshop.interruption().unwrap_or(exit::FAILED.into()))
        }
    }
}

/// Plays cases until one fails or a limit is reached. A failure comes with its case's number.
fn hunt(args: &Args, fuzzer: &mut Fuzzer, workshop: &Workshop) -> Option<(u64, Catch)> {
    let time = args.time.or(args.cases.is_none().then_some(USUAL_TIME)).unwrap_or(Duration::MAX);
    let (began, mut status, mut unrepeated) = (Instant::now(), Status::new(), Vec::new());
    for case in 1..=args.cases.map_or(u64::MAX, NonZeroU64::get) {
        match fuzzer.next_case() {
            Some(catch @ Catch { evidence: Evidence::Scenario(_), .. }) => {
                return Some((case, catch));
            }
            catch => unrepeated.extend(catch.map(|catch| (case, catch))),
        }
        let is_over = began.elapsed() >= time || workshop.interruption().is_some();
        if is_over || unrepeated.len() > SECOND_CHANCES {
            break;
        }
        status.show(|| format!("fuzzing: {case} cases, {} requests", fuzzer.tally().requests()));
    }
    unrepeated.into_iter().next()
}

fn shrink(workshop: &Workshop, draft: Draft) -> Result<ExitCode, Failure> {
    match workshop.shrink(draft, SHRINK_TIME) {
        Ok(repro) => workshop.deliver(&repro),
        Err(error) => workshop.interruption().ok_or_else(|| Failure::unable(error)),
    }
}

impl Args {
    fn again(&self, seed: u64, cases: u64) -> String {
        let scenario = self.scenario.iter().map(|path| format!(" {}", argument(path)));
        let defect = self.defect.iter().map(|name| format!(" --defect {}", quoted(name)));
        let rest: String = scenario.chain(defect).collect();
        format!("botnight fuzz{rest} --seed {seed} --cases {cases}")
    }
}
