//! Comparisons of made-up runs, whose noise and whose changes are known.

use botnight_events::CheckStatus::{Passed, Unexercised};
use botnight_events::{Clock, Event, Evidence, Finding, Metric, Sample, Stats, Verdict, What};
use botnight_recording::{Header, Writer};
use botnight_reports::{Error, Rules, Terminal};
use serde_json::Value;

use crate::story::Story;
use crate::{Desk, texts};

/// How a made-up run differs from the usual one.
#[derive(Clone, Copy, Default)]
struct Build {
    /// Added to one frame in every second.
    stall_ms: u64,
    /// Added to one frame of the run.
    hiccup_ms: u64,
    more_bytes: f64,
}

const USUAL: Build = Build { stall_ms: 0, hiccup_ms: 0, more_bytes: 0.0 };
const STALLING: Build = Build { stall_ms: 10, ..USUAL };

/// Five seconds at 250 frames a second, so that a stall each second is not in the 99th percentile.
fn story(name: &str, clock: Clock, take: u64, build: Build) -> Story {
    let mut story = Story::new(name, 1, clock, &["host"]);
    let noise = if clock == Clock::Real { take * 7 % 5 } else { 0 };
    story.measure(name, |story| {
        // Played on the virtual clock, it brings no frames of its own.
        story.info.clock = Clock::Virtual;
        story.play(5000, 0);
        story.info.clock = clock;
        let frame = |n: u64| {
            let stall_ms = if n % 250 == 9 { build.stall_ms } else { 0 };
            let extra_us = (stall_ms + if n == 700 { build.hiccup_ms } else { 0 }) * 1000;
            Sample::lasting(n * 4000, n * 4000 + 300 + noise * 20 + extra_us)
        };
        if clock == Clock::Real {
            story.samples("host", Metric::FrameOwnMs, (0..1250).map(frame).collect());
        }
        let value = (4000 + noise * 25) as f64 * (1.0 + build.more_bytes);
        let second = Sample { from_us: 0, to_us: 1_000_000, value };
        story.samples("host", Metric::BytesOutPerS, vec![second]);
    });
    story
}

fn real(builds: &[Build]) -> Desk {
    let run = |(take, build): (u64, &Build)| story("walk", Clock::Real, take, *build).end();
    Desk::reporting(&(0..).zip(builds).map(run).collect::<Vec<_>>())
}

fn exact(name: &str, more_bytes: f64) -> Vec<Event> {
    story(name, Clock::Virtual, 0, Build { more_bytes, ..USUAL }).end()
}

impl Desk {
    fn compare(&self, base: &Desk, rules: &Rules) -> Result<Verdict, Error> {
        self.compare_paths(base, "out", rules)
    }

    fn compare_paths(&self, base: &Desk, name: &str, rules: &Rules) -> Result<Verdict, Error> {
        let terminal =
            Terminal::plain(std::io::sink(), std::fs::File::create(self.path("summary")).unwrap());
        botnight_reports::compare(
            &base.path(name),
            &self.path(name),
            rules,
            &self.path("out"),
            &terminal,
        )
    }

    fn against(&self, base: &Desk) -> Verdict {
        self.compare(base, &Rules::default()).unwrap()
    }

    fn comparison(&self) -> Value {
        serde_json::from_str(&self.read("out/compare.json")).unwrap()
    }

    /// The first scenario's whole-run figures that have this verdict.
    fn figures(&self, verdict: &str) -> Vec<String> {
        let all = self.comparison()["scenarios"][0]["figures"].take();
        let all = all.as_array().unwrap().iter();
        let found = all.filter(|it| it["verdict"] == verdict && it["measure"].is_null());
        found.map(|it| format!("{}.{}", it["metric"], it["stat"]).replace('"', "")).collect()
    }
}

#[test]
fn a_stall_each_second_is_caught_through_a_hiccup_and_a_hiccup_alone_is_not() {
    let hiccup = Build { hiccup_ms: 300, ..USUAL };
    let base = real(&[USUAL, hiccup, USUAL, USUAL]);
    let new = real(&[STALLING; 4]);
    assert_eq!(new.against(&base), Verdict::Fail);
    assert_eq!(new.figures("regressed"), ["frame_own_ms.max_1s"]);
    let summary = new.summary().replace(&base.path("out").display().to_string(), "BASE");
    insta::assert_snapshot!("comparison", summary);
    assert_eq!(new.list("out/compare-plots").len(), 8);
    assert_eq!(new.read("out/compare.html").matches("<svg").count(), 4);

    assert_eq!(base.against(&new), Verdict::Pass);
    assert_eq!(base.figures("improved"), ["frame_own_ms.max_1s"]);
    assert_eq!(base.figures("inconclusive"), ["frame_own_ms.max"]);
    let mut strict = Rules::default();
    strict.strict = true;
    assert_eq!(base.compare(&new, &strict).unwrap(), Verdict::Unknown);
}

