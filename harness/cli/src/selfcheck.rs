//! `botnight selfcheck`: plants each defect in turn, and shows what caught it.

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use botnight_bundled::{Sim, Trial};
use botnight_events::{Clock, Finding, Verdict, What};
use botnight_runner::Run;
use botnight_scenarios::{Scenario, Selection};

use crate::exit::{self, Failure};
use crate::rows;

/// Virtual peers run on the workers, and get the stack that a process would.
const STACK_BYTES: usize = 8 << 20;

const EXAMPLES: &str = "\
Examples:
  botnight selfcheck                       every defect
  botnight selfcheck torn-save --seed 7    one, played another way";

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
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

/// One run: a scenario with a defect on trial, or with none.
struct Case {
    trial: Option<Trial>,
    game: Sim,
    scenario: Scenario,
    outcome: OnceLock<Outcome>,
}

struct Outcome {
    verdict: Verdict,
    findings: Vec<Finding>,
    took: Duration,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let (began, cases) = (Instant::now(), cases(args)?);
    play_all(&cases, args.seed)?;
    let mut table =
        vec![["defect", "check", "scenario", "at", "took", "finding"].map(String::from)];
    let (mut planted, mut caught, mut healthy, mut passed) = (0, 0, 0, 0);
    for case in &cases {
        let outcome = case.outcome.get().expect("every case was played");
        let is_right = case.is_right(outcome);
        match case.trial {
            Some(_) => (planted, caught) = (planted + 1, caught + usize::from(is_right)),
            None => (healthy, passed) = (healthy + 1, passed + usize::from(is_right)),
        }
        table.extend((case.trial.is_some() || !is_right).then(|| case.row(outcome)));
    }
    rows::print(table)?;
    let summary = format!(
        "{caught} of {planted} defects caught; the healthy sim passed {passed} of {healthy} scenarios; {:.1} s",
        began.elapsed().as_secs_f64()
    );
    rows::print(vec![[String::new()], [summary]])?;
    let all_right = caught == planted && passed == healthy;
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
        outcome: OnceLock::new(),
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

fn play_all(cases: &[Case], seed: Option<u64>) -> Result<(), Failure> {
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
            case.outcome.get_or_init(|| case.play(seed));
        }
    };
    thread::scope(|scope| {
        let hire =
            |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let workers: Vec<_> = (0..cores.min(cases.len())).map_while(hire).collect();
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
    fn play(&self, seed: Option<u64>) -> Outcome {
        let (began, caught, mut findings) = (Instant::now(), AtomicBool::new(false), Vec::new());
        let mut run = Run::new(&self.scenario, &self.game, Clock::Virtual);
        run.seed = seed.unwrap_or(run.seed);
        let verdict = run.play(&caught, &mut |event| {
            if let What::Finding(finding) = &event.what {
                caught.fetch_or(self.is_a_catch(finding), Ordering::Relaxed);
                findings.push(finding.clone());
            }
        });
        Outcome { verdict, findings, took: began.elapsed() }
    }

    fn is_a_catch(&self, finding: &Finding) -> bool {
        finding.verdict == Verdict::Fail && self.trial.is_some_and(|it| it.check == finding.check)
    }

    fn is_right(&self, outcome: &Outcome) -> bool {
        match self.trial {
            Some(_) => outcome.findings.iter().any(|finding| self.is_a_catch(finding)),
            None => outcome.verdict == Verdict::Pass,
        }
    }

    fn row(&self, Outcome { verdict, findings, took }: &Outcome) -> [String; 6] {
        let catch = findings.iter().find(|finding| self.is_a_catch(finding));
        let shown = catch.or(findings.first());
        let check = match (self.trial, catch) {
            (Some(trial), Some(_)) => trial.check.into(),
            (Some(trial), None) => format!("MISSED by {}", trial.check),
            (None, _) => format!("FALSE {verdict}"),
        };
        let finding = match (catch, shown) {
            (Some(catch), _) => catch.cause.clone(),
            (None, Some(other)) => format!("{}: {}", other.check, other.message),
            (None, None) => "none".into(),
        };
        [
            self.trial.map_or("(none)", |trial| trial.defect).into(),
            check,
            self.scenario.name.clone(),
            shown.map(|it| format!("{:.1} s", it.when_us as f64 / 1e6)).unwrap_or_default(),
            format!("{} ms", took.as_millis()),
            finding,
        ]
    }
}
