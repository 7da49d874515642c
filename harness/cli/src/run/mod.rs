//! `botnight run`: checks everything, plays the planned runs on some threads, and reports.

mod args;
mod plan;

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub(crate) use args::{Args, clock};
use botnight_events::{Clock, Verdict};
use botnight_reports::{Reports, Terminal};
use botnight_runner::Game;
use botnight_scenarios::Selection;
use plan::Planned;
pub(crate) use plan::quoted;

use crate::exit::{self, Failure};
use crate::interrupt::Interrupt;

/// Virtual peers run on the workers, and get the stack that a process would.
const STACK_BYTES: usize = 8 << 20;

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let game = crate::game(args.defect.as_deref())?;
    let selection = Selection::new(args.scenarios.clone(), args.tags.clone(), args.all);
    let scenarios = selection.load(&*game).map_err(Failure::usage)?;
    let plan = plan::plan(args, &scenarios)?;
    let interrupt = Interrupt::watch()?;
    let names = plan.iter().map(|planned| (planned.scenario.name.as_str(), planned.seed));
    let reports = Reports::claim(&args.out, names, Terminal::standard())?;
    let next = AtomicUsize::new(0);
    let batch =
        Batch { args, game: &*game, plan: &plan, next, reports: &reports, interrupt: &interrupt };
    let played = batch.play();
    let signal = interrupt.signal();
    let verdict = reports.finish(signal.is_some()).map_err(Failure::from);
    let verdict = played.and(verdict);
    if let Some(signal) = signal {
        verdict.err().map(Failure::report);
        return Ok(exit::signalled(signal).into());
    }
    match verdict? {
        Verdict::Pass => Ok(ExitCode::SUCCESS),
        Verdict::Fail => Ok(exit::FAILED.into()),
        Verdict::Unknown => Ok(exit::UNKNOWN.into()),
        Verdict::Skipped => Err(Failure::usage(format!(
            "nothing to run: every scenario is skipped on the {} clock",
            args.clock
        ))),
    }
}

/// The planned runs, which workers take in turn.
struct Batch<'a> {
    args: &'a Args,
    game: &'a dyn Game,
    plan: &'a [Planned<'a>],
    next: AtomicUsize,
    reports: &'a Reports,
    interrupt: &'a Interrupt,
}

impl Batch<'_> {
    fn play(&self) -> Result<(), Failure> {
        thread::scope(|scope| {
            let hire = |_| {
                let worker = thread::Builder::new().name("run".into()).stack_size(STACK_BYTES);
                worker.spawn_scoped(scope, || self.work()).ok()
            };
            // If the system will not have them all, those that it does have take longer.
            let workers: Vec<_> = (0..self.jobs()).map_while(hire).collect();
            let none = Failure::unable("the system would not start a thread");
            let broke = |_| Err(Failure::unable("botnight itself failed, as shown above"));
            let outcomes = workers.into_iter().map(|worker| worker.join().unwrap_or_else(broke));
            outcomes.reduce(Result::and).unwrap_or(Err(none))
        })
    }

    fn jobs(&self) -> usize {
        // Real runs that share the machine spoil each other's frame times.
        let cores = thread::available_parallelism().ok().filter(|_| self.args.clock != Clock::Real);
        self.args.jobs.or(cores).map_or(1, NonZeroUsize::get).min(self.plan.len())
    }

    fn work(&self) -> Result<(), Failure> {
        while self.interrupt.signal().is_none() {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(planned) = self.plan.get(index) else { break };
            let (run, link) = (planned.run(self.args, self.game), self.args.link.as_ref());
            let reporter = self.reports.run(index);
            if let Err(failure) = crate::record::play(&run, link, self.interrupt.flag(), reporter) {
                // The next run's report could not be written either.
                self.next.store(self.plan.len(), Ordering::Relaxed);
                return Err(failure);
            }
        }
        Ok(())
    }
}