#[test]
fn what_cannot_be_told_from_noise_is_neither_a_regression_nor_a_pass() {
    let (one, stalling) = (real(&[USUAL]), real(&[STALLING]));
    for new in [&one, &stalling] {
        assert_eq!(new.against(&one), Verdict::Unknown);
        assert!(new.summary().contains("--repeat 5"), "{}", new.summary());
    }
    let uneven = real(&[30, 2000, 200].map(|hiccup_ms| Build { hiccup_ms, ..USUAL }));
    assert_eq!(uneven.against(&real(&[USUAL; 3])), Verdict::Unknown);
    assert!(uneven.summary().contains("is worse in every new run"), "{}", uneven.summary());
}

#[test]
fn one_virtual_run_is_exact_and_a_change_must_pass_both_thresholds() {
    let base = Desk::reporting(&[exact("walk", 0.0)]);
    let new = Desk::reporting(&[exact("walk", 0.2)]);
    assert_eq!(new.against(&base), Verdict::Fail);
    assert_eq!(new.figures("regressed"), ["bytes_out_per_s.mean"]);
    for threshold in ["21%", "bytes_out_per_s.mean=801"] {
        let mut rules = Rules::default();
        rules.thresholds.push(threshold.parse().unwrap());
        assert_eq!(new.compare(&base, &rules).unwrap(), Verdict::Pass, "{threshold}");
    }
    assert_eq!(new.json()["runs"][0]["scenario"], "walk", "the report is still there");
}

#[test]
fn a_scenario_may_be_added_but_not_lost_or_broken() {
    let one = Desk::reporting(&[exact("a", 0.0)]);
    let two = Desk::reporting(&[exact("a", 0.0), exact("b", 0.0)]);
    assert_eq!([two.against(&one), one.against(&two)], [Verdict::Pass, Verdict::Fail]);
    assert!(one.summary().contains("1 scenario missing"));
    let mut broken = story("a", Clock::Virtual, 0, USUAL);
    broken.find(Finding::new("step", 0, "stuck"));
    (broken.info.machine, broken.info.scenario_hash) = ("toaster".into(), "1".into());
    broken.info.profile = "debug".into();
    let broken = Desk::reporting(&[broken.end()]);
    assert_eq!(broken.against(&one), Verdict::Fail);
    assert_eq!(broken.comparison()["warnings"].as_array().unwrap().len(), 3);
}

/// Real runs, of which each `c` crashes, each `s` fails a step and each `?` cannot be judged.
fn ending(marks: &str) -> Desk {
    let run = |(take, mark)| {
        let mut story = story("walk", Clock::Real, take, USUAL);
        let mut finding = Finding::new("step", 0, "stuck");
        finding.verdict = if mark == '?' { Verdict::Unknown } else { Verdict::Fail };
        match mark {
            'c' => story.crash("host", "oh"),
            's' | '?' => story.find(finding),
            _ => {}
        }
        story.end()
    };
    Desk::reporting(&Vec::from_iter((0..).zip(marks.chars()).map(run)))
}

#[test]
fn runs_that_fail_more_than_they_did_are_no_pass() {
    let (base, new) = (ending("....."), ending("ssss."));
    assert_eq!(new.against(&base), Verdict::Fail);
    let headline = "FAIL 4 of 5 new runs failed, and 0 of 5 base runs; 18 figures";
    assert!(new.summary().lines().last().unwrap().starts_with(headline), "{}", new.summary());
    for (base, new, verdict) in [
        ("...", "..s", Verdict::Fail),
        ("sss", "ssc", Verdict::Fail),
        ("s.....", "ssssss", Verdict::Fail),
        ("s..", "ss.", Verdict::Unknown),
        ("...", "..?", Verdict::Unknown),
        ("ss.", ".ss", Verdict::Pass),
        ("sc?", "...", Verdict::Pass),
    ] {
        assert_eq!(ending(new).against(&ending(base)), verdict, "{base} to {new}");
    }
}

