//! Expressions over metrics.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use botnight_events::{Limit, Metric, Stats};
use serde_json::Value as Json;

use crate::expr::{Checked, Hop, Interval, Path, Reading, Value};
use crate::{EvalError, Expr, Truth};

/// A condition on peers' metrics.
#[derive(Debug, Clone)]
pub struct Budget {
    expr: Expr,
    metrics: Vec<(String, Metric)>,
    limits: Vec<Limit>,
}

/// What is known of a metric that has samples: each statistic lies between these two.
///
/// They differ where the machine gives only bounds, as wall time is one for CPU time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measured {
    /// The least that each statistic may be.
    pub least: Stats,
    /// The most.
    pub most: Stats,
}

impl From<Stats> for Measured {
    fn from(exact: Stats) -> Self {
        Self { least: exact, most: exact }
    }
}

impl Budget {
    /// None unless it reads statistics, and reads each by name.
    pub(crate) fn new(Checked { expr, ceilings, .. }: Checked) -> Option<Self> {
        let mut seen = BTreeSet::new();
        let mut metrics = Vec::new();
        for (peer, hops) in expr.reads.iter().flat_map(Path::spelled_out) {
            match statistic(hops) {
                Some((metric, _)) if seen.insert((peer, metric)) => {
                    metrics.push((peer.to_owned(), metric));
                }
                None if hops.last() != Some(&Hop::Outline) => return None,
                _ => {}
            }
        }
        let limits = ceilings.iter().flat_map(|(path, value)| {
            path.spelled_out().into_iter().filter_map(|(peer, hops)| {
                // A count is not in the metric's unit, so it has no place on the metric's plot.
                let (metric, stat) = statistic(hops).filter(|(_, stat)| *stat != "count")?;
                Some(Limit { peer: peer.into(), metric, stat: stat.into(), value: *value })
            })
        });
        let limits = limits.collect();
        (!metrics.is_empty()).then_some(Self { expr, metrics, limits })
    }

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

    /// Whether it is met. What is missing is named as `PEER.METRIC`.
    ///
    /// The error is always [`EvalError::Invalid`].
    pub fn judge(
        &self,
        measured: impl Fn(&str, Metric) -> Option<Measured>,
    ) -> Result<Truth, EvalError> {
        let mut peers = BTreeMap::<&str, BTreeMap<_, _>>::new();
        for (peer, metric) in &self.metrics {
            let (name, measured) = (format!("{peer}.{metric}"), measured(peer, *metric));
            let figure = |stat: &str| {
                let Measured { least, most } = measured.filter(|it| it.most.count > 0)?;
                Some(Interval::between(least.get(stat)?, most.get(stat)?, &name))
            };
            let figures = Stats::NAMES.iter().map(|&stat| {
                let figure = figure(stat).unwrap_or_else(|| Interval::unmeasured(&name));
                (stat.into(), Value::Number(figure))
            });
            let figures = Value::Object(Rc::new(figures.collect()));
            peers.entry(peer).or_default().insert(metric.name().into(), figures);
        }
        self.expr
            .judge_with(|peer| Value::Object(peers.get(peer).cloned().unwrap_or_default().into()))
    }

    /// Each figure that it reads and that exists, such as `("host.frame_own_ms.max", 6.4)`.
    pub fn readings(&self, stats: impl Fn(&str, Metric) -> Option<Stats>) -> Vec<(String, f64)> {
        let mut peers = BTreeMap::<&str, Json>::new();
        for (peer, metric) in &self.metrics {
            if let Some(stats) = stats(peer, *metric).filter(|stats| stats.count > 0) {
                let figures = Stats::NAMES.iter().map(|name| (*name, stats.get(name)));
                peers.entry(peer).or_default()[metric.name()] = figures.collect();
            }
        }
        let figure = |reading: Reading| Some((reading.name, reading.value?.as_f64()?));
        self.expr.find(&|peer| peers.get(peer)).into_iter().filter_map(figure).collect()
    }
}

/// The metric and statistic that `hops` lead to, within a peer.
fn statistic(hops: &[Hop]) -> Option<(Metric, &str)> {
    let [Hop::Key(metric), Hop::Key(stat), ..] = hops else { return None };
    Some((*Metric::ALL.iter().find(|known| known.name() == metric)?, stat))
}
