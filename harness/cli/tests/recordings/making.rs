//! What `run` and `sim --record` leave.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use botnight_events::What;
use botnight_recording::Recording;
use serde_json::{Value, json};

use crate::{Desk, SESSION, STORY};

#[test]
fn no_password_is_recorded_and_the_scenario_still_plays() {
    let desk = Desk::new(
        r#"# Once it was old-sesame.
peers.server = { role = "dedicated", password = "sesame", options.motd = "it is sesame" }
peers.ana = { role = "client", password = "sesame" }
peers.bo = { role = "client", password = "not-sesame", autostart = false }
steps = [
  { start = "bo", refused = "wrong-password" },
  { console = "server", line = "say sesame" },
  { console = "server", line = "not-sesame" },
  { wait = "1s" },
]"#,
    );
    desk.run("run story.toml --clock virtual", 0);
    let recording = Recording::open(&desk.path(SESSION)).unwrap();
    let mut all = format!("{:?}", recording.header());
    for event in recording.events() {
        all += &*match event.unwrap().what {
            What::Inputs { inputs, .. } => String::from_utf8_lossy(&inputs.0).into_owned(),
            other => format!("{other:?}"),
        };
    }
    assert!(all.contains("say ...") && !all.contains("sesame"));
    desk.run(&format!("replay {SESSION} --live --clock virtual"), 0);
}

#[test]
fn of_many_runs_only_those_that_are_kept_leave_a_recording() {
    let count = |story: &str, code| {
        let desk = Desk::new(&format!("peers.ana = {{ role = 'solo' }}\nsteps = [{story}]"));
        desk.run("run story.toml --clock virtual --seeds 1..25", code);
        desk.run("replay botnight-out", 0).matches("identical").count()
    };
    assert_eq!(count("{ wait = '10ms' }", 0), 1);
    assert_eq!(count("{ expect = 'ana.gold > 5', within = '10ms' }", 1), 3);
}

#[test]
fn a_real_run_replays_across_a_restart() {
    let desk = Desk::new(
        "peers.host = { role = 'host' }
         steps = [{ kill = 'host' }, { start = 'host' }, { wait = '200ms' }]",
    );
    desk.command("run story.toml").output().unwrap();
    desk.says(&format!("replay {SESSION}"), 0, "identical");
    assert_eq!(desk.inspect(SESSION)[0]["peers"]["host"]["lives"], 2);
}

#[test]
fn a_game_by_hand_is_recorded_but_never_over_another_file() {
    let desk = Desk::new(STORY);
    desk.says("sim --solo --record story.toml", 2, "is not a botnight recording");
    assert_eq!(fs::read_to_string(desk.path("story.toml")).unwrap(), STORY);

    let mut game = desk.command("sim --solo --record game.mcap");
    let mut game = game.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    game.stdin.take().unwrap().write_all(b"dash camp\nstop\n").unwrap();
    assert!(game.wait().unwrap().success());
    desk.says("replay game.mcap", 0, "identical");
    desk.says("replay game.mcap --live", 2, "no scenario drove its game");
    assert_eq!(desk.inspect("game.mcap")[0]["cut"], false);
}

#[test]
fn a_killed_runner_leaves_a_recording_that_replays() {
    let desk =
        Desk::new("timeout = '10h'\npeers.ana = { role = 'solo' }\nsteps = [{ wait = '9h' }]");
    let mut run = desk.command("run story.toml --clock virtual");
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    let has_begun = || Recording::open(&desk.path(SESSION)).is_ok_and(|it| it.end_us() > 0);
    while !has_begun() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    run.kill().and_then(|()| run.wait()).unwrap();
    desk.says(&format!("replay {SESSION}"), 0, "the recording was cut");
}

#[test]
#[ignore = "needs the Python package mcap, in $MCAP_PYTHON or python3"]
fn mcaps_python_library_reads_it_and_writes_a_copy_that_replays() {
    let desk = Desk::new(STORY);
    desk.run("run story.toml --clock virtual", 0);
    let mut python = Command::new(env::var_os("MCAP_PYTHON").unwrap_or("python3".into()));
    python
        .args(["-c", include_str!("read.py")])
        .args([SESSION, "copy.mcap"].map(|it| desk.path(it)));
    let output = python.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let logs = desk.inspect(&format!("{SESSION} --events --kind log"));
    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap(),
        json!({ "scenario": STORY, "logs": logs })
    );
    assert_eq!(desk.inspect("copy.mcap"), desk.inspect(SESSION));
    desk.says("replay copy.mcap", 0, "identical");
}

#[test]
#[ignore = "needs Node, and `npm ci` in reports/web"]
fn mcaps_javascript_library_reads_every_message_by_the_indexes() {
    let desk = Desk::new(STORY);
    desk.run("run story.toml --clock virtual", 0);
    let mut node = Command::new("node");
    node.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../reports/web"));
    node.args(["--input-type=module", "--eval", include_str!("read.mjs")]).arg(desk.path(SESSION));
    let output = node.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let logs = desk.inspect(&format!("{SESSION} --events --kind log"));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap(), json!(logs));
}