#[test]
fn a_check_that_is_no_longer_exercised_is_no_pass() {
    let [judged, idle] = [Passed, Unexercised].map(|status| {
        let mut story = story("walk", Clock::Virtual, 0, USUAL);
        story
            .tell(What::Checks { checks: [("converges".into(), Evidence::new(status, 0))].into() });
        Desk::reporting(&[story.end()])
    });
    assert_eq!([judged.against(&idle), idle.against(&judged)], [Verdict::Pass, Verdict::Unknown]);
    assert!(idle.summary().contains("converges was exercised before"), "{}", idle.summary());
}

/// Real runs with one wait of `own_ms` and `starved_ms` together.
fn waiting(own_ms: u64, starved_ms: u64) -> Desk {
    let run = |take| {
        let (mut story, mut stats) = (story("walk", Clock::Real, take, USUAL), Stats::default());
        let wait = Sample::lasting(0, (own_ms + starved_ms + take) * 1000);
        story.samples("host", Metric::TravelWaitMs, vec![wait]);
        (stats.count, stats.max) = (1, (own_ms + take) as f64);
        for measure in [None, Some(0)] {
            let metrics = [(Metric::TravelWaitMs, stats)].into();
            story.tell(What::Unstarved { peer: "host".into(), measure, metrics });
        }
        story.end()
    };
    Desk::reporting(&[0, 1, 2].map(run))
}

#[test]
fn starvation_excuses_a_longer_wait_only_if_it_explains_it() {
    let (idle, starved) = (waiting(300, 0), waiting(300, 900));
    assert_eq!(starved.against(&idle), Verdict::Unknown);
    assert!(starved.summary().contains("travel_wait_ms.max is worse, but a starved machine"));
    assert_eq!(idle.against(&starved), Verdict::Pass);
    assert_eq!(idle.figures("improved"), [""; 0]);
    assert_eq!(waiting(500, 900).against(&idle), Verdict::Unknown);
    assert_eq!(waiting(1200, 600).against(&idle), Verdict::Fail);
    assert_eq!(waiting(900, 900).against(&starved), Verdict::Fail);
}

#[test]
fn wall_time_stands_in_only_for_own_time_that_is_missing_and_only_cpu_time_convicts() {
    let frames = |times_ms: &[(Metric, u64)]| {
        let run = |take| {
            let mut story = Story::new("walk", 1, Clock::Real, &["host"]);
            for (metric, ms) in times_ms {
                story.samples("host", *metric, vec![Sample::lasting(0, ms * 1000 + take)]);
            }
            story.end()
        };
        Desk::reporting(&[0, 1, 2].map(run))
    };
    let owned = |wall_ms| frames(&[(Metric::FrameOwnMs, 2), (Metric::FrameMs, wall_ms)]);
    assert_eq!(owned(90).against(&owned(2)), Verdict::Pass);
    let unowned =
        |cpu_ms, wall_ms| frames(&[(Metric::FrameCpuMs, cpu_ms), (Metric::FrameMs, wall_ms)]);
    assert_eq!(unowned(2, 90).against(&unowned(2, 2)), Verdict::Unknown);
    assert_eq!(unowned(90, 90).against(&unowned(2, 2)), Verdict::Fail);
}

/// Real runs that lose a share of their frames to a starved machine, and of their bytes with them.
fn slowed(slowdown: f64, more_bytes: f64) -> Desk {
    let run = |take| {
        let build = Build { more_bytes: (1.0 + more_bytes) / slowdown - 1.0, ..USUAL };
        let (mut story, mut stats) = (story("walk", Clock::Real, take, build), Stats::default());
        let intervals_ms = [16.0, 16.0, 16.0 * (3.0 * slowdown - 2.0)];
        let intervals = intervals_ms.map(|ms| Sample::lasting(0, (ms * 1e3) as u64));
        story.samples("host", Metric::FrameIntervalMs, intervals.into());
        (stats.count, stats.mean) = (1, 16.0);
        for measure in [None, Some(0)] {
            let metrics = [(Metric::FrameIntervalMs, stats)].into();
            story.tell(What::Unstarved { peer: "host".into(), measure, metrics });
        }
        story.end()
    };
    Desk::reporting(&[0, 1, 2, 3].map(run))
}

