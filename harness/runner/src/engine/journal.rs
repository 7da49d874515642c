//! The run's events on their way out, and the verdict that its findings add up to.

use std::collections::BTreeMap;

use botnight_events::{Event, Finding, Redact, Skipped, Verdict, What};
use botnight_scenarios::{Scenario, Secrets, Step};

use super::evidence::EvidenceLog;

/// How often one peer's finding is told for one cause.
const FINDINGS_ALIKE: usize = 3;
/// How many findings are told for one check and verdict.
const FINDINGS_PER_CHECK: usize = 50;
/// The longest line or message that is told, in bytes.
const TEXT_BYTES: usize = 4000;

/// Everything that a run tells passes through here.
pub(crate) struct Journal<'a> {
    /// The engine's present.
    pub(crate) now: u64,
    pub(crate) evidence: EvidenceLog,
    events: Vec<Event>,
    secrets: Secrets,
    expect_fail: Option<&'a str>,
    failed_as_expected: bool,
    verdict: Verdict,
    findings: Vec<Finding>,
    /// By check and cause, the last that was not told, with the count of them all.
    repeats: BTreeMap<(String, String), Finding>,
    /// How many were of a cause that was not told at all.
    left_out: u64,
    steps_begun: u64,
    open_steps: BTreeMap<u64, &'a Step>,
}

/// How a step ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StepEnd {
    Passed,
    Failed,
    /// Its peer was sent away, or something else ended the steps.
    CutOff,
}

impl<'a> Journal<'a> {
    pub(crate) fn new(scenario: &'a Scenario) -> Self {
        Self {
            now: 0,
            evidence: EvidenceLog::default(),
            events: Vec::new(),
            secrets: scenario.secrets_of_a_run(),
            expect_fail: scenario.expect_fail.as_deref(),
            failed_as_expected: false,
            verdict: Verdict::Pass,
            findings: Vec::new(),
            repeats: BTreeMap::new(),
            left_out: 0,
            steps_begun: 0,
            open_steps: BTreeMap::new(),
        }
    }

    /// Tells of something. [`crate::Run::play`] redacts it on its way out.
    pub(crate) fn emit(&mut self, what: What) -> &Event {
        self.events.push_mut(Event { at_us: self.now, what })
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Event> {
        self.events.drain(..)
    }

    /// Bounds the length of a text. Secrets go first, so that none is cut in two.
    pub(crate) fn clip(&self, mut text: String) -> String {
        self.secrets.redact(&mut text);
        if text.len() > TEXT_BYTES {
            text.truncate(text.floor_char_boundary(TEXT_BYTES));
            text.push('…');
            text.shrink_to_fit();
        }
        text
    }

    /// Notes that a check left something out, or let it pass.
    pub(crate) fn skip(&mut self, check: &str, what: &str, why: &str) {
        self.evidence.skipped(check, Skipped::new(self.clip(what.into()), why));
    }

    /// Counts a finding toward the verdict, and tells it unless enough like it have been told.
    pub(crate) fn find(&mut self, mut finding: Finding) {
        self.evidence.found(&finding.check, finding.verdict);
        if finding.verdict == Verdict::Fail && self.expect_fail == Some(&finding.check) {
            finding.verdict = Verdict::Pass;
            self.failed_as_expected = true;
        }
        self.verdict = self.verdict.max(finding.verdict);
        finding.message = self.clip(finding.message);
        finding.cause = self.clip(finding.cause);
        let of_its_check = || {
            let told = self.findings.iter();
            told.filter(|told| told.check == finding.check && told.verdict == finding.verdict)
        };
        let alike =
            of_its_check().filter(|it| it.peer == finding.peer && it.cause == finding.cause);
        if alike.count() < FINDINGS_ALIKE && of_its_check().count() < FINDINGS_PER_CHECK {
            self.findings.push(finding.clone());
            self.emit(What::Finding(finding));
        } else if of_its_check().any(|told| told.cause == finding.cause) {
            let key = (finding.check.clone(), finding.cause.clone());
            finding.count += self.repeats.get(&key).map_or(0, |earlier| earlier.count);
            self.repeats.insert(key, finding);
        } else {
            self.left_out += 1;
        }
    }

    pub(crate) fn begin_step(&mut self, step: &'a Step) -> u64 {
        let id = self.steps_begun;
        self.steps_begun += 1;
        self.open_steps.insert(id, step);
        self.emit(What::StepStarted { id, text: self.clip(step.text.clone()), line: step.line });
        id
    }

    pub(crate) fn end_step(&mut self, id: u64, end: StepEnd) {
        self.open_steps.remove(&id);
        let (passed, cut_off) = (end == StepEnd::Passed, end == StepEnd::CutOff);
        self.emit(What::StepEnded { id, passed, cut_off });
    }

    /// The step that began last, of those that have not ended.
    pub(crate) fn current_step(&self) -> Option<&'a Step> {
        self.open_steps.values().next_back().copied()
    }

    pub(crate) fn cut_off_open_steps(&mut self) {
        while let Some((id, _)) = self.open_steps.pop_first() {
            self.end_step(id, StepEnd::CutOff);
        }
    }

    /// The verdict and any remarks on it. `budget_skipped` is whether this clock left one unjudged.
    pub(crate) fn conclude(&mut self, budget_skipped: bool) -> (Verdict, Vec<String>) {
        for repeats in std::mem::take(&mut self.repeats).into_values() {
            self.emit(What::Finding(repeats));
        }
        let mut remarks = Vec::new();
        match self.expect_fail {
            Some(check) if self.failed_as_expected => {
                remarks.push(format!("`{check}` failed, as `expect_fail` says that it does"));
            }
            Some("budget") if budget_skipped && self.verdict == Verdict::Pass => {
                remarks.push("the budget that is expected to fail needs the real clock".into());
                self.verdict = Verdict::Skipped;
            }
            Some(check) if self.verdict == Verdict::Pass => {
                let message = format!("`{check}` no longer fails: remove `expect_fail`");
                let finding = Finding::new(check, self.now, message);
                self.expect_fail = None;
                self.find(finding);
            }
            _ => {}
        }
        if self.left_out > 0 {
            remarks.push(format!("{} more findings were left out", self.left_out));
        }
        (self.verdict, remarks)
    }
}

/// Text with each number blanked, so that failures from different seeds share a cause.
pub(crate) fn without_numbers(text: &str) -> String {
    let mut blanked = String::with_capacity(text.len());
    for c in text.chars() {
        if !c.is_ascii_digit() {
            blanked.push(c);
        } else if !blanked.ends_with('#') {
            blanked.push('#');
        }
    }
    blanked
}
