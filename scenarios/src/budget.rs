//! Expressions over metrics.

use botnight_events::{Limit, Metric, Stats};

use crate::{EvalError, Expr};

/// A condition on peers' metrics.
#[derive(Debug, Clone)]
pub struct Budget {
    expr: Expr,
    metrics: Vec<(String, Metric)>,
    limits: Vec<Limit>,
}

impl Budget {
    /// As written.
    pub fn text(&self) -> &str {
        self.expr.text()
    }

    /// Its line in the scenario, from 1.
    pub fn line(&self) -> u32 {
        self.expr.line()
    }

    /// Each peer's metric that it reads, with groups spelled out. Never empty.
    pub fn metrics(&self) -> &[(String, Metric)] {
        &self.metrics
    }

    /// The ceilings that it sets, for drawing.
    pub fn limits(&self) -> &[Limit] {
        &self.limits
    }

    /// Whether it is met. If any of its metrics has no samples, that is [`EvalError::Missing`].
    pub fn test(&self, _stats: impl Fn(&str, Metric) -> Option<Stats>) -> Result<bool, EvalError> {
        todo!()
    }

    /// Each figure that it reads and that exists, such as `("host.frame_own_ms.max", 6.4)`.
    pub fn readings(&self, _stats: impl Fn(&str, Metric) -> Option<Stats>) -> Vec<(String, f64)> {
        todo!()
    }
}
