//! The steps that read peers' state: `expect`, `hold` and `let`.

use std::time::Duration;

use botnight_events::Finding;
use botnight_scenarios::{EvalError, Expr};

use super::{CHECK, Progress, Status, failure};
use crate::engine::{Answers, Cast, PeerId, Reading};
use crate::time::{MILLISECOND, SECOND, micros, spoken};

/// How often state is read.
const POLL_US: u64 = 50 * MILLISECOND;
/// How long past its end an `expect` waits for answers that were asked for in time.
const GRACE_US: u64 = SECOND;

/// What a step wants of its expression.
#[derive(Clone, Copy)]
pub(super) enum Aim<'a> {
    Expect,
    Hold,
    /// Its value, under this name.
    Keep(&'a str),
}

/// An expression that is read again and again.
pub(super) struct Watching<'a> {
    expr: &'a Expr,
    aim: Aim<'a>,
    since_us: u64,
    until_us: u64,
    /// When the last reading began.
    asked_us: Option<u64>,
    reading: Option<Reading>,
}

impl<'a> Watching<'a> {
    pub(super) fn new(now: u64, expr: &'a Expr, aim: Aim<'a>, length: Duration) -> Self {
        let until_us = now + micros(length);
        Self { expr, aim, since_us: now, until_us, asked_us: None, reading: None }
    }

    pub(super) fn poll(&mut self, cast: &mut Cast<'a>) -> Progress {
        loop {
            let answers = match &self.reading {
                Some(reading) => reading.answers(cast),
                None => {
                    let due_us = self.asked_us.map_or(0, |us| (us + POLL_US).min(self.until_us));
                    if !cast.reached(due_us) {
                        return Ok(Status::Waiting);
                    }
                    self.asked_us = Some(cast.now());
                    match Reading::begin(cast, self.expr) {
                        Ok(reading) => self.reading.insert(reading).answers(cast),
                        Err(absent) => Answers::Gone(absent),
                    }
                }
            };
            match answers {
                Answers::Awaited(id) => return self.wait_for(cast, id),
                Answers::Gone(_) if self.may_retry() => {}
                Answers::Gone(id) => return Err(failure(cast, id, cast.members[id].absence())),
                Answers::All if self.judge(cast)? == Status::Done => return Ok(Status::Done),
                Answers::All => {}
            }
            self.reading = None;
        }
    }

    /// Whether the present reading is the one that was due at the step's end.
    fn is_last(&self) -> bool {
        self.asked_us >= Some(self.until_us)
    }

    fn may_retry(&self) -> bool {
        matches!(self.aim, Aim::Expect) && !self.is_last()
    }

    fn wait_for(&self, cast: &mut Cast, id: PeerId) -> Progress {
        let member = &cast.members[id];
        let (name, paused) = (member.name(), member.life.as_ref().and_then(|it| it.paused_until));
        // `hold` and `let` promise nothing of when, and the health check finds a peer that hangs.
        if !matches!(self.aim, Aim::Expect) || !cast.reached(self.until_us + GRACE_US) {
            return Ok(Status::Waiting);
        }
        let why = if paused.is_some() { "is paused" } else { "did not send its state in time" };
        Err(failure(cast, id, format!("{name} {why}")))
    }

    fn judge(&self, cast: &mut Cast<'a>) -> Progress {
        if let Aim::Keep(name) = self.aim {
            let value = self.expr.value(|name| cast.value(name));
            let value = value.map_err(|error| {
                self.failure(cast, "no value", &cast.why_not(self.expr, &error))
            })?;
            cast.lets.insert(name, value);
            return Ok(Status::Done);
        }
        match (self.aim, self.expr.test(|name| cast.value(name))) {
            (Aim::Expect, Ok(true)) => Ok(Status::Done),
            (_, Ok(true)) => Ok(Status::done_if(self.is_last())),
            (_, Ok(false) | Err(EvalError::Missing(_))) if self.may_retry() => Ok(Status::Waiting),
            (_, Err(error)) => {
                Err(self.failure(cast, "no value", &cast.why_not(self.expr, &error)))
            }
            (aim, Ok(false)) => {
                let what = if matches!(aim, Aim::Expect) { "still false" } else { "false" };
                Err(self.failure(cast, what, &self.expr.readings(|name| cast.value(name))))
            }
        }
    }

    fn failure(&self, cast: &Cast, what: &str, detail: &str) -> Box<Finding> {
        let after = spoken(self.asked_us.unwrap_or(self.since_us) - self.since_us);
        let mut finding = Finding::new(CHECK, cast.now(), what);
        finding.message = format!("{what} after {after}: {detail}");
        if let [only] = self.expr.peers() {
            finding.peer = Some(only.clone());
        }
        Box::new(finding)
    }
}
