//! Many seeds make one report of bounded size, whatever order they finish in.

use botnight_events::{Clock, Event, Finding, Verdict};
use insta::assert_snapshot;

use crate::story::Story;
use crate::{Desk, play};

fn seed(scenario: &str, seed: u64) -> Vec<Event> {
    let mut story = Story::new(scenario, seed, Clock::Virtual, &["host", "ana"]);
    if scenario == "trade" && (seed.is_multiple_of(25) || (40..44).contains(&seed)) {
        story.crash("host", &format!("no item {seed}"));
    }
    if scenario == "trade" && seed == 77 {
        let mut finding = Finding::new("budget", 0, "ana.request_ms has no samples");
        finding.verdict = Verdict::Unknown;
        story.find(finding);
    }
    story.end()
}

fn runs() -> Vec<Vec<Event>> {
    ["walk", "trade"].iter().flat_map(|name| (1..=100).map(|n| seed(name, n))).collect()
}

#[test]
fn failures_are_grouped_by_cause_and_end_with_their_command() {
    let desk = Desk::reporting(&runs());
    assert_snapshot!("seeds", desk.summary());
    assert_snapshot!("seeds_markdown", desk.read("out/summary.md"));
    assert_snapshot!("seeds_progress", desk.read("progress"));
    assert_eq!(desk.json()["runs"].as_array().unwrap().len(), 200);
    let folders: Vec<_> =
        desk.list("out").into_iter().filter(|it| it.ends_with(char::is_numeric)).collect();
    assert_eq!(folders, ["trade-1", "trade-25", "trade-40", "trade-41", "trade-77", "walk-1"]);
    assert!(desk.read("out/report.html").contains("kept for 6 of the 200 runs"));
}

#[test]
fn the_order_of_finishing_changes_no_report() {
    let (runs, shuffled) = (runs(), Desk::new());
    let reports = shuffled.claim(&runs).unwrap();
    std::thread::scope(|scope| {
        for worker in 0..4 {
            let own = runs.iter().enumerate().rev().skip(worker).step_by(4);
            scope.spawn(|| own.for_each(|(index, events)| play(&reports, index, events)));
        }
    });
    assert_eq!(reports.finish(false).unwrap(), Verdict::Fail);
    let in_order = Desk::reporting(&runs);
    assert_eq!(shuffled.list("out"), in_order.list("out"));
    for name in ["out/report.json", "out/report.html", "out/summary.md", "out/junit.xml"] {
        assert!(shuffled.read(name) == in_order.read(name), "{name} differs");
    }
}

#[test]
fn endless_causes_keep_a_bounded_number_of_runs() {
    let run = |seed| {
        let mut story = Story::new("a", seed, Clock::Virtual, &["host"]);
        story.find(Finding::new("step", 0, format!("cause {seed}")));
        story.end()
    };
    let desk = Desk::reporting(&(1..=100).map(run).collect::<Vec<_>>());
    assert_eq!(desk.list("out").iter().filter(|name| name.starts_with("a-")).count(), 48);
    assert!(desk.summary().contains("and 60 more causes in junit.xml"));
    assert_eq!(crate::texts(&desk.path("out/junit.xml"), "failure").len(), 100);
}
