//! What the terminal and `summary.md` say.

use std::io;

use botnight_events::{Clock, Metric, Sample, Verdict};
use botnight_reports::{Reports, Terminal};
use insta::assert_snapshot;

use crate::story::Story;
use crate::{Desk, play};

#[test]
fn a_freeze_reads_as_a_row_for_each_trip() {
    let desk = Desk::reporting(&[Story::portal_lag(1, Clock::Real, true).end()]);
    assert_snapshot!("freeze", desk.summary());
    assert_snapshot!("freeze_markdown", desk.read("out/summary.md"));
    assert_eq!(
        desk.read("progress"),
        "portal-lag, seed 1: started\nportal-lag, seed 1: fail in 49.8 s\n"
    );
}

#[test]
fn the_virtual_clock_leaves_frames_unjudged_and_a_crash_shows_its_last_lines() {
    let mut crash = Story::new("late-join", 7, Clock::Virtual, &["host", "ana"]);
    crash.info.relaxed.push("health allows /slow disk/".into());
    crash.play(2500, 0);
    crash.crash("ana", "index out of bounds");
    let desk = Desk::reporting(&[Story::portal_lag(7, Clock::Virtual, false).end(), crash.end()]);
    assert_snapshot!("virtual", desk.summary());
}

#[test]
fn many_columns_and_long_names_keep_to_100_columns() {
    let peers = ["the_first_of_three_peers", "the_second_of_three_peers", "the_third_of_them"];
    let mut story = Story::new("wide", 1, Clock::Real, &peers);
    story.measure(&"語 long ".repeat(30), |story| {
        story.play(1000, 70);
        story.samples(peers[1], Metric::TravelWaitMs, vec![Sample::lasting(0, 1000)]);
    });
    for peer in peers {
        story.budget(peer, Metric::FrameOwnMs, 50.0);
        story.budget(peer, Metric::UpdateGapMs, 200.0);
    }
    story.link(peers[1], "wifi", &"up.setting=1ms,".repeat(12));
    story.crash(peers[2], &"x".repeat(300));
    let summary = Desk::reporting(&[story.end()]).summary();
    assert!(summary.lines().all(|line| console::measure_text_width(line) <= 100), "{summary}");
    let counts =
        ["worst frame", "worst gap", "worst travel wait"].map(|it| summary.matches(it).count());
    assert_eq!(counts, [3, 3, 1], "{summary}");
}

#[test]
fn an_interrupted_command_is_partial_everywhere_and_never_a_pass() {
    let runs = [1, 2, 3].map(|seed| Story::new("a", seed, Clock::Virtual, &["host"]).end());
    let desk = Desk::new();
    let reports = desk.claim(&runs).unwrap();
    play(&reports, 0, &runs[0]);
    play(&reports, 1, &runs[1][..2]);
    assert_eq!(reports.finish(true).unwrap(), Verdict::Unknown);
    assert_eq!(desk.json()["partial"], true);
    assert_eq!(desk.json()["runs"][1]["verdict"], "unknown");
    for name in ["summary", "out/summary.md", "out/report.html", "out/junit.xml"] {
        assert!(desk.read(name).contains("interrupted, with results for 2 of 3 runs"), "{name}");
    }
}

#[test]
fn no_runs_are_not_a_pass() {
    assert_eq!(Desk::new().report(&[]).unwrap(), Verdict::Unknown);
}

#[test]
fn a_closed_pipe_changes_nothing() {
    let desk = Desk::new();
    let (_, pipe) = io::pipe().unwrap();
    let terminal = Terminal::plain(pipe.try_clone().unwrap(), pipe);
    let reports = Reports::claim(&desk.path("out"), [("a", 1)], terminal).unwrap();
    play(&reports, 0, &Story::new("a", 1, Clock::Real, &["host"]).end());
    assert_eq!(reports.finish(false).unwrap(), Verdict::Pass);
    assert_eq!(desk.json()["verdict"], "pass");
}
