//! Runs on a machine that lets them down, or under names that are awkward.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};

use crate::{BOTNIGHT, Desk, PEERS, eventually};

const SHORT: &str = "steps = [{ wait = '1s' }]";

/// The exit code and the errors of a command that may write no file of over so many `blocks`.
pub(crate) fn on_a_small_disk(desk: &Desk, blocks: u32, arguments: &str) -> (Option<i32>, String) {
    let script = format!("ulimit -f {blocks}; exec \"$0\" {arguments}");
    let mut command = Command::new("sh");
    let output =
        command.args(["-c", &script, BOTNIGHT]).current_dir(&desk.folder).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_disk_that_fills_is_exit_3_with_the_file_named() {
    let desk = Desk::new(SHORT);
    let (code, said) = on_a_small_disk(&desk, 8, "run story.toml --clock virtual");
    assert!(said.contains("cannot write botnight-out/") && said.contains("too large"), "{said}");
    assert_eq!(code, Some(3));
}

#[test]
fn whichever_file_is_lost_the_others_say_so() {
    let long = "timeout = '1h'\nsteps = [{ peer = 'ana', do = 'play', for = '5m' }]";
    for (story, largest) in [(SHORT, "report.html"), (long, "story-1/session.mcap")] {
        let desk = Desk::new(story);
        let path = |name| desk.folder.path().join("botnight-out").join(name);
        desk.run("--clock virtual", 0);
        let blocks = fs::metadata(path(largest)).unwrap().len() as u32 / 512 - 2;
        let (code, said) = on_a_small_disk(&desk, blocks, "run story.toml --clock virtual");
        assert!(code == Some(3) && said.contains(largest.rsplit('/').next().unwrap()), "{said}");
        let report = desk.report();
        assert!(report["partial"] == true && report["verdict"] == "unknown", "{largest}");
        assert!(fs::read_to_string(path("summary.md")).unwrap().contains("Partial"));
    }
}

#[test]
fn a_full_disk_neither_loses_a_repro_nor_disowns_it() {
    let desk = Desk::new("steps = [{ expect = 'ana.gold > 0', within = '0s' }]");
    let repro = || fs::read(desk.folder.path().join("botnight-out/repro.toml")).unwrap();
    assert_eq!(on_a_small_disk(&desk, 99_999, "shrink story.toml").0, Some(1));
    let before = repro();
    for command in ["shrink story.toml", "run story.toml --clock virtual"] {
        assert_eq!(on_a_small_disk(&desk, 0, command).0, Some(3), "{command}");
        assert_eq!(repro(), before);
        assert_eq!(on_a_small_disk(&desk, 99_999, "shrink story.toml").0, Some(1));
    }
}

#[test]
fn a_read_only_folder_is_exit_3_with_the_cause_and_keeps_the_last_report() {
    let desk = Desk::new(SHORT);
    desk.run("--clock virtual", 0);
    let (before, used) = (desk.report(), desk.folder.path().join("botnight-out"));
    let allow = |mode| fs::set_permissions(&used, Permissions::from_mode(mode)).unwrap();
    // Root writes anywhere until it gives that right up.
    let humbly = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"];
    let humbly = if geteuid().is_root() { &humbly[..] } else { &["env"] };
    for out in ["botnight-out", "botnight-out/new"] {
        let mut command = Command::new(humbly[0]);
        command.args(&humbly[1..]).current_dir(&desk.folder);
        command.args([BOTNIGHT, "run", "story.toml", "--clock", "virtual", "--out", out]);
        allow(0o555);
        let output = command.output().unwrap();
        allow(0o755);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(out) && said.contains("Permission denied"), "{said}");
        assert_eq!((output.status.code(), &desk.report()), (Some(3), &before));
    }
}

#[test]
fn a_hang_up_ends_a_run_in_good_order_unless_it_is_ignored() {
    for (setting, code) in [("--default-signal=HUP", 129), ("--ignore-signal=HUP", 143)] {
        let desk = Desk::new("timeout = '24h'\nsteps = [{ wait = '23h' }]");
        let mut command = Command::new("env");
        command.args([setting, BOTNIGHT, "run", "story.toml", "--clock", "Virtual"]);
        let mut runner = command.current_dir(&desk.folder).stdout(Stdio::null()).spawn().unwrap();
        eventually(|| desk.folder.path().join("botnight-out/story-1").exists().then_some(()));
        let signals = if code == 129 { &[Signal::HUP][..] } else { &[Signal::HUP, Signal::TERM] };
        signals.iter().for_each(|it| kill_process(Pid::from_child(&runner), *it).unwrap());
        assert_eq!(runner.wait().unwrap().code(), Some(code));
        assert_eq!(desk.report()["partial"], true);
    }
}

#[test]
fn a_schema_that_cannot_be_printed_is_exit_3() {
    for arguments in [&["schema"][..], &["probe-check", "--schema"]] {
        let mut command = Command::new(BOTNIGHT);
        let output = command.args(arguments).stdout(File::create("/dev/full").unwrap()).output();
        assert_eq!(output.unwrap().status.code(), Some(3), "{arguments:?}");
    }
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
