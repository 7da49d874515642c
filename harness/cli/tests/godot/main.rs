//! Godot projects. The tests that are ignored need the engine: `$GODOT`, or `godot` on PATH.

mod bad_input;
mod hills;
mod import;
mod init;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}

/// botnight in a folder of its own.
fn botnight(desk: &Path) -> Command {
    let mut command = cargo_bin_cmd!();
    command.current_dir(desk);
    command
}

/// What a command printed, with its lines unwrapped, if it ended with `code`.
#[track_caller]
fn said(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{said}");
    Vec::from_iter(said.split_whitespace()).join(" ")
}

/// Each file within a project but Godot's cache and botnight's own, by its path there.
fn contents(project: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![project.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_file() {
                files.insert(path.strip_prefix(project).unwrap().into(), fs::read(&path).unwrap());
            } else if ![".godot", "botnight", "botnight-out"].iter().any(|it| path.ends_with(it)) {
                folders.push(path);
            }
        }
    }
    files
}

/// Hills as it would come from its author: never imported, and with no scenario.
fn copy_of_hills() -> tempfile::TempDir {
    let desk = tempfile::Builder::new().prefix("my game é").tempdir().unwrap();
    for (path, bytes) in contents(&fixture("godot")) {
        fs::create_dir_all(desk.path().join(&path).parent().unwrap()).unwrap();
        fs::write(desk.path().join(path), bytes).unwrap();
    }
    desk
}

#[test]
#[ignore = "needs Godot"]
fn games_that_are_odd_in_one_way_pass_though_their_hosts_share_a_port() {
    let desk = tempfile::tempdir().unwrap();
    let scenarios = fixture("godot-quirks/botnight");
    let said = said(botnight(desk.path()).args(["run", "--jobs", "2"]).arg(scenarios), 0);
    assert!(said.contains("4 runs passed"), "{said}");
}
