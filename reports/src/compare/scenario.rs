//! One scenario on both sides, and its verdict.

use botnight_events::{CheckStatus, Clock, Verdict};
use serde::Serialize;

use super::outcomes;
use super::row::{Row, Trend};
use super::rules::Rules;
use super::side::{Played, Readings, Side, TEXT};
use crate::evidence::{Source, Total};
use crate::words;

/// With fewer runs a side, a noisy figure's spread is too rough a guess to pass anything on.
const FEWEST_RUNS: usize = 3;

/// As `compare.json` stores it.
#[derive(Debug, Serialize)]
pub(super) struct Scenario {
    pub scenario: String,
    pub clock: Clock,
    pub verdict: Verdict,
    pub runs: [usize; 2],
    /// How many of those failed.
    pub failed: [usize; 2],
    pub notes: Vec<Note>,
    pub plots: Vec<String>,
    pub figures: Vec<Row>,
}

/// Something that bears on a scenario's verdict, other than a regressed figure.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Note {
    /// What it makes of the scenario, at best.
    pub verdict: Verdict,
    pub text: String,
}

impl Note {
    pub(super) fn new(verdict: Verdict, text: &str) -> Self {
        Self { verdict, text: words::line(text) }
    }
}

impl Scenario {
    /// It has no verdict until it is [judged](Self::judge). One of the sides may have no runs.
    pub(super) fn new(
        key @ (name, clock): &(String, Clock),
        sides: &[Side; 2],
        rules: &Rules,
    ) -> Self {
        let (clock, none) = (*clock, Played::default());
        let [base, new] = sides.each_ref().map(|side| side.scenarios.get(key).unwrap_or(&none));
        let mut it = Self {
            scenario: name.into(),
            clock,
            verdict: Verdict::Skipped,
            runs: [base.runs.len(), new.runs.len()],
            failed: [base, new].map(|side| side.count(Verdict::Fail)),
            notes: Vec::new(),
            plots: Vec::new(),
            figures: Vec::new(),
        };
        if new.runs.is_empty() {
            let verdict = if sides[1].partial.is_some() { Verdict::Unknown } else { Verdict::Fail };
            it.note(verdict, "it is missing: the base played it, and the new side did not");
            return it;
        }
        if base.runs.is_empty() {
            it.note(Verdict::Skipped, "it is new, so there is nothing to compare it with");
        } else {
            let none = Readings::default();
            for (key, before) in &base.figures {
                let after = new.figures.get(key).unwrap_or(&none);
                it.figures.push(Row::new(key, [before, after], clock, rules));
            }
            it.note_seeds(base, new);
            it.note_losses(base, new);
        }
        it.notes.extend(outcomes::notes(base, new, clock, rules.alpha));
        it
    }

    pub(super) fn judge(&mut self, rules: &Rules) {
        self.figures.iter_mut().for_each(|row| row.judge(rules.alpha));
        if self.count(Trend::Regressed) > 0 {
            self.verdict = Verdict::Fail;
        } else if !self.runs.contains(&0) {
            self.verdict = Verdict::Pass;
            self.doubt(rules).into_iter().for_each(|doubt| self.note(Verdict::Unknown, doubt));
        }
        self.verdict = self.notes.iter().map(|note| note.verdict).fold(self.verdict, Verdict::max);
    }

    pub(super) fn count(&self, trend: Trend) -> usize {
        self.figures.iter().filter(|row| row.verdict == trend).count()
    }

    /// Why finding no regression does not amount to a pass.
    fn doubt(&self, rules: &Rules) -> Option<String> {
        let compared: Vec<_> = self.figures.iter().filter(|row| row.new.is_some()).collect();
        let has_enough = |row: &&Row| row.exact || row.runs.iter().all(|n| *n >= FEWEST_RUNS);
        let is_open = |row: &&Row| row.verdict == Trend::Inconclusive && !row.is_cleared();
        let open: Vec<_> = compared.iter().copied().filter(is_open).collect();
        if compared.is_empty() {
            Some("no figure is in a whole run of both sides".into())
        } else if let Some(row) = compared.iter().find(|row| row.starved) {
            Some(format!("{} is worse, but a starved machine could explain that", row.name()))
        } else if !compared.iter().any(has_enough) {
            Some(format!(
                "too few runs to tell a change from noise: \
                 each side needs {FEWEST_RUNS}, and --repeat 5 is better"
            ))
        } else if let Some(row) = open.iter().find(|row| has_enough(row) && row.is_always_worse) {
            Some(format!(
                "{} is worse in every new run, but too unevenly to be sure: raise --repeat",
                row.name()
            ))
        } else if 2 * open.len() > compared.len() {
            Some("most figures are too noisy to rule out a regression: raise --repeat".into())
        } else {
            let is_refused = rules.strict && self.count(Trend::Inconclusive) > 0;
            is_refused.then(|| "--strict passes no inconclusive figure".into())
        }
    }

    fn note_seeds(&mut self, base: &Played, new: &Played) {
        let (before, after) = (base.seeds(), new.seeds());
        let lone: Vec<_> = before.symmetric_difference(&after).copied().collect();
        if before.is_disjoint(&after) {
            self.note(Verdict::Skipped, "no seed is on both sides, so seeds count as noise");
        } else if !lone.is_empty() {
            let text = format!("left out, as only one side has it: {}", words::seeds(&lone));
            self.note(Verdict::Skipped, text);
        }
    }

    /// No data is never a pass, unless an edit of the scenario explains it.
    fn note_losses(&mut self, base: &Played, new: &Played) {
        let is_same = base.settings[TEXT] == new.settings[TEXT] && base.seeds() == new.seeds();
        let verdict = if is_same { Verdict::Unknown } else { Verdict::Skipped };
        let is_lost = |row: &&Row| row.new.is_none() && row.measure.is_none();
        if let Some(row) = self.figures.iter().find(is_lost).filter(|_| !new.figures.is_empty()) {
            self.note(verdict, format!("no new run has {}.{}", row.peer, row.metric));
        }
        for (name, after) in new.evidence.from(Source::Check) {
            let was_judged = |(it, before): (&str, &Total)| {
                it == name && before.runs_with(CheckStatus::Passed) == before.runs()
            };
            if after.runs_with(CheckStatus::Unexercised) == after.runs()
                && base.evidence.from(Source::Check).any(was_judged)
            {
                self.note(verdict, format!("{name} was exercised before, and in no new run"));
            }
        }
    }

    fn note(&mut self, verdict: Verdict, text: impl AsRef<str>) {
        self.notes.push(Note::new(verdict, text.as_ref()));
    }
}
