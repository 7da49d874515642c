//! Runs on a machine that lets them down, or under names that are awkward.

use std::fs::{self, File};
use std::process::Command;

use crate::{BOTNIGHT, Desk, PEERS, eventually};

const SHORT: &str = "steps = [{ wait = '1s' }]";

#[test]
fn a_disk_that_fills_is_exit_3_with_the_file_named() {
    let desk = Desk::new(SHORT);
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" run story.toml --clock virtual";
    let mut command = Command::new("sh");
    let output = command.args(["-c", script, BOTNIGHT]).current_dir(&desk.folder).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("cannot write botnight-out/") && said.contains("too large"), "{said}");
    assert_eq!(output.status.code(), Some(3));
}

#[test]
fn json_that_cannot_be_printed_is_exit_3() {
    let desk = Desk::new(SHORT);
    let full = File::create("/dev/full").unwrap();
    let output = desk.command("--clock virtual --json").stdout(full).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("cannot write standard output"));
    assert_eq!((output.status.code(), desk.each_run("verdict")), (Some(3), vec!["pass".into()]));
}

#[test]
fn a_second_run_is_kept_out_of_a_folder_in_use() {
    let desk = Desk::new("timeout = '24h'\nsteps = [{ wait = '23h' }]");
    let mut first = desk.spawn("--clock virtual");
    eventually(|| desk.folder.path().join("botnight-out/story-1").exists().then_some(()));
    let second = desk.command("--clock virtual").output().unwrap();
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(String::from_utf8(second.stderr).unwrap().contains("another botnight is writing"));
    assert_eq!(second.status.code(), Some(2));
}

#[test]
fn spaces_and_accents_in_every_path_reach_real_processes_and_the_rerun_command() {
    let story = format!("{PEERS}steps = [{{ expect = 'ana.gold > 0', within = '0s' }}]");
    let desk = Desk::named("l'été à Zürich.toml", &story);
    let temporary = desk.folder.path().join("tmp ü");
    fs::create_dir(&temporary).unwrap();
    let mut command = desk.command("");
    let output = command.env("TMPDIR", temporary).args(["--out", "sortie ç"]).output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(said.contains("ana.gold = 0") && said.contains("sortie ç/report.html"), "{said}");

    let rerun = said.lines().find_map(|line| line.trim().strip_prefix("rerun: botnight")).unwrap();
    let script = format!("\"$0\"{}", rerun.replace("real", "virtual"));
    let again =
        Command::new("sh").args(["-c", &script, BOTNIGHT]).current_dir(&desk.folder).output();
    assert_eq!(again.unwrap().status.code(), Some(1));
}
