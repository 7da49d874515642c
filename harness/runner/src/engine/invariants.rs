//! Conditions that must stay true, judged of whichever of their peers can play.

use std::collections::BTreeMap;

use botnight_events::{CheckStatus, Evidence, Finding, InvariantEvidence, Skipped, Verdict, What};
use botnight_scenarios::{Expr, Truth};

use super::reading::{Reading, owner};
use super::run_state::RunState;

const CHECK: &str = "invariant";
/// How many missing keys are counted by name. A game may have one for each of its entities.
const KEYS_LISTED: usize = 50;
const OTHER_KEYS: &str = "other keys";

/// One invariant over the course of a run.
pub(super) struct Invariant<'a> {
    expr: &'a Expr,
    reading: Reading<'a>,
    is_broken: bool,
    /// How often it was true, false, or true of all that was there.
    judged: u64,
    /// Whether it was ever true whatever was missing.
    held_in_full: bool,
    /// How many rounds each peer answered in.
    answers: BTreeMap<&'a str, u64>,
    /// How often each peer was left out, by its name and the reason.
    absent_peers: BTreeMap<(String, String), u64>,
    missing_keys: BTreeMap<String, Skipped>,
}

impl<'a> Invariant<'a> {
    pub(super) fn new(state: &RunState, expr: &'a Expr) -> Self {
        Self {
            expr,
            reading: Reading::new(state, expr, |peer| peer.is_responsive()),
            is_broken: false,
            judged: 0,
            held_in_full: false,
            answers: BTreeMap::new(),
            absent_peers: BTreeMap::new(),
            missing_keys: BTreeMap::new(),
        }
    }

    /// Asks for fresh state, unless it is still waiting for the last.
    pub(super) fn ask(&mut self, state: &mut RunState) {
        if !self.reading.is_open() && !self.is_broken && self.has_begun(state) {
            self.reading.ask(state);
        }
    }

    /// Whether each of its peers that starts by itself has been ready. No step runs until then.
    fn has_begun(&self, state: &RunState) -> bool {
        let mut peers = self.reading.ids().map(|id| &state.peers[id]);
        peers.all(|peer| peer.proven || !peer.spec.autostart)
    }

    /// Asks for the state as it is now, though an earlier question may still be open.
    pub(super) fn ask_anew(&mut self, state: &mut RunState) {
        self.poll(state);
        if !self.is_broken {
            self.reading.ask_anew(state);
        }
    }

    /// Judges the answers, once all are in that can be expected soon.
    pub(super) fn poll(&mut self, state: &mut RunState) {
        if self.reading.is_open() && self.reading.is_ready(state) {
            self.judge(state);
            self.reading.end_round(state);
        }
    }

    /// Whether it is waiting for answers.
    pub(super) fn is_asking(&self) -> bool {
        self.reading.is_open()
    }

    /// Emits its evidence. If a part of it could never be judged, it has not passed.
    pub(super) fn conclude(&self, state: &mut RunState) {
        let peers = self.absent_peers.iter().map(|((peer, why), count)| {
            let mut skipped = Skipped::new(peer, why);
            skipped.count = *count;
            skipped
        });
        let skipped: Vec<_> = self.missing_keys.values().cloned().chain(peers).collect();
        let unjudged = match self.key_never_seen() {
            _ if self.is_broken || self.held_in_full => None,
            Some(key) => Some(key.why.as_str()),
            None if self.judged > 0 => None,
            None => Some(skipped.first().map_or("its peers were never ready", |it| &it.why)),
        };
        // What cut the steps short has its own finding, and explains the lack.
        if let Some(why) = unjudged.filter(|_| state.halted.is_none()) {
            let what =
                if self.judged == 0 { "was never judged" } else { "was never judged in full" };
            let mut finding = self.finding(state, what, why);
            finding.verdict = Verdict::Unknown;
            state.journal.find(finding);
        }
        let status = match unjudged {
            _ if self.is_broken => CheckStatus::Failed,
            Some(_) => CheckStatus::Unexercised,
            None => CheckStatus::Passed,
        };
        let mut evidence = Evidence::new(status, self.judged);
        evidence.skipped = skipped;
        let text = state.journal.clip(self.expr.text().into());
        state.journal.emit(What::Invariant(InvariantEvidence::new(&text, evidence)));
    }

    /// A key that was missing from every state that its peer gave, as a misspelt one is.
    fn key_never_seen(&self) -> Option<&Skipped> {
        let always = |key: &&Skipped| self.answers.get(owner(&key.what)) <= Some(&key.count);
        let of_a_peer = |key: &&Skipped| self.reading.peer(owner(&key.what)).is_some();
        self.missing_keys.values().filter(of_a_peer).find(always)
    }

    fn judge(&mut self, state: &mut RunState) {
        let mut answered = self.reading.answered(state).peekable();
        if answered.peek().is_none() && !self.expr.peers().is_empty() {
            drop(answered);
            return self.expr.peers().iter().for_each(|peer| self.skip(state, peer));
        }
        answered.for_each(|peer| *self.answers.entry(peer).or_default() += 1);
        let values = |name: &str| self.reading.value(state, name);
        let finding = match self.expr.judge(values) {
            Ok(Truth::True) => {
                (self.judged, self.held_in_full) = (self.judged + 1, true);
                return;
            }
            Ok(Truth::Unknown { missing, holds_of_the_rest }) => {
                self.judged += u64::from(holds_of_the_rest);
                return missing.iter().for_each(|name| self.skip(state, name));
            }
            Ok(Truth::False) => {
                let mut finding = self.finding(state, "is false", &self.expr.readings(values));
                finding.read = self.expr.read(values);
                finding
            }
            Err(invalid) => self.finding(state, "has no value", &invalid.to_string()),
        };
        (self.judged, self.is_broken) = (self.judged + 1, true);
        state.journal.find(finding);
    }

    /// Counts a peer or a key that a round had to do without.
    fn skip(&mut self, state: &RunState, name: &str) {
        let why = state.journal.clip(self.reading.why_missing(state, name));
        if self.reading.peer(name).is_some() {
            *self.absent_peers.entry((name.into(), why)).or_default() += 1;
            return;
        }
        let name = state.journal.clip(name.into());
        let has_room =
            self.missing_keys.len() < KEYS_LISTED || self.missing_keys.contains_key(&name);
        let skipped =
            if has_room { Skipped::new(name, why) } else { Skipped::new(OTHER_KEYS, "missing") };
        let known = self.missing_keys.entry(skipped.what.clone());
        known.and_modify(|it| it.count += 1).or_insert(skipped);
    }

    fn finding(&self, state: &RunState, what: &str, detail: &str) -> Finding {
        let cause = format!("`{}` {what}", self.expr.text());
        let mut finding = Finding::new(CHECK, state.now(), format!("{cause}: {detail}"));
        (finding.cause, finding.line) = (cause, Some(self.expr.line()));
        if let [only] = self.expr.peers() {
            finding.peer = Some(only.clone());
        }
        finding
    }
}
