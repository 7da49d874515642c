//! Expressions over metrics.

use std::collections::{BTreeMap, BTreeSet};

use botnight_events::{Limit, Metric, Stats};
use serde_json::Value;

use crate::expr::{Checked, Hop, Path, Reading};
use crate::{EvalError, Expr};

/// A condition on peers' metrics.
#[derive(Debug, Clone)]
pub struct Budget {
    expr: Expr,
    metrics: Vec<(String, Metric)>,
    limits: Vec<Limit>,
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

    /// Whether it is met. If any of its metrics has no samples, that is [`EvalError::Missing`].
    pub fn test(&self, stats: impl Fn(&str, Metric) -> Option<Stats>) -> Result<bool, EvalError> {
        let (peers, empty) = self.gather(stats);
        match empty {
            Some(metric) => Err(EvalError::Missing(metric)),
            None => self.expr.test(|peer| peers.get(peer)),
        }
    }

    /// Each figure that it reads and that exists, such as `("host.frame_own_ms.max", 6.4)`.
    pub fn readings(&self, stats: impl Fn(&str, Metric) -> Option<Stats>) -> Vec<(String, f64)> {
        let (peers, _) = self.gather(stats);
        let figure = |reading: Reading| Some((reading.name, reading.value?.as_f64()?));
        self.expr.find(&|peer| peers.get(peer)).into_iter().filter_map(figure).collect()
    }

    /// Each peer's value in the expression, and the first metric that has no samples.
    fn gather(
        &self,
        stats: impl Fn(&str, Metric) -> Option<Stats>,
    ) -> (BTreeMap<&str, Value>, Option<String>) {
        let mut peers = BTreeMap::<&str, Value>::new();
        let mut empty = None;
        for (peer, metric) in &self.metrics {
            match stats(peer, *metric).filter(|stats| stats.count > 0) {
                Some(stats) => {
                    let figures = Stats::NAMES.iter().map(|name| (*name, stats.get(name)));
                    peers.entry(peer).or_default()[metric.name()] = figures.collect();
                }
                None => empty = empty.or_else(|| Some(format!("{peer}.{metric}"))),
            }
        }
        (peers, empty)
    }
}

/// The metric and statistic that `hops` lead to, within a peer.
fn statistic(hops: &[Hop]) -> Option<(Metric, &str)> {
    let [Hop::Key(metric), Hop::Key(stat), ..] = hops else { return None };
    Some((*Metric::ALL.iter().find(|known| known.name() == metric)?, stat))
}
