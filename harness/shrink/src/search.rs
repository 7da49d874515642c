//! The search: try each edit, keep it if the failure survives, and go round until none helps.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use botnight_events::{Clock, Finding, Verdict, What};
use botnight_runner::{Game, Run};
use botnight_scenarios::Scenario;

use crate::edits::PASSES;
use crate::symptom::Symptom;
use crate::{Draft, layout};

/// A candidate that outlasts the original twice over, and by this much again, is stuck.
const STUCK_US: u64 = 20_000_000;

/// Where and for how long candidates are played.
#[non_exhaustive]
pub struct Shrinker<'a> {
    /// The game that fails.
    pub game: &'a dyn Game,
    /// The same without its planted defect, if it has one.
    pub healthy: Option<&'a dyn Game>,
    /// Which clock.
    pub clock: Clock,
    /// How long to look, after the first run.
    pub time: Duration,
    /// Once it is set, the search ends with the best so far.
    pub interrupt: &'a AtomicBool,
}

/// How far a search has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// In the smallest failing scenario so far.
    pub steps: usize,
    /// How many candidates have been played.
    pub runs: usize,
}

/// The smallest scenario that was found to fail in the same way.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Repro {
    /// The scenario.
    pub draft: Draft,
    /// How it fails.
    pub finding: Finding,
    /// How many candidates were played.
    pub runs: usize,
    /// Whether the search ended because no edit helped, and not for want of time.
    pub is_minimal: bool,
    control: Option<Control>,
}

/// Why there is nothing to shrink.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ShrinkError {
    /// It does not fail.
    #[error("it passes, so there is nothing to shrink")]
    Passes,
    /// It does not run on this clock.
    #[error("it is skipped: {0}")]
    Skipped(String),
    /// It neither passes nor fails.
    #[error("it cannot be judged: {0}")]
    Unjudged(String),
    /// It cannot be rewritten.
    #[error("it cannot be rewritten: {0}")]
    Unusable(String),
}

/// A change that makes the original pass. Each candidate must pass with it too, which shows that
/// the candidate fails for the original's reason and not for want of a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Control {
    NoDefect,
    PerfectLinks,
}

struct Played {
    verdict: Verdict,
    failures: Vec<Finding>,
    /// Why it was not judged, if it was not.
    note: String,
    length_us: u64,
}

impl<'a> Shrinker<'a> {
    /// One that has a minute on the virtual clock.
    pub fn new(game: &'a dyn Game, interrupt: &'a AtomicBool) -> Self {
        let time = Duration::from_secs(60);
        Self { game, healthy: None, clock: Clock::Virtual, time, interrupt }
    }

    /// Plays `draft`, and then ever smaller scenarios that fail as it does.
    pub fn shrink(
        &self,
        draft: Draft,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Repro, ShrinkError> {
        let scenario = draft.scenario(self.game);
        let scenario = scenario.map_err(|error| ShrinkError::Unusable(error.to_string()))?;
        let played = self.play(&scenario, self.game, &|_, _| false);
        let symptom = match (played.verdict, Symptom::of(&played.failures)) {
            (Verdict::Fail, Some(symptom)) => symptom,
            (Verdict::Pass, _) => return Err(ShrinkError::Passes),
            (Verdict::Skipped, _) => return Err(ShrinkError::Skipped(played.note)),
            _ => return Err(ShrinkError::Unjudged(played.note)),
        };
        let finding = symptom.finding().clone();
        let mut search = Search {
            shrinker: self,
            symptom,
            began: Instant::now(),
            stuck_us: played.length_us * 2 + STUCK_US,
            tried: HashSet::from([draft.text()]),
            best: Repro { draft, finding, runs: 0, is_minimal: false, control: None },
        };
        loop {
            search.look_for_a_control();
            if !search.round(progress) {
                break;
            }
        }
        search.best.is_minimal = !search.is_over();
        Ok(search.best)
    }

    /// Whether `saved`, which is a repro read back from its file, fails as the repro did.
    pub fn confirms(&self, repro: &Repro, saved: &Scenario) -> bool {
        let failures = self.play(saved, self.game, &|_, _| false).failures;
        failures.iter().any(|it| it.check == repro.finding.check && it.cause == repro.finding.cause)
    }

    /// It ends early once `is_pointless`, which is told the time and any failure at that time.
    fn play(
        &self,
        scenario: &Scenario,
        game: &dyn Game,
        is_pointless: &dyn Fn(u64, Option<&Finding>) -> bool,
    ) -> Played {
        let (mut failures, mut note, mut length_us) = (Vec::new(), None, 0);
        let stop = AtomicBool::new(false);
        let verdict = Run::new(scenario, game, self.clock).play(&stop, &mut |event| {
            let mut failure = None;
            match &event.what {
                What::Finding(it) if it.verdict == Verdict::Fail => failure = Some(it),
                What::Finding(it) => note = Some(it.message.clone()),
                What::RunEnded { note: why, .. } => note = note.take().or(why.clone()),
                _ => {}
            }
            failures.extend(failure.cloned());
            length_us = event.at_us;
            if self.interrupt.load(Ordering::Relaxed) || is_pointless(event.at_us, failure) {
                stop.store(true, Ordering::Relaxed);
            }
        });
        let verdict = if stop.into_inner() { Verdict::Unknown } else { verdict };
        Played { verdict, failures, note: note.unwrap_or_default(), length_us }
    }
}

struct Search<'a> {
    shrinker: &'a Shrinker<'a>,
    symptom: Symptom,
    began: Instant,
    stuck_us: u64,
    /// The text of each candidate, so that none is played twice.
    tried: HashSet<String>,
    best: Repro,
}

