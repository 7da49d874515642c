//! The `converge` step: each view is seen to agree with the truth, once what the earlier steps did
//! has reached the server.

use botnight_events::{Finding, Verdict};

use super::{CHECK, Progress, Status, failure};
use crate::engine::views::{self, Comparison, NotCompared};
use crate::engine::{PeerId, RunState, note_comparison};
use crate::time::{MILLISECOND, spoken};

/// How often views are compared.
const POLL_US: u64 = 100 * MILLISECOND;

pub(super) struct Converging {
    /// The peers that have not agreed yet.
    waiting: Vec<PeerId>,
    any_agreed: bool,
    tolerance: f64,
    since_us: u64,
    until_us: u64,
    due_us: u64,
}

impl Converging {
    pub(super) fn new(state: &RunState, within_us: u64, tolerance: Option<f64>) -> Self {
        let usual = state.run.scenario.checks.converges.as_ref().map(|it| it.tolerance);
        let honest = (0..state.peers.len()).filter(|&id| !state.peers[id].spec.cheats);
        let (since_us, tolerance) = (views::landed_us(state), tolerance.or(usual).unwrap_or(0.0));
        let (waiting, until_us) = (honest.collect(), since_us + within_us);
        Self { waiting, any_agreed: false, tolerance, since_us, until_us, due_us: since_us }
    }

    pub(super) fn poll(&mut self, state: &mut RunState) -> Progress {
        if !state.reached(self.due_us) {
            return Ok(Status::Waiting);
        }
        for id in std::mem::take(&mut self.waiting) {
            let peer = &state.peers[id];
            if peer.process.is_none() || peer.has_left() || views::is_the_truth(state, id) {
                continue;
            }
            match views::compare(state, id, self.since_us, self.tolerance) {
                Ok(found) if found.differences.is_empty() && left_out_player(&found).is_none() => {
                    note_comparison(state, &found);
                    self.any_agreed = true;
                }
                found if state.now() >= self.until_us => return Err(self.fail(state, id, found)),
                _ => self.waiting.push(id),
            }
        }
        if !self.waiting.is_empty() {
            self.due_us = (state.now() + POLL_US).min(self.until_us);
            state.reached(self.due_us);
            return Ok(Status::Waiting);
        }
        if !self.any_agreed {
            let finding = Finding::new(CHECK, state.now(), "no peer has a view to compare");
            return Err(unknown(Box::new(finding)));
        }
        Ok(Status::Done)
    }

    fn fail(
        &self,
        state: &RunState,
        id: PeerId,
        found: Result<Comparison, NotCompared>,
    ) -> Box<Finding> {
        let (name, after) = (state.peers[id].name(), spoken(self.until_us - self.since_us));
        let fail = |how: &str| failure(state, id, format!("after {after}, {name} {how}"));
        let found = match found {
            Ok(found) => found,
            Err(NotCompared::NoView) => return unknown(fail("has sent no view")),
            Err(NotCompared::Empty) => return unknown(fail("has a view with nothing in it")),
            Err(NotCompared::Behind) => return fail("has no view of the world as it is now"),
        };
        let [first, more @ ..] = &found.differences[..] else {
            let (player, why) = left_out_player(&found).expect("it would have agreed");
            return unknown(fail(&format!("has not had {player} compared: {why}")));
        };
        let more =
            if more.is_empty() { String::new() } else { format!(", and {} more", more.len()) };
        let mut finding = fail(&format!("{}{more}", first.detail));
        (finding.cause, finding.field) = (first.cause.clone(), first.field.clone());
        finding.entity = Some(first.entity);
        finding
    }
}

/// A player that a comparison left out, and why. Views that agree without one prove too little.
fn left_out_player(found: &Comparison) -> Option<(&str, &str)> {
    found.left_out.iter().find_map(|it| Some((it.player.as_deref()?, it.why)))
}

fn unknown(mut finding: Box<Finding>) -> Box<Finding> {
    finding.verdict = Verdict::Unknown;
    finding
}
