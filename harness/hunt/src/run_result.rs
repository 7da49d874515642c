//! One run, and what a hunt keeps of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use botnight_events::{Clock, Event, Finding, Reach, Verdict, What};
use botnight_probe::{Action, Offer};
use botnight_recording::Header;
use botnight_runner::Run;
use botnight_scenarios::adapter::Trial;
use botnight_scenarios::{Scenario, Step, StepKind};

use crate::Executor;

/// The check whose findings say that a scenario could not be played to its end.
pub(crate) const STEP: &str = "step";
/// The check of errors and crashes, which are often only what another fault leads to.
pub(crate) const HEALTH: &str = "health";

/// The check of players who are stuck, or thrown out.
pub(crate) const PROGRESS: &str = "progress";

/// About how long the peers take to stop, one after another.
const SHUTDOWN_US: u64 = 1_000_000;

/// All that a report needs of a run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trace {
    /// For its recording.
    pub header: Header,
    /// From the first to the last.
    pub events: Vec<Event>,
}

impl Trace {
    /// The run's seed.
    pub fn seed(&self) -> u64 {
        match self.events.first().map(|it| &it.what) {
            Some(What::RunStarted(info)) => info.seed,
            _ => unreachable!("that event is always first"),
        }
    }
}

/// How a run went.
#[derive(Debug)]
pub(crate) struct RunResult {
    pub(crate) verdict: Verdict,
    /// What checks and invariants found wrong.
    pub(crate) failures: Vec<Finding>,
    pub(crate) suspicions: Vec<Finding>,
    /// Why the steps did not get to their end, if they did not.
    pub(crate) failed_step: Option<Finding>,
    /// The action of that step, if it was one at the top level or in a `together` there.
    pub(crate) failed_action: Option<String>,
    /// Each time that a peer became ready.
    pub(crate) ready_us: BTreeMap<String, Vec<u64>>,
    /// What its peers said that they can do.
    pub(crate) actions: Vec<Action>,
    pub(crate) offers: BTreeMap<String, Vec<Offer>>,
    pub(crate) reached: Vec<Reach>,
    /// The lines that counted as errors.
    pub(crate) errors: BTreeSet<String>,
    /// When each step at the top level began, for those that did, and when the last one ended.
    step_starts_us: Vec<u64>,
    steps_end_us: u64,
    pub(crate) wall_time: Duration,
    pub(crate) length_us: u64,
    pub(crate) trace: Arc<Trace>,
}

impl RunResult {
    /// Plays `scenario`, unless the time ends first.
    pub(crate) fn of(executor: &Executor, scenario: &Scenario, clock: Clock) -> Option<Self> {
        let (began, mut events) = (Instant::now(), Vec::new());
        let mut run = Run::new(scenario, executor.game, clock);
        run.asks_for_offers = true;
        if executor.is_over() {
            return None;
        }
        let verdict = run.play(executor.end_flag(), &mut |event| events.push(event.clone()));
        let trace = Arc::new(Trace { header: run.header(), events });
        let mut result = Self {
            verdict,
            failures: Vec::new(),
            suspicions: Vec::new(),
            failed_step: None,
            failed_action: None,
            ready_us: BTreeMap::new(),
            actions: Vec::new(),
            offers: BTreeMap::new(),
            reached: Vec::new(),
            errors: BTreeSet::new(),
            step_starts_us: Vec::new(),
            steps_end_us: 0,
            wall_time: began.elapsed(),
            length_us: trace.events.last().map_or(0, |it| it.at_us),
            trace: trace.clone(),
        };
        trace.events.iter().for_each(|event| result.add(scenario, event));
        result.failed_action =
            result.failed_step.as_ref().and_then(|it| action_at(&scenario.steps, it.line?));
        (!executor.is_over()).then_some(result)
    }

    /// How many steps at the top level had begun when a finding was made.
    pub(crate) fn steps_before(&self, finding: &Finding) -> usize {
        let is_it = |event: &&Event| matches!(&event.what, What::Finding(it) if it == finding);
        let made_us = self.trace.events.iter().find(is_it).map_or(u64::MAX, |it| it.at_us);
        self.steps_by(made_us)
    }

    /// How many had begun by a time.
    pub(crate) fn steps_by(&self, at_us: u64) -> usize {
        self.step_starts_us.partition_point(|us| *us <= at_us)
    }

    /// Whether it is an error that came as the peers were stopped, which no step shows.
    pub(crate) fn came_at_shutdown(&self, finding: &Finding) -> bool {
        finding.check == HEALTH
            && finding.when_us > self.steps_end_us
            && finding.when_us + SHUTDOWN_US > self.length_us
    }

    fn add(&mut self, scenario: &Scenario, event: &Event) {
        match &event.what {
            What::StepStarted { line, .. } => {
                let next = scenario.steps.get(self.step_starts_us.len());
                self.step_starts_us.extend(next.filter(|it| it.line == *line).map(|_| event.at_us));
            }
            What::StepEnded { .. } => self.steps_end_us = event.at_us,
            What::Finding(it) if it.verdict == Verdict::Fail && it.check != STEP => {
                self.failures.push(it.clone());
            }
            // `health` cannot judge a peer that would not start, or a machine that is too busy.
            What::Finding(it) if it.check == STEP || it.check == HEALTH => {
                self.failed_step.get_or_insert_with(|| it.clone());
            }
            What::Suspicion(it) => self.suspicions.push(it.clone()),
            What::RunEnded { verdict: Verdict::Skipped, note, .. } => {
                self.failed_step = Some(Finding::new(STEP, 0, note.clone().unwrap_or_default()));
            }
            What::PeerReady { peer } => {
                self.ready_us.entry(peer.clone()).or_default().push(event.at_us)
            }
            What::Offers { peer, actions, offers } => {
                if actions.len() > self.actions.len() {
                    self.actions.clone_from(actions);
                }
                self.offers.insert(peer.clone(), offers.clone());
            }
            What::Reached { counts } => self.reached.extend(counts.iter().cloned()),
            What::Log { line, error: true, .. } => _ = self.errors.insert(line.clone()),
            _ => {}
        }
    }
}

impl From<RunResult> for Trial {
    fn from(result: RunResult) -> Self {
        Self { offers: result.offers, failure: result.failed_step.map(|it| it.message) }
    }
}

fn action_at(steps: &[Step], line: u32) -> Option<String> {
    steps.iter().find_map(|step| match &step.kind {
        StepKind::Do { action, .. } if step.line == line => Some(action.clone()),
        StepKind::Together(steps) => action_at(steps, line),
        _ => None,
    })
}
