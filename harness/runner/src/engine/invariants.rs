//! Conditions that must stay true, judged whenever the peers that they read can play.

use botnight_events::{Finding, Verdict};
use botnight_scenarios::{EvalError, Expr};

use super::cast::Cast;
use super::reading::{Answers, Reading};
use super::wire::PeerId;

const CHECK: &str = "invariant";

/// One invariant over the course of a run.
pub(super) struct Invariant<'a> {
    expr: &'a Expr,
    peers: Vec<PeerId>,
    reading: Option<Reading>,
    record: Record,
}

enum Record {
    /// It has had no value yet, for this reason.
    Unjudged(String),
    Held,
    /// It has made its finding.
    Broken,
}

impl<'a> Invariant<'a> {
    pub(super) fn new(cast: &Cast, expr: &'a Expr) -> Self {
        let record = Record::Unjudged("its peers were never all ready at once".into());
        Self { expr, peers: cast.ids(expr.peers()), reading: None, record }
    }

    /// Asks for fresh state, unless it is still waiting for the last.
    pub(super) fn ask(&mut self, cast: &mut Cast) {
        if self.reading.is_none() && !matches!(self.record, Record::Broken) && self.applies(cast) {
            self.reading = Reading::begin(cast, self.expr).ok();
        }
    }

    /// Judges the answers, if they are all in.
    pub(super) fn poll(&mut self, cast: &mut Cast) {
        let Some(reading) = &self.reading else { return };
        match reading.answers(cast) {
            _ if !self.applies(cast) => {}
            Answers::Awaited(_) => return,
            Answers::Gone(_) => {}
            Answers::All => self.judge(cast),
        }
        self.reading = None;
    }

    /// Whether it is waiting for answers.
    pub(super) fn is_asking(&self) -> bool {
        self.reading.is_some()
    }

    /// An invariant that never had a value has not passed.
    pub(super) fn conclude(&self, cast: &mut Cast) {
        if let Record::Unjudged(why) = &self.record {
            self.find(cast, Verdict::Unknown, "was never judged", why);
        }
    }

    fn applies(&self, cast: &Cast) -> bool {
        self.peers.iter().all(|&id| cast.members[id].is_responsive())
    }

    fn judge(&mut self, cast: &mut Cast) {
        match self.expr.test(|name| cast.value(name)) {
            Ok(true) => self.record = Record::Held,
            Ok(false) => {
                let readings = self.expr.readings(|name| cast.value(name));
                self.find(cast, Verdict::Fail, "is false", &readings);
                self.record = Record::Broken;
            }
            Err(missing @ EvalError::Missing(_)) => {
                if let Record::Unjudged(why) = &mut self.record {
                    *why = cast.why_not(self.expr, &missing);
                }
            }
            Err(invalid) => {
                self.find(cast, Verdict::Fail, "has no value", &invalid.to_string());
                self.record = Record::Broken;
            }
        }
    }

    fn find(&self, cast: &mut Cast, verdict: Verdict, what: &str, detail: &str) {
        let cause = format!("`{}` {what}", self.expr.text());
        let mut finding = Finding::new(CHECK, cast.now(), format!("{cause}: {detail}"));
        (finding.cause, finding.verdict, finding.line) = (cause, verdict, Some(self.expr.line()));
        if let [only] = self.peers[..] {
            finding.peer = Some(cast.members[only].name().into());
        }
        cast.journal.find(finding);
    }
}
