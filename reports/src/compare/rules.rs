//! Which figures are compared, and how great a change must be to count.

use std::str::FromStr;

use botnight_events::Metric;
use serde::Serialize;

/// The name of the median of each second's worst frame, as a statistic of `frame_own_ms`.
pub(super) const MAX_1S: &str = "max_1s";

/// A statistic of a metric that comparisons weigh.
#[derive(Debug)]
pub(super) struct Figure {
    pub metric: Metric,
    pub stat: &'static str,
    pub usual: Margin,
}

/// A change counts only if it passes both of these.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(super) struct Margin {
    /// A share of the lower value.
    pub relative: f64,
    /// In the metric's unit.
    pub absolute: f64,
}

const fn figure(metric: Metric, stat: &'static str, relative: f64, absolute: f64) -> Figure {
    Figure { metric, stat, usual: Margin { relative, absolute } }
}

/// Gaps and waits come in whole frames, so their margins are over one frame at 60 Hz.
pub(super) const FIGURES: &[Figure] = &[
    figure(Metric::FrameOwnMs, "p50", 0.25, 0.5),
    figure(Metric::FrameOwnMs, "p99", 0.25, 2.0),
    figure(Metric::FrameOwnMs, MAX_1S, 0.25, 3.0),
    figure(Metric::FrameOwnMs, "max", 0.5, 5.0),
    figure(Metric::UpdateGapMs, "p50", 0.2, 20.0),
    figure(Metric::UpdateGapMs, "p99", 0.25, 25.0),
    figure(Metric::UpdateGapMs, "max", 0.5, 50.0),
    figure(Metric::RequestMs, "p50", 0.25, 25.0),
    figure(Metric::RequestMs, "max", 0.5, 50.0),
    figure(Metric::TravelWaitMs, "max", 0.25, 100.0),
    figure(Metric::BytesInPerS, "mean", 0.05, 50.0),
    figure(Metric::BytesInPerS, "max", 0.25, 500.0),
    figure(Metric::BytesOutPerS, "mean", 0.05, 50.0),
    figure(Metric::BytesOutPerS, "max", 0.25, 500.0),
    figure(Metric::RssMb, "max", 0.1, 10.0),
    // Only for a peer that has no `frame_own_ms`.
    figure(Metric::FrameMs, "p50", 0.25, 0.5),
    figure(Metric::FrameMs, "p99", 0.25, 2.0),
    figure(Metric::FrameMs, "max", 0.5, 5.0),
];

impl Margin {
    /// How far above `value` another must be to count as higher.
    pub(super) fn above(self, value: f64) -> f64 {
        self.absolute.max(self.relative * value)
    }

    /// The value from which on the relative margin is the greater.
    pub(super) fn knee(self) -> f64 {
        self.absolute / self.relative
    }
}

/// How a comparison judges.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rules {
    /// Changes to the usual thresholds. A later one overrides an earlier one.
    pub thresholds: Vec<Threshold>,
    /// The greatest chance of any false regression in a whole comparison.
    pub alpha: f64,
    /// Whether one inconclusive figure is enough to keep the comparison from passing.
    pub strict: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { thresholds: Vec::new(), alpha: 0.02, strict: false }
    }
}

impl Rules {
    pub(super) fn margin(&self, figure: &Figure) -> Margin {
        let set = self.thresholds.iter().filter(|threshold| threshold.covers(figure));
        set.fold(figure.usual, |margin, threshold| Margin {
            relative: threshold.relative.unwrap_or(margin.relative),
            absolute: threshold.absolute.unwrap_or(margin.absolute),
        })
    }
}

/// A threshold as it is typed: `10%`, `frame_own_ms=2ms` or `frame_own_ms.max=50%,5ms`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Threshold {
    metric: Option<Metric>,
    stat: Option<&'static str>,
    relative: Option<f64>,
    absolute: Option<f64>,
}

impl Threshold {
    fn covers(&self, figure: &Figure) -> bool {
        self.metric.is_none_or(|metric| metric == figure.metric)
            && self.stat.is_none_or(|stat| stat == figure.stat)
    }

    fn named(name: &str) -> Result<Self, String> {
        let mut known = Vec::new();
        for Figure { metric, stat, .. } in FIGURES {
            let whole = Self { metric: Some(*metric), ..Self::default() };
            known.push((format!("{metric}.{stat}"), Self { stat: Some(stat), ..whole }));
            known.push((metric.to_string(), whole));
        }
        if let Some((_, threshold)) = known.iter().find(|(known, _)| known == name) {
            return Ok(threshold.clone());
        }
        let nearest = botnight_text::nearest(name, known.iter().map(|(name, _)| name.as_str()));
        Err(format!("`{name}` is not compared: did you mean `{}`?", nearest.unwrap_or_default()))
    }

    fn set(&mut self, amount: &str) -> Result<(), String> {
        let number = |text: &str| text.trim().parse().ok().filter(|it| (0.0..1e15).contains(it));
        let unit = match self.metric {
            Some(Metric::BytesInPerS | Metric::BytesOutPerS) => "B/s",
            Some(Metric::RssMb) => "MB",
            _ => "ms",
        };
        if let Some(percent) = amount.strip_suffix('%').and_then(number) {
            self.relative = Some(percent / 100.0);
        } else if self.metric.is_none() {
            return Err("write a share, such as 10%, or name a metric: frame_own_ms=2ms".into());
        } else {
            let absolute = number(amount.strip_suffix(unit).unwrap_or(amount));
            let refusal = || format!("`{amount}` is not an amount such as 10% or 2{unit}");
            self.absolute = Some(absolute.ok_or_else(refusal)?);
        }
        Ok(())
    }
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let (mut threshold, amounts) = match typed.split_once('=') {
            Some((name, amounts)) => (Self::named(name.trim())?, amounts),
            None => (Self::default(), typed),
        };
        amounts.split(',').try_for_each(|amount| threshold.set(amount.trim()))?;
        Ok(threshold)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_thresholds_override_only_what_they_name() {
        let typed = ["10%", "frame_own_ms=1ms", "frame_own_ms.max=80%, 9"];
        let thresholds = typed.iter().map(|it| it.parse().unwrap()).collect();
        let rules = Rules { thresholds, ..Rules::default() };
        let margins = [0, 3, 4].map(|at| rules.margin(&FIGURES[at]));
        let margins = margins.map(|it| (it.relative, it.absolute));
        assert_eq!(margins, [(0.1, 1.0), (0.8, 9.0), (0.1, 20.0)]);
    }

    #[test]
    fn a_bad_threshold_is_refused_with_the_cause() {
        for (typed, cause) in [
            ("frame_onw_ms=1", "did you mean `frame_own_ms`"),
            ("5", "name a metric"),
            ("-5%", "such as 10%"),
            ("rss_mb=3ms", "such as 10% or 2MB"),
            ("rss_mb=NaN", "not an amount"),
        ] {
            assert!(typed.parse::<Threshold>().unwrap_err().contains(cause), "{typed}");
        }
    }

    #[test]
    fn the_manual_has_every_threshold() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/compare.md");
        let docs = std::fs::read_to_string(path).unwrap();
        for Figure { metric, stat, usual } in FIGURES {
            let listed = format!("`{stat}` {}%, {}", usual.relative * 100.0, usual.absolute);
            let mut rows = docs.lines().filter(|row| row.contains(&format!("`{metric}`")));
            assert!(rows.any(|row| row.contains(&listed)), "{metric} {listed}");
        }
    }
}
