//! `botnight hunt` on a project with no scenario.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::{botnight, contents, copy_of, said};

#[test]
#[ignore = "needs Godot"]
fn it_gets_through_nested_menus_and_a_lobby_and_finds_a_bug_by_leaving() {
    let project = copy_of("godot-menus");
    let (project, before) = (project.path(), contents(project.path()));
    // The third test case has a leaver.
    let hunt = ["hunt", "--runs", "3", "--shard", "3/3", "--shrink-time", "0s", "--no-screens"];
    said(botnight(project).args(hunt).env("MENUS_BUG", "1"), 1);
    let record = fs::read(project.join("botnight-out/hunt.json")).unwrap();
    let found = &serde_json::from_slice::<Value>(&record).unwrap()["findings"][0];
    let repro = project.join("botnight-out").join(found["repro"].as_str().unwrap());
    let text = fs::read_to_string(&repro).unwrap();
    for learnt in ["Voyages", "{address}:{port}", "Nickname", "Ready", "Escape", "Back to the menu"]
    {
        assert!(text.contains(learnt), "{learnt}: {text}");
    }
    let run = |code| {
        let mut run = botnight(project);
        run.arg("run").arg(&repro);
        said(run.envs((code == 1).then_some(("MENUS_BUG", "1"))), code)
    };
    assert!(run(1).contains("never freed"));
    run(0);
    assert!(contents(project) == before);
}

#[test]
#[ignore = "needs Godot"]
fn a_match_must_begin_though_a_client_has_crashed_at_its_start() {
    let project = copy_of("godot-bugs/waits-for-leaver");
    // The ninth test case has that crash.
    let hunt = ["hunt", "--runs", "9", "--shard", "9/9", "--no-screens"];
    let found = said(botnight(project.path()).args(hunt), 1);
    assert!(found.contains("the match never begins after a client crashes"), "{found}");
    said(botnight(project.path()).args(hunt).env("FIXED", "1"), 0);
    let record = fs::read(project.path().join("botnight-out/hunt.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&record).unwrap()["played"]["crash-at-start"], 1);
}

#[test]
#[ignore = "needs Godot"]
fn a_game_that_it_cannot_get_into_is_described_and_its_buttons_do_no_harm() {
    let (project, home) = (copy_of("godot-menus"), tempfile::tempdir().unwrap());
    let [log, opener, opened] =
        ["captains.log", "xdg-open", "opened"].map(|it| home.path().join(it));
    fs::write(&log, "mine").unwrap();
    fs::write(&opener, format!("#!/bin/sh\ntouch '{}'", opened.display())).unwrap();
    fs::set_permissions(&opener, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", home.path().display(), std::env::var("PATH").unwrap());
    let mut hunt = botnight(project.path());
    hunt.arg("hunt").env("MENUS_LOCKED", "1").env("HOME", home.path()).env("PATH", path);
    let said = said(hunt.env("MENUS_LOG", &log), 3);
    for told in ["game.start.host", "at launch", r#""Voyages""#, r#""Quit""#] {
        assert!(said.contains(told), "{told}: {said}");
    }
    assert!(log.exists() && !opened.exists());
}