impl Search<'_> {
    fn is_over(&self) -> bool {
        self.began.elapsed() >= self.shrinker.time
            || self.shrinker.interrupt.load(Ordering::Relaxed)
    }

    /// A smaller scenario may have one that the original lacked.
    fn look_for_a_control(&mut self) {
        let links = self.symptom.is_assertion().then_some(Control::PerfectLinks);
        let mut controls = [Control::NoDefect].into_iter().chain(links);
        let found = || controls.find(|control| self.passes_under(*control, &self.best.draft));
        self.best.control = self.best.control.or_else(found);
    }

    /// Tries every edit once, and says whether any helped.
    fn round(&mut self, progress: &mut dyn FnMut(Progress)) -> bool {
        let mut has_helped = false;
        for pass in PASSES {
            let (mut edits, mut next) = (pass(&self.best.draft.top), 0);
            while let Some(edit) = edits.get(next).filter(|_| !self.is_over()) {
                if edit.applied_to(&self.best.draft.top).is_some_and(|top| self.adopts(top)) {
                    // The list shrinks with the scenario, so its place is kept from the far end.
                    let left = edits.len() - next;
                    edits = pass(&self.best.draft.top);
                    (next, has_helped) = (edits.len().saturating_sub(left), true);
                } else {
                    next += 1;
                }
                progress(Progress { steps: self.best.draft.step_count(), runs: self.best.runs });
            }
        }
        has_helped
    }

    fn adopts(&mut self, top: toml::Table) -> bool {
        let (draft, game) = (self.best.draft.with(top), self.shrinker.game);
        if !self.tried.insert(draft.text()) {
            return false;
        }
        let Ok(scenario) = draft.scenario(game) else { return false };
        self.best.runs += 1;
        let played = self.shrinker.play(&scenario, game, &|at_us, failure| {
            self.is_futile(at_us) || failure.is_some_and(|it| self.symptom.is_foreign(it))
        });
        let same_values = self.symptom.is_assertion() && self.best.control.is_none();
        let again = self.symptom.among(&played.failures, same_values).filter(|_| {
            played.verdict == Verdict::Fail
                && self.best.control.is_none_or(|control| self.passes_under(control, &draft))
        });
        let Some(finding) = again else { return false };
        (self.best.draft, self.best.finding) = (draft, finding.clone());
        true
    }

    fn is_futile(&self, at_us: u64) -> bool {
        at_us > self.stuck_us || self.is_over()
    }

    fn passes_under(&self, control: Control, draft: &Draft) -> bool {
        let (game, changed) = match (control, self.shrinker.healthy) {
            (Control::NoDefect, Some(healthy)) => (healthy, draft.clone()),
            (Control::NoDefect, None) => return false,
            (Control::PerfectLinks, _) => (self.shrinker.game, draft.clone().over_perfect_links()),
        };
        // The original may have ended early at its failure, so only the clock on the wall limits this.
        let is_pointless = |_, failure: Option<&Finding>| failure.is_some() || self.is_over();
        let play = |scenario| self.shrinker.play(&scenario, game, &is_pointless).verdict;
        changed.scenario(game).is_ok_and(|scenario| play(scenario) == Verdict::Pass)
    }
}

impl Repro {
    /// The same for a file in the folder `home`, from which it finds its game.
    #[must_use]
    pub fn saved_in(&self, home: &Path) -> Self {
        Self { draft: self.draft.clone().saved_in(home), ..self.clone() }
    }

    /// Its file, which opens with the finding and with `command`, the way to run it.
    pub fn text(&self, command: &str) -> String {
        let Finding { check, message, .. } = &self.finding;
        let control = match self.control {
            Some(Control::NoDefect) => "\nIt passes without the defect.",
            Some(Control::PerfectLinks) => "\nIt passes over perfect links.",
            None => "",
        };
        let heading = format!("Fails `{check}`: {message}{control}\n\n  {command}");
        format!("{}\n{}", layout::comment(&heading), self.draft.text())
    }
}
