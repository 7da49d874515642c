//! A budget knows what it reads and what it allows, and is never met for want of data.

use botnight_events::{Limit, Metric, Stats};
use botnight_scenarios::{Budget, LoadError, Measured, Truth};

use crate::toy::{PEERS, assert_says, parse};

fn budget(text: &str) -> Result<Budget, LoadError> {
    let text = format!("{PEERS}steps = [{{ wait = '1s' }}]\nbudgets = ['{text}']");
    Ok(parse(&text)?.budgets.remove(0))
}

/// Only update gaps have samples, and `bot3`'s are the worst. `request_ms` is there, but empty.
fn stats(peer: &str, metric: Metric) -> Option<Stats> {
    let mut stats = Stats::default();
    if metric == Metric::UpdateGapMs {
        (stats.count, stats.max) = (10, if peer == "bot3" { 250.0 } else { 60.5 });
    }
    matches!(metric, Metric::UpdateGapMs | Metric::RequestMs).then_some(stats)
}

fn judge(budget: &Budget) -> Truth {
    budget.judge(|peer, metric| stats(peer, metric).map(Measured::from)).unwrap()
}

#[test]
fn it_is_judged_by_the_figures_that_it_shows() {
    let all = budget("bot.all(|b| b.update_gap_ms.max < 200)").unwrap();
    assert_eq!(judge(&all), Truth::False);
    let figure = |peer, max| (format!("{peer}.update_gap_ms.max"), max);
    assert_eq!(
        all.readings(stats),
        [figure("bot1", 60.5), figure("bot2", 60.5), figure("bot3", 250.0)]
    );
    let one = budget("bot[0].update_gap_ms.max < 200 && ana.update_gap_ms.count == 10").unwrap();
    assert_eq!(judge(&one), Truth::True);
    let gaps = |peer: &str| (peer.to_owned(), Metric::UpdateGapMs);
    assert_eq!(one.metrics(), [gaps("bot1"), gaps("ana")]);
}

#[test]
fn an_empty_metric_is_neither_true_nor_false() {
    for (text, empty) in [
        ("host.frame_ms.max < 50", "host.frame_ms"),
        ("ana.request_ms.max < 50", "ana.request_ms"),
        ("ana.request_ms.count == 0", "ana.request_ms"),
        ("ana.request_ms.count > 0", "ana.request_ms"),
        ("ana.request_ms.max >= 0", "ana.request_ms"),
        ("!bot.some(|b| b.travel_wait_ms.max > 50)", "bot1.travel_wait_ms"),
    ] {
        let budget = budget(text).unwrap();
        let is_lacked =
            matches!(judge(&budget), Truth::Unknown { missing, .. } if missing[0] == empty);
        assert!(is_lacked, "{text}");
        assert_eq!(budget.readings(stats), []);
    }
}

#[test]
fn what_is_false_of_the_metrics_that_have_samples_is_false() {
    for text in [
        "host.frame_ms.max < 50 && ana.update_gap_ms.max < 1",
        "ana.update_gap_ms.max < 1 && host.frame_ms.max < 50",
        "!(host.frame_ms.max > 50 || ana.update_gap_ms.max > 1)",
        "bot.all(|b| b.request_ms.max < 9 && b.update_gap_ms.max < 200)",
        "host.frame_ms.max + ana.update_gap_ms.max < 60",
        "max(host.frame_ms.max, ana.update_gap_ms.max) < 60",
    ] {
        assert_eq!(judge(&budget(text).unwrap()), Truth::False, "{text}");
    }
}

#[test]
fn its_ceilings_are_those_that_must_hold() {
    for (text, ceilings) in [
        ("host.frame_ms.max < 50", "host.frame_ms.max 50"),
        (
            "host.rss_mb.max <= 99.5 && 9 > ana.request_ms.p95",
            "host.rss_mb.max 99.5, ana.request_ms.p95 9",
        ),
        ("bot[-1].frame_ms.p99 < 5", "bot3.frame_ms.p99 5"),
        (
            "bot.all(|b| b.rss_mb.max < 7 && b.rss_mb.count < 9)",
            "bot1.rss_mb.max 7, bot2.rss_mb.max 7, bot3.rss_mb.max 7",
        ),
        ("[host, ana].all(|p| p.rss_mb.max < 7)", "host.rss_mb.max 7, ana.rss_mb.max 7"),
        ("host.frame_ms.max < 50 || ana.frame_ms.max < 50", ""),
        ("!(host.frame_ms.max < 50) && host.frame_ms.min > 1 && host.frame_ms.p50 == 2", ""),
        ("bot.some(|b| b.rss_mb.max < 7) && host.rss_mb.max * 2 < 50", ""),
    ] {
        let show = |it: &Limit| format!("{}.{}.{} {}", it.peer, it.metric, it.stat, it.value);
        let shown: Vec<_> = budget(text).unwrap().limits().iter().map(show).collect();
        assert_eq!(shown.join(", "), ceilings);
    }
}

#[test]
fn it_must_name_what_it_reads() {
    assert_says(budget("bot.all(|b| b.update_gap.max < 1)"), "did you mean `update_gap_ms`?");
    assert_says(budget("true || host.frame_ms.maximum < 1"), "did you mean `max`?");
    assert_says(budget("host.values().all(|it| it.max < 1)"), "each by its name");
    assert_says(budget("host.frame_ms == ana.frame_ms"), "each by its name");
    assert_says(budget("bot.len() == 3"), "each by its name");
}
