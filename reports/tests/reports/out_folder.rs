//! `--out` never deletes or overwrites what botnight did not write.

use std::fs;
use std::io::Write;

use botnight_events::{Clock, Event, Verdict};
use botnight_reports::Error;

use crate::Desk;
use crate::story::Story;

const TOP: [&str; 5] =
    ["botnight-manifest", "junit.xml", "report.html", "report.json", "summary.md"];

fn run(scenario: &str) -> [Vec<Event>; 1] {
    [Story::new(scenario, 1, Clock::Virtual, &["host"]).end()]
}

fn run_folders(desk: &Desk) -> Vec<String> {
    desk.list("out").into_iter().filter(|name| !TOP.contains(&name.as_str())).collect()
}

#[track_caller]
fn assert_in_the_way(desk: &Desk, name: &str) {
    let error = desk.report(&run("a")).unwrap_err();
    assert!(matches!(&error, Error::InTheWay(path) if *path == desk.path(name)), "{error}");
    assert!(error.is_usage());
}

#[test]
fn a_second_run_leaves_nothing_of_the_first_and_all_of_the_users() {
    let desk = Desk::reporting(&[run("a"), run("b")].concat());
    let users = ["out/notes.txt", "out/a-1/notes.txt", "out/old/report.json"];
    users.iter().for_each(|name| desk.write(name, "mine"));
    desk.report(&run("c")).unwrap();
    assert_eq!(run_folders(&desk), ["a-1", "c-1", "notes.txt", "old"]);
    assert_eq!(desk.list("out/a-1"), ["notes.txt"]);
    assert_eq!(users.map(|name| desk.read(name)), ["mine"; 3]);

    desk.report(&run("a")).unwrap();
    assert_eq!(desk.list("out/a-1"), ["host.log", "notes.txt", "session.mcap"]);
    fs::remove_file(desk.path(users[1])).unwrap();
    desk.report(&run("c")).unwrap();
    assert_eq!(run_folders(&desk), ["c-1", "notes.txt", "old"]);
}

#[test]
fn a_users_file_with_a_name_that_is_needed_is_refused_up_front() {
    let in_runs = ["a-1", "a-1/host.log", "a-1/update-gap.png", "a-1/session.mcap"];
    for name in TOP.iter().chain(&in_runs).map(|name| format!("out/{name}")) {
        let desk = Desk::new();
        desk.write(&name, "mine");
        assert_in_the_way(&desk, &name);
        assert_eq!((desk.read(&name).as_str(), desk.list("out").len()), ("mine", 1));
    }
}

#[test]
fn an_edited_file_is_the_users_and_a_refusal_removes_nothing() {
    let desk = Desk::reporting(&run("a"));
    let edited = desk.read("out/report.json").replace("pass", "PASS");
    desk.write("out/report.json", &edited);
    assert_in_the_way(&desk, "out/report.json");
    assert_eq!(desk.read("out/report.json"), edited);
    assert_eq!((desk.list("out").len(), desk.list("out/a-1").len()), (TOP.len() + 1, 2));
}

#[test]
fn a_folder_that_was_copied_without_hidden_files_is_still_botnights() {
    assert!(!TOP.iter().any(|name| name.starts_with('.')));
    let (first, copy) = (Desk::reporting(&run("a")), Desk::new());
    for name in TOP.iter().chain(&["a-1/host.log"]).map(|name| format!("out/{name}")) {
        copy.write(&name, &first.read(&name));
    }
    copy.report(&run("b")).unwrap();
    assert_eq!(run_folders(&copy), ["b-1"]);
}

#[cfg(unix)]
#[test]
fn symlinks_are_neither_followed_nor_removed() {
    for name in ["report.json", "a-1", "a-1/host.log", "botnight-manifest"] {
        let (desk, name) = (Desk::reporting(&run("a")), format!("out/{name}"));
        fs::rename(desk.path(&name), desk.path("moved")).unwrap();
        std::os::unix::fs::symlink(desk.path("moved"), desk.path(&name)).unwrap();
        assert_in_the_way(&desk, &name);
        if name.contains("a-1") {
            desk.report(&run("b")).unwrap();
            assert!(desk.read("out/a-1/host.log").contains("started"));
        }
        assert!(desk.path(&name).is_symlink());
    }
}

#[test]
fn a_manifest_cannot_point_outside_its_folder() {
    let desk = Desk::reporting(&run("a"));
    desk.write("outside", "");
    desk.write("out/inside", "");
    let mut manifest = desk.read("out/botnight-manifest");
    for path in
        ["inside", "../outside", "a-1/../../outside", desk.path("outside").to_str().unwrap()]
    {
        manifest += &format!("\n{}", serde_json::json!({ "path": path, "is": "empty" }));
    }
    desk.write("out/botnight-manifest", &manifest);
    desk.report(&run("a")).unwrap();
    assert!(desk.path("outside").exists() && !desk.path("out/inside").exists());
}

