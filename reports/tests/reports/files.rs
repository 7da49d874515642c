//! What the files hold.

use std::fs;

use botnight_events::{Cause, Clock, Metric, What};
use serde_json::Value;

use crate::story::Story;
use crate::{Desk, texts};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/reports/format-1.json");

/// Whether `new` still has everything that `old` had, of the same type.
fn assert_keeps(old: &Value, new: &Value, path: &str) {
    assert!(old.is_null() || std::mem::discriminant(old) == std::mem::discriminant(new), "{path}");
    match old {
        Value::Object(fields) => fields.iter().for_each(|(name, old)| {
            let path = format!("{path}.{name}");
            assert_keeps(old, new.get(name).unwrap_or_else(|| panic!("{path} is gone")), &path);
        }),
        Value::Array(items) => items.iter().enumerate().for_each(|(at, old)| {
            assert_keeps(old, &new[at], &format!("{path}[{at}]"));
        }),
        _ => {}
    }
}

#[test]
fn report_json_keeps_every_field_of_format_1() {
    let runs =
        [Story::portal_lag(1, Clock::Real, true), Story::portal_lag(2, Clock::Virtual, false)];
    let desk = Desk::reporting(&runs.map(Story::end));
    let frozen: Value = serde_json::from_slice(&fs::read(FORMAT_1).unwrap()).unwrap();
    let report = desk.json();
    assert_keeps(&frozen, &report, "");
    assert_eq!((&report["format"], &report["verdict"]), (&1.into(), &"fail".into()));
    let run = &report["runs"][0];
    let worst = run["peers"]["host"]["metrics"]["frame_own_ms"]["max"].as_f64();
    assert_eq!(worst, Some(905.0));
    assert_eq!(worst, run["budgets"][0]["read"]["host.frame_own_ms.max"].as_f64());
    assert_eq!(run["measures"][1]["peers"]["host"]["metrics"]["frame_own_ms"]["max"], 140.0);
    let files = run["files"].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
    let listed = desk.list("out/portal-lag-1").into_iter().map(|it| format!("portal-lag-1/{it}"));
    assert_eq!(files.collect::<Vec<_>>(), listed.collect::<Vec<_>>());
}

#[test]
fn logs_are_timestamped_and_errors_are_counted() {
    let mut story = Story::new("a", 1, Clock::Real, &["host"]);
    story.play(1500, 0);
    story.crash("host", "\x1b[31mout of gold\x1b[0m");
    let desk = Desk::reporting(&[story.end()]);
    let lines = [
        "[    0.000] -- started, pid 4242",
        "[    1.500] out of gold",
        "[    1.500] -- ended: exit code 101",
    ];
    assert_eq!(desk.read("out/a-1/host.log").lines().collect::<Vec<_>>(), lines);
    assert_eq!(desk.json()["runs"][0]["peers"]["host"]["errors"], 1);
}

#[test]
fn a_long_run_keeps_its_first_and_last_steps() {
    let mut story = Story::new("a", 1, Clock::Virtual, &["host"]);
    for id in 0..1000 {
        story.tell(What::StepStarted { id, text: format!("step {id}"), line: 1 });
        story.tell(What::StepEnded { id, passed: id < 999, cut_off: false });
    }
    let run = &Desk::reporting(&[story.end()]).json()["runs"][0];
    assert_eq!(run["steps_left_out"], 600);
    assert_eq!(
        [0, 199, 200].map(|at| &run["steps"][at]["text"]),
        ["step 0", "step 199", "step 800"]
    );
    assert_eq!(run["steps"][399]["passed"], false);
}

#[test]
fn users_text_stays_text_everywhere() {
    const TEXT: &str = "<i>&|```]]>\"\x1b]0;\x07\0\r\u{ffff}\u{9b}";
    let mut story = Story::new(TEXT, 1, Clock::Real, &["host", TEXT]);
    story.info.description = TEXT.into();
    story.info.defect = Some(TEXT.into());
    story.info.relaxed.push(TEXT.into());
    story.tell(What::StepStarted { id: 0, text: TEXT.into(), line: 1 });
    story.measure(TEXT, |story| story.play(1000, 300));
    story.link(TEXT, TEXT, TEXT);
    story.worst_gap(TEXT, TEXT, Cause::ServerFrame);
    story.budget(TEXT, Metric::UpdateGapMs, 200.0);
    story.crash(TEXT, TEXT);
    let desk = Desk::reporting(&[story.end()]);

    let run = &desk.json()["runs"][0];
    assert_eq!(run["scenario"], TEXT);
    let plot = format!("out/{}/update-gap.svg", run["folder"].as_str().unwrap());
    for name in ["progress", "summary", "out/summary.md", "out/report.html", "out/junit.xml", &plot]
    {
        let is_raw = |c: char| c != '\n' && c.is_control() || c == '\u{ffff}';
        assert!(!desk.read(name).contains(is_raw), "{name}");
    }
    assert!(texts(&desk.path(&plot), "text").iter().any(|text| text.starts_with("<i>&|")));
    assert!(texts(&desk.path("out/junit.xml"), "failure")[0].contains("<i>&|```]]>"));
    assert!(!desk.read("out/report.html").contains("<i>"));
    let markdown = desk.read("out/summary.md");
    let prose: String = markdown.split("\n````").step_by(2).collect();
    assert!(prose.contains(r"\<i\>\&\|\`\`\`") && !prose.contains("<i>"), "{markdown}");
}

#[test]
fn the_page_needs_nothing_else() {
    let page =
        Desk::reporting(&[Story::portal_lag(1, Clock::Real, true).end()]).read("out/report.html");
    assert_eq!(page.matches("<svg").count(), 2);
    for fetch in ["<script", "<link", "src=", "url(", "@import", "href=\"http"] {
        assert!(!page.contains(fetch), "{fetch}");
    }
}
