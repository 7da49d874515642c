//! `botnight selfcheck`: plants each defect in turn, and shows what caught it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use botnight_bundled::{Sim, Trial};
use botnight_events::{Clock, Finding, Verdict, What};
use botnight_runner::Run;
use botnight_scenarios::{Scenario, Selection};

use crate::exit::{self, Failure};
use crate::link_flag::LinkFlag;
use crate::rows;

/// Virtual peers run on the workers, and get the stack that a process would.
const STACK_BYTES: usize = 8 << 20;

const EXAMPLES: &str = "\
Examples:
  botnight selfcheck                              every defect
  botnight selfcheck torn-save --seed 7           one, played another way
  botnight selfcheck --link awful --seeds 1..20   every defect twenty ways, over a bad link";

/// Plant each of the sim's defects in turn, and show which check catches it
///
/// Each is played in virtual time, in a bundled scenario that must pass without it. It fails if a
/// defect gets away, or trips only a scenario's own assertion. It writes no files.
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
pub(crate) struct Args {
    /// Only these, as `botnight list defects` names them
    #[arg(value_name = "DEFECT")]
    defects: Vec<String>,
    /// In place of each scenario's own
    #[arg(long, value_name = "N", conflicts_with = "seeds")]
    seed: Option<u64>,
    /// Play each once for every seed from A to B, both included
    #[arg(long, value_name = "A..B", value_parser = crate::run::seeds)]
    seeds: Option<RangeInclusive<u64>>,
    /// The link of clients that name none: a preset, or such as delay=40ms,loss=2%
    #[arg(long, value_name = "SPEC")]
    link: Option<LinkFlag>,
}

/// A scenario with a defect on trial, or with none.
struct Case {
    trial: Option<Trial>,
    game: Sim,
    scenario: Scenario,
    /// By seed.
    outcomes: Mutex<BTreeMap<u64, Outcome>>,
}

struct Outcome {
    /// Whether the defect was caught, or with none, whether the run passed.
    is_right: bool,
    verdict: Verdict,
    /// The one that caught the defect, or else the first.
    finding: Option<Finding>,
    took: Duration,
}

/// How many runs were played, and how many came out right.
#[derive(Default)]
struct Score {
    played: usize,
    right: usize,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let (began, cases) = (Instant::now(), cases(args)?);
    play_all(&cases, args)?;
    let mut table =
        vec![["defect", "check", "scenario", "seed", "at", "took", "finding"].map(String::from)];
    let (mut planted, mut healthy) = (Score::default(), Score::default());
    for case in &cases {
        let outcomes = case.outcomes.lock().expect("no worker panicked");
        let wrong = Vec::from_iter(outcomes.iter().filter(|(_, it)| !it.is_right));
        let score = if case.trial.is_some() { &mut planted } else { &mut healthy };
        score.played += outcomes.len();
        score.right += outcomes.len() - wrong.len();
        let example =
            outcomes.first_key_value().filter(|_| wrong.is_empty() && case.trial.is_some());
        table.extend(example.into_iter().chain(wrong).map(|(seed, it)| case.row(*seed, it)));
    }
    rows::print(table)?;
    let (defects, scenarios) =
        if args.seeds.is_some() { ("plantings", "runs") } else { ("defects", "scenarios") };
    let summary = format!(
        "{} of {} {defects} caught; the healthy sim passed {} of {} {scenarios}; {:.1} s",
        planted.right,
        planted.played,
        healthy.right,
        healthy.played,
        began.elapsed().as_secs_f64()
    );
    rows::print(vec![[String::new()], [summary]])?;
    let all_right = [planted, healthy].iter().all(|it| it.right == it.played);
    Ok(if all_right { ExitCode::SUCCESS } else { exit::FAILED.into() })
}