#[test]
fn what_a_killed_run_left_is_cleared_unless_the_user_replaced_it() {
    let (desk, runs) = (Desk::new(), run("a"));
    let reports = desk.claim(&runs).unwrap();
    let mut reporter = reports.run(0);
    runs[0].iter().for_each(|event| reporter.add(event));
    reporter.create_file("session.mcap").unwrap().write_all(b"half").unwrap();
    drop(reporter);
    drop(reports);
    let torn = desk.read("out/botnight-manifest") + "\n{\"path\":\"a-1/up";
    desk.write("out/botnight-manifest", &torn);
    desk.write("mine", "mine");
    fs::rename(desk.path("mine"), desk.path("out/a-1/host.log")).unwrap();

    desk.report(&run("b")).unwrap();
    assert_eq!(desk.list("out/a-1"), ["host.log"]);
    assert_eq!(desk.read("out/a-1/host.log"), "mine");
}

#[test]
fn a_file_that_appears_during_the_run_survives_and_the_summary_is_still_printed() {
    let (desk, runs) = (Desk::new(), run("a"));
    let reports = desk.claim(&runs).unwrap();
    crate::play(&reports, 0, &runs[0]);
    desk.write("out/report.json", "mine");
    assert!(matches!(reports.finish(false), Err(Error::InTheWay(_))));
    assert_eq!(desk.read("out/report.json"), "mine");
    assert!(
        desk.summary().contains("UNKNOWN 1 run passed\n  partial: some files could not be written")
    );
    assert_in_the_way(&desk, "out/report.json");
}

#[test]
fn two_at_once_are_refused() {
    let desk = Desk::new();
    let first = desk.claim(&run("a")).unwrap();
    assert!(matches!(desk.claim(&run("b")), Err(Error::Busy(_))));
    drop(first);
    desk.report(&run("b")).unwrap();
}

#[test]
fn a_file_is_no_out_folder() {
    let desk = Desk::new();
    desk.write("out", "mine");
    assert!(matches!(desk.claim(&run("a")), Err(Error::NotAFolder(_))));
}

#[test]
fn a_callers_file_stays_in_the_runs_folder_and_can_be_the_recording() {
    let (desk, runs) = (Desk::new(), run("a"));
    let reports = desk.claim(&runs).unwrap();
    let mut reporter = reports.run(0);
    for name in ["../x", "/x", "x/y", "..", ""] {
        assert!(!reporter.create_file(name).unwrap_err().is_usage(), "{name}");
    }
    reporter.create_file("session.mcap").unwrap().write_all(b"whole").unwrap();
    reporter.finish().unwrap();
    reports.finish(false).unwrap();
    assert_eq!(desk.json()["runs"][0]["recording"], "a-1/session.mcap");
    desk.report(&run("b")).unwrap();
    assert_eq!(run_folders(&desk), ["b-1"]);
}

#[test]
fn earlier_results_go_only_as_new_ones_take_their_place() {
    let desk = Desk::reporting(&[run("a"), run("b")].concat());
    let everything = || (desk.list("out"), TOP.map(|name| desk.read(&format!("out/{name}"))));
    let before = everything();
    drop(desk.claim(&run("a")).unwrap());
    assert_eq!(desk.claim(&run("a")).unwrap().finish(true).unwrap(), Verdict::Unknown);
    assert_eq!(everything(), before);

    let killed_in = |runs: [Vec<Event>; 1]| crate::play(&desk.claim(&runs).unwrap(), 0, &runs[0]);
    killed_in(run("c"));
    assert_eq!(run_folders(&desk), ["a-1", "b-1", "c-1"]);
    assert_eq!(desk.read("out/report.json"), before.1[3]);
    killed_in(run("a"));
    assert_eq!(desk.list("out"), ["a-1", "b-1", "botnight-manifest", "c-1"]);
    desk.report(&run("d")).unwrap();
    assert_eq!(run_folders(&desk), ["d-1"]);
}

#[test]
fn an_earlier_file_that_is_edited_during_the_run_stays() {
    let (desk, runs) = (Desk::reporting(&run("a")), run("b"));
    let reports = desk.claim(&runs).unwrap();
    crate::play(&reports, 0, &runs[0]);
    desk.write("out/a-1/host.log", "mine");
    reports.finish(false).unwrap();
    assert_eq!(desk.read("out/a-1/host.log"), "mine");
}

#[test]
fn a_folder_with_the_first_releases_hidden_manifest_is_still_botnights() {
    let desk = Desk::reporting(&run("a"));
    fs::rename(desk.path("out/botnight-manifest"), desk.path("out/.botnight-manifest")).unwrap();
    desk.report(&run("b")).unwrap();
    assert_eq!(run_folders(&desk), ["b-1"]);
}
