//! The steps that read peers' state: `expect`, `hold` and `let`.

use std::time::Duration;

use botnight_events::Finding;
use botnight_scenarios::{EvalError, Expr, Truth};

use super::{CHECK, Progress, Status, failure};
use crate::engine::{Reading, RunState};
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
    reading: Reading<'a>,
}

impl<'a> Watching<'a> {
    pub(super) fn new(state: &RunState, expr: &'a Expr, aim: Aim<'a>, length: Duration) -> Self {
        let (since_us, until_us) = (state.now(), state.now() + micros(length));
        // A peer that is not ready has a state too, and a step may be waiting for just that.
        let reading = Reading::new(state, expr, |peer| peer.process.is_some());
        Self { expr, aim, since_us, until_us, asked_us: None, reading }
    }

    pub(super) fn poll(&mut self, state: &mut RunState<'a>) -> Progress {
        loop {
            if !self.reading.is_open() {
                let due_us = self.asked_us.map_or(0, |us| (us + POLL_US).min(self.until_us));
                if !state.reached(due_us) {
                    return Ok(Status::Waiting);
                }
                self.asked_us = Some(state.now());
                self.reading.ask(state);
            }
            if !self.reading.is_ready(state) {
                return Ok(Status::Waiting);
            }
            let status = self.judge(state)?;
            if status == Status::Done || self.is_last() {
                return Ok(status);
            }
            self.reading.end_round(state);
        }
    }

    /// Whether the present reading is the one that was due at the step's end.
    fn is_last(&self) -> bool {
        self.asked_us >= Some(self.until_us)
    }

    fn may_retry(&self) -> bool {
        matches!(self.aim, Aim::Expect) && !self.is_last()
    }

    fn judge(&self, state: &mut RunState<'a>) -> Progress {
        let values = |name: &str| self.reading.value(state, name);
        if let Aim::Keep(name) = self.aim {
            return match self.expr.value(values) {
                Ok(value) => {
                    state.lets.insert(name, value);
                    Ok(Status::Done)
                }
                Err(EvalError::Missing(missing)) => self.lacking(state, &[missing]),
                Err(invalid) => Err(self.failure(state, "no value", &invalid.to_string())),
            };
        }
        match (self.aim, self.expr.judge(values)) {
            (_, Err(invalid)) => Err(self.failure(state, "no value", &invalid.to_string())),
            (Aim::Expect, Ok(Truth::True)) => Ok(Status::Done),
            (_, Ok(Truth::True)) => Ok(Status::done_if(self.is_last())),
            _ if self.may_retry() => Ok(Status::Waiting),
            (_, Ok(Truth::Unknown { missing, .. })) => self.lacking(state, &missing),
            (aim, Ok(Truth::False)) => {
                let what = if matches!(aim, Aim::Expect) { "still false" } else { "false" };
                let mut finding = self.failure(state, what, &self.expr.readings(values));
                finding.read = self.expr.read(values);
                Err(finding)
            }
        }
    }

    /// Waits for an answer that is late, since it may decide. Fails if none is to come.
    fn lacking(&self, state: &mut RunState, missing: &[String]) -> Progress {
        let late = missing.iter().find(|name| self.reading.awaits(state, name));
        // `hold` and `let` promise nothing of when, and the health check finds a peer that hangs.
        let is_timed = matches!(self.aim, Aim::Expect);
        if late.is_some() && !(is_timed && state.reached(self.until_us + GRACE_US)) {
            return Ok(Status::Waiting);
        }
        let name = late.unwrap_or(&missing[0]);
        let why = self.reading.why_missing(state, name);
        Err(match self.reading.peer(name) {
            Some(id) => failure(state, id, why),
            None => self.failure(state, "no value", &why),
        })
    }

    fn failure(&self, state: &RunState, what: &str, detail: &str) -> Box<Finding> {
        let after = spoken(self.asked_us.unwrap_or(self.since_us) - self.since_us);
        let mut finding = Finding::new(CHECK, state.now(), what);
        finding.message = format!("{what} after {after}: {detail}");
        if let [only] = self.expr.peers() {
            finding.peer = Some(only.clone());
        }
        Box::new(finding)
    }
}
