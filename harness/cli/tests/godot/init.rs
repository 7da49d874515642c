//! `botnight init`.

use std::fs;

use crate::{botnight, contents, copy_of_hills, said};

#[test]
fn the_sims_scenario_passes_and_is_never_written_over() {
    let desk = tempfile::tempdir().unwrap();
    said(botnight(desk.path()).arg("init"), 0);
    said(botnight(desk.path()).args(["run", "--clock", "virtual"]), 0);

    let path = desk.path().join("botnight/first.toml");
    fs::write(&path, "mine").unwrap();
    assert!(said(botnight(desk.path()).arg("init"), 2).contains("is there already"));
    assert_eq!(fs::read_to_string(path).unwrap(), "mine");
}

#[test]
fn a_project_elsewhere_is_read_with_no_engine() {
    let (desk, project) = (tempfile::tempdir().unwrap(), copy_of_hills());
    assert!(said(botnight(desk.path()).args(["init", "--godot"]), 2).contains("no project.godot"));
    said(botnight(desk.path()).args(["init", "--godot"]).arg(project.path()), 0);
    said(botnight(desk.path()).arg("check"), 0);
    let scenario = fs::read_to_string(desk.path().join("botnight/godot.toml")).unwrap();
    for guess in ["Main/Lobby/Join", "{password}", "Main/World/Players/{id}:position", "move_left"]
    {
        assert!(scenario.contains(guess), "{guess}: {scenario}");
    }
}

#[test]
#[ignore = "needs Godot"]
fn the_guessed_scenario_passes_and_leaves_the_project_as_it_was() {
    let project = copy_of_hills();
    let before = contents(project.path());
    said(botnight(project.path()).args(["init", "--godot"]), 0);
    assert!(said(botnight(project.path()).arg("run"), 0).contains("importing"));
    let again = said(botnight(project.path()).arg("run").env("HILLS_BUG", "late-players"), 1);
    assert!(!again.contains("importing"), "{again}");
    assert!(contents(project.path()) == before);
}