/// A case for each defect, and then one without any for each of their scenarios.
fn cases(args: &Args) -> Result<Vec<Case>, Failure> {
    let healthy = Sim::default();
    let all = || botnight_bundled::defects().map(|(name, _)| name.to_owned()).collect();
    let names: Vec<_> = if args.defects.is_empty() { all() } else { args.defects.clone() };
    let suite = Selection::bundled().load(&healthy).map_err(Failure::usage)?;
    let case = |trial, game, scenario: &Scenario| Case {
        trial,
        game,
        scenario: scenario.clone(),
        outcomes: Mutex::default(),
    };
    let mut cases = Vec::new();
    for name in names {
        let (game, trial) = healthy.on_trial(&name).map_err(Failure::usage)?;
        let found = trial.and_then(|trial| suite.iter().find(|it| it.name == trial.scenario));
        let scenario =
            found.ok_or_else(|| Failure::unable(format!("no scenario tries `{name}`")))?;
        cases.push(case(trial, game, scenario));
    }
    let used = suite.iter().filter(|it| cases.iter().any(|case| case.scenario.name == it.name));
    let controls: Vec<_> = used.map(|scenario| case(None, healthy.clone(), scenario)).collect();
    cases.extend(controls);
    Ok(cases)
}

fn play_all(cases: &[Case], args: &Args) -> Result<(), Failure> {
    let seeds = |case: &Case| {
        let seed = args.seed.unwrap_or(case.scenario.seed);
        args.seeds.clone().unwrap_or(seed..=seed)
    };
    let runs = Mutex::new(cases.iter().flat_map(|case| seeds(case).map(move |seed| (case, seed))));
    let next = || runs.lock().ok()?.next();
    let work = || {
        while let Some((case, seed)) = next() {
            let outcome = case.play(seed, args.link.as_ref());
            case.outcomes.lock().expect("no worker panics with it").insert(seed, outcome);
        }
    };
    thread::scope(|scope| {
        let hire =
            |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let workers: Vec<_> = (0..cores).map_while(hire).collect();
        let ended_well = workers.into_iter().map(|worker| worker.join().is_ok());
        match ended_well.reduce(|one, other| one && other) {
            Some(true) => Ok(()),
            Some(false) => Err(Failure::unable("botnight itself failed, as shown above")),
            None => Err(Failure::unable("the system would not start a thread")),
        }
    })
}

impl Case {
    /// Plays until the defect is caught, or to the end.
    fn play(&self, seed: u64, link: Option<&LinkFlag>) -> Outcome {
        let (began, caught, mut finding) = (Instant::now(), AtomicBool::new(false), None);
        let mut run = Run::new(&self.scenario, &self.game, Clock::Virtual);
        (run.seed, run.link) = (seed, link.map(|it| it.spec.clone()).unwrap_or_default());
        let verdict = run.play(&caught, &mut |event| {
            if let What::Finding(found) = &event.what
                && !caught.load(Ordering::Relaxed)
                && (finding.is_none() || self.is_a_catch(found))
            {
                caught.store(self.is_a_catch(found), Ordering::Relaxed);
                finding = Some(found.clone());
            }
        });
        let is_right = caught.into_inner() || (self.trial.is_none() && verdict == Verdict::Pass);
        Outcome { is_right, verdict, finding, took: began.elapsed() }
    }

    fn is_a_catch(&self, finding: &Finding) -> bool {
        finding.verdict == Verdict::Fail && self.trial.is_some_and(|it| it.check == finding.check)
    }

    fn row(
        &self,
        seed: u64,
        Outcome { is_right, verdict, finding, took }: &Outcome,
    ) -> [String; 7] {
        let check = match self.trial {
            Some(trial) if *is_right => trial.check.into(),
            Some(trial) => format!("MISSED by {}", trial.check),
            None => format!("FALSE {verdict}"),
        };
        let words = match finding {
            Some(catch) if *is_right => catch.cause.clone(),
            Some(other) => format!("{}: {}", other.check, other.message),
            None => "none".into(),
        };
        [
            self.trial.map_or("(none)", |trial| trial.defect).into(),
            check,
            self.scenario.name.clone(),
            seed.to_string(),
            finding
                .as_ref()
                .map(|it| format!("{:.1} s", it.when_us as f64 / 1e6))
                .unwrap_or_default(),
            format!("{} ms", took.as_millis()),
            words,
        ]
    }
}
