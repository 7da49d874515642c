//! One figure on both sides, and its verdict.

use std::fmt;

use botnight_events::{Clock, Metric};
use serde::Serialize;

use super::estimate::{Doubt, Estimate, Reading};
use super::rules::{FIGURES, Margin, Rules};
use super::side::Key;

/// What became of a figure, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Trend {
    Regressed,
    Inconclusive,
    Improved,
    Unchanged,
}

impl fmt::Display for Trend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Regressed => "regressed",
            Self::Inconclusive => "inconclusive",
            Self::Improved => "improved",
            Self::Unchanged => "unchanged",
        })
    }
}

/// As `compare.json` stores it.
#[derive(Debug, Serialize)]
pub(super) struct Row {
    pub measure: Option<String>,
    pub peer: String,
    pub metric: Metric,
    pub stat: &'static str,
    pub verdict: Trend,
    pub base: f64,
    /// None if no new run has it.
    pub new: Option<f64>,
    pub change: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub exact: bool,
    pub runs: [usize; 2],
    pub threshold: Margin,
    pub p_regressed: Option<f64>,
    pub p_improved: Option<f64>,
    #[serde(skip)]
    pub is_always_worse: bool,
}

impl Row {
    /// It is inconclusive until it is [judged](Self::judge).
    pub(super) fn new(key: &Key, sides: [&[Reading]; 2], clock: Clock, rules: &Rules) -> Self {
        let figure = &FIGURES[key.figure];
        let (threshold, knee) = (rules.margin(figure), figure.usual.knee());
        let has_new = !sides[1].is_empty();
        let sides = if has_new { sides } else { [sides[0]; 2] };
        let estimate = Estimate::new(sides, knee, clock == Clock::Virtual);
        let chances = estimate.chances(threshold).filter(|_| has_new);
        Self {
            measure: key.measure.clone(),
            peer: key.peer.clone(),
            metric: figure.metric,
            stat: figure.stat,
            verdict: Trend::Inconclusive,
            base: estimate.base,
            new: has_new.then_some(estimate.new),
            change: has_new.then_some(estimate.new - estimate.base),
            interval: estimate.interval().filter(|_| has_new),
            exact: matches!(estimate.doubt, Doubt::None),
            runs: if has_new { estimate.runs() } else { [estimate.runs()[0], 0] },
            threshold,
            p_regressed: chances.map(|[rose, _]| rose),
            p_improved: chances.map(|[_, fell]| fell),
            is_always_worse: estimate.is_always_worse(threshold),
        }
    }

    /// Gives it its verdict, once its p-values allow for the number of figures.
    pub(super) fn judge(&mut self, alpha: f64) {
        let Some([low, _]) = self.interval else { return };
        let is_shown = |chance: Option<f64>| chance.is_some_and(|chance| chance < alpha);
        if is_shown(self.p_regressed) {
            self.verdict = Trend::Regressed;
        } else if is_shown(self.p_improved) {
            self.verdict = Trend::Improved;
        } else if self.exact || self.is_cleared() && -low <= self.threshold.above(self.base) {
            self.verdict = Trend::Unchanged;
        }
    }

    /// Whether its interval rules a regression out.
    pub(super) fn is_cleared(&self) -> bool {
        self.interval.is_some_and(|[_, high]| high <= self.threshold.above(self.base))
    }

    /// Such as `host.frame_own_ms.max in walk`.
    pub(super) fn name(&self) -> String {
        let mut name = format!("{}.{}.{}", self.peer, self.metric, self.stat);
        name.extend(self.measure.iter().map(|measure| format!(" in {measure}")));
        name
    }
}
