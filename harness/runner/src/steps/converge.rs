//! The `converge` step: each view is seen to agree with the truth of some moment since it began.

use botnight_events::{Finding, Verdict};

use super::{CHECK, Progress, Status, failure};
use crate::engine::{Agreement, Cast, PeerId};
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
    pub(super) fn new(cast: &Cast, within_us: u64, tolerance: Option<f64>) -> Self {
        let usual = cast.run.scenario.checks.converges.as_ref().map(|it| it.tolerance);
        let honest = (0..cast.members.len()).filter(|&id| !cast.members[id].peer.cheats);
        let (since_us, tolerance) = (cast.now(), tolerance.or(usual).unwrap_or(0.0));
        let (waiting, until_us) = (honest.collect(), since_us + within_us);
        Self { waiting, any_agreed: false, tolerance, since_us, until_us, due_us: since_us }
    }

    pub(super) fn poll(&mut self, cast: &mut Cast) -> Progress {
        if !cast.reached(self.due_us) {
            return Ok(Status::Waiting);
        }
        let mut unsettled = None;
        self.waiting.retain(|&id| {
            if cast.members[id].life.is_none() || cast.is_sent_away(id) || cast.is_the_truth(id) {
                return false;
            }
            let agreement = cast.agreement(id, self.since_us, self.tolerance);
            let agrees = matches!(agreement, Agreement::Agrees);
            self.any_agreed |= agrees;
            unsettled = unsettled.take().or((!agrees).then_some((id, agreement)));
            !agrees
        });
        match unsettled {
            None if self.any_agreed => Ok(Status::Done),
            None => {
                let mut finding = Finding::new(CHECK, cast.now(), "no peer has a view to compare");
                finding.verdict = Verdict::Unknown;
                Err(Box::new(finding))
            }
            Some((id, agreement)) if cast.now() >= self.until_us => {
                Err(self.fail(cast, id, agreement))
            }
            Some(_) => {
                self.due_us = (cast.now() + POLL_US).min(self.until_us);
                cast.reached(self.due_us);
                Ok(Status::Waiting)
            }
        }
    }

    fn fail(&self, cast: &Cast, id: PeerId, agreement: Agreement) -> Box<Finding> {
        let (name, after) = (cast.members[id].name(), spoken(self.until_us - self.since_us));
        let fail = |how: &str| failure(cast, id, format!("after {after}, {name} {how}"));
        match agreement {
            Agreement::Differs(mut differences) => {
                let (first, more) = (differences.swap_remove(0), differences.len());
                let more = if more > 0 { format!(", and {more} more") } else { String::new() };
                let mut finding = fail(&format!("{}{more}", first.detail));
                (finding.cause, finding.entity) = (first.cause, Some(first.entity));
                finding.field = first.field;
                finding
            }
            Agreement::NoView => {
                let mut finding = fail("has sent no view");
                finding.verdict = Verdict::Unknown;
                finding
            }
            Agreement::Behind | Agreement::Agrees => fail("has no view of the world as it is now"),
        }
    }
}