#[test]
fn a_base_that_was_starved_into_sending_less_is_not_held_against_the_new_build() {
    let starved = slowed(1.2, 0.0);
    assert_eq!(slowed(1.0, 0.0).against(&starved), Verdict::Unknown);
    assert_eq!(slowed(1.2, 0.2).against(&starved), Verdict::Fail);
}

#[test]
fn a_cut_recording_is_called_that_and_none_of_its_figures_is_held_against_a_whole_run() {
    let (whole, cut) = (recorded(0.2), recorded(0.0));
    let bytes = std::fs::read(cut.path("session")).unwrap();
    let mut cuts = std::collections::BTreeSet::new();
    for len in (0..bytes.len()).step_by(97) {
        std::fs::write(cut.path("session"), &bytes[..len]).unwrap();
        let Ok(recording) = botnight_recording::Recording::open(&cut.path("session")) else {
            continue;
        };
        if recording.events().count() < exact("walk", 0.0).len() && cuts.insert(recording.end_us())
        {
            let verdict = whole.compare_paths(&cut, "session", &Rules::default()).unwrap();
            assert_eq!(verdict, Verdict::Unknown, "{}", whole.summary());
            let warnings: [String; 1] =
                serde_json::from_value(whole.comparison()["warnings"].take()).unwrap();
            assert!(warnings[0].contains("was cut at"), "{warnings:?}");
        }
    }
    assert!(cuts.contains(&0), "{cuts:?}");
}

#[test]
fn bad_input_is_refused_with_its_cause_and_another_encoding_is_not() {
    let new = Desk::reporting(&[exact("walk", 0.0)]);
    let (good, base) = (new.read("out/report.json"), Desk::new());
    for (text, cause) in [
        (good.replace("walk", "swim"), "no scenario in common"),
        (good.replace("virtual", "real"), "on the real clock"),
        (r#"{"format":2,"partial":"quite"}"#.into(), "format 2"),
        (good[..good.len() / 2].into(), "JSON is broken"),
        (String::new(), "JSON is broken"),
        (new.read("out/report.html"), "JSON is broken"),
        (r#"{"name":"package"}"#.into(), "not a botnight report"),
    ] {
        base.write("out/report.json", &text);
        let error = new.compare(&base, &Rules::default()).unwrap_err();
        assert!(error.is_usage() && error.to_string().contains(cause), "{error}");
    }
    let utf16: Vec<_> =
        format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(base.path("out/report.json"), utf16).unwrap();
    assert_eq!(new.against(&base), Verdict::Pass);
}

fn recorded(more_bytes: f64) -> Desk {
    let events = exact("walk", more_bytes);
    let desk = Desk::reporting(std::slice::from_ref(&events));
    let header = Header::new(story("walk", Clock::Virtual, 0, USUAL).info);
    let file = std::fs::File::create(desk.path("session")).unwrap();
    let mut writer = Writer::new(file, &header).unwrap();
    events.iter().for_each(|event| writer.add(event).unwrap());
    writer.finish().unwrap();
    desk
}

#[test]
fn recordings_compare_as_their_reports_do() {
    let [base, new] = [0.0, 0.2].map(recorded);
    let [reports, recordings] = ["out", "session"].map(|name| {
        assert_eq!(new.compare_paths(&base, name, &Rules::default()).unwrap(), Verdict::Fail);
        new.comparison()["scenarios"].take()
    });
    assert_eq!(reports, recordings);
}

#[test]
fn names_stay_text_and_every_field_is_documented() {
    const NAME: &str = "../<i>|\x1b[2J\0\n";
    let [base, new] = [0.0, 0.2].map(|more| Desk::reporting(&[exact(NAME, more)]));
    assert_eq!(new.against(&base), Verdict::Fail);
    for name in ["summary", "out/compare.md", "out/compare.html"] {
        assert!(!new.read(name).contains(|c: char| c != '\n' && c.is_control()), "{name}");
        assert!(name == "summary" || !new.read(name).contains("<i>"), "{name}");
    }
    let all = new.comparison();
    let scenario = &all["scenarios"][0];
    let plot = new.path("out").join(scenario["plots"][0].as_str().unwrap());
    assert!(texts(&plot, "text").iter().any(|text| text.starts_with("../<i>|")));
    let docs = include_str!("../../../docs/compare.md");
    for object in [&all, scenario, &scenario["figures"][0]] {
        for field in object.as_object().unwrap().keys() {
            assert!(docs.contains(&format!("`{field}`")), "{field}");
        }
    }
}
