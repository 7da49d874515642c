//! Judging budgets, once every sample is in.

use botnight_events::{Clock, Finding, Judged, Metric, Metrics, Verdict, What};
use botnight_scenarios::{Budget, EvalError};

use super::cast::Cast;
use crate::time::spoken;

const CHECK: &str = "budget";
/// How many figures a finding quotes.
const QUOTED_FIGURES: usize = 6;

/// Judges a budget over one measure, or over the whole run.
pub(super) fn judge(cast: &mut Cast, budget: &Budget, measure: Option<usize>) -> Verdict {
    let measured = cast.metrics.measured(measure);
    let stats = |peer: &str, metric| measured.stats(peer, metric);
    let mut judged = Judged::new(budget.text(), measure, Verdict::Unknown);
    judged.read = budget.readings(stats);
    judged.limits = budget.limits().to_vec();
    let needs_real_clock = budget.metrics().iter().any(|(_, metric)| metric.needs_real_clock());
    let mut finding = None;
    if needs_real_clock && cast.run.clock == Clock::Virtual {
        judged.verdict = Verdict::Skipped;
    } else if cast.halted != Some(Verdict::Unknown) {
        match budget.test(stats) {
            Ok(true) => judged.verdict = Verdict::Pass,
            Ok(false) => finding = Some(missed(cast, budget, &judged)),
            // What cut the steps short has its own finding, and explains the lack.
            Err(EvalError::Missing(_)) if cast.halted.is_some() => {}
            Err(error) => finding = Some(unjudged(cast, budget, measure, &error)),
        }
    }
    let verdict = finding.as_ref().map_or(judged.verdict, |finding| finding.verdict);
    judged.verdict = verdict;
    cast.journal.tell(What::Budget(judged));
    if let Some(mut finding) = finding {
        finding.line = Some(budget.line());
        cast.journal.find(finding);
    }
    verdict
}

fn title(cast: &Cast, budget: &Budget, measure: Option<usize>) -> String {
    let within = measure.map(|index| format!(" in {}", cast.metrics.measure_name(index)));
    format!("`{}`{}", budget.text(), within.unwrap_or_default())
}

fn unjudged(cast: &Cast, budget: &Budget, measure: Option<usize>, error: &EvalError) -> Finding {
    let measured = cast.metrics.measured(measure);
    let empty = budget.metrics().iter().find(|(peer, it)| measured.worst(peer, *it).is_none());
    let why = empty.map_or(error.to_string(), |(peer, it)| format!("{peer}.{it} has no samples"));
    let message = format!("{} cannot be judged: {why}", title(cast, budget, measure));
    let mut finding = Finding::new(CHECK, cast.now(), message);
    (finding.verdict, finding.peer) = (Verdict::Unknown, empty.map(|(peer, _)| peer.clone()));
    finding
}

fn missed(cast: &Cast, budget: &Budget, judged: &Judged) -> Finding {
    let measured = cast.metrics.measured(judged.measure);
    let (peer, metric) = culprit(budget, measured);
    let starved = cast.metrics.unstarved(judged.measure).is_some_and(|unstarved| {
        budget.test(|peer, metric| unstarved.stats(peer, metric)) == Ok(true)
    });
    let how =
        if starved { "was missed only because the machine was starved" } else { "was missed" };
    let cause = format!("{} {how}", title(cast, budget, judged.measure));
    let mut finding = Finding::new(CHECK, cast.now(), cause);
    finding.message += &format!(": {}", figures(judged, peer));
    if let Some(worst) = measured.worst(peer, metric) {
        finding.when_us = worst.from_us;
        finding.message += &format!("; {peer}'s worst sample was at {}", spoken(worst.from_us));
    }
    if metric == Metric::UpdateGapMs
        && let Some(gap) = cast.metrics.worst_gap(peer, judged.measure)
    {
        finding.message += &format!(" ({})", gap.detail);
    }
    finding.peer = Some(peer.into());
    finding.verdict = if starved { Verdict::Unknown } else { Verdict::Fail };
    finding
}

/// The metric that is furthest over its ceiling, or else the first that the budget reads.
fn culprit<'b>(budget: &'b Budget, measured: &Metrics) -> (&'b str, Metric) {
    let over = budget.limits().iter().filter_map(|limit| {
        let figure = measured.stats(&limit.peer, limit.metric)?.get(&limit.stat)?;
        (figure >= limit.value).then_some((figure / limit.value, limit))
    });
    let (peer, metric) = &budget.metrics()[0];
    let worst = over.max_by(|a, b| a.0.total_cmp(&b.0));
    worst.map_or((peer, *metric), |(_, limit)| (&limit.peer, limit.metric))
}

/// The figures that were read, with those of `peer` first.
fn figures(judged: &Judged, peer: &str) -> String {
    let mut read: Vec<_> = judged.read.iter().collect();
    read.sort_by_key(|(name, _)| name.split('.').next() != Some(peer));
    let quote =
        |(name, value): &&(String, f64)| format!("{name} = {}", (value * 1e3).round() / 1e3);
    read.iter().take(QUOTED_FIGURES).map(quote).collect::<Vec<_>>().join(", ")
}
