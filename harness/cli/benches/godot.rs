//! What the Godot add-on costs, and whether a host and 7 clients fit on 2 cores.
//!
//! It needs the engine, as `$GODOT` or on PATH, and `taskset`.

mod target;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use serde_json::{Map, Value};
use target::judge;

const GAME: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/godot/botnight/shared/game.toml");

fn main() -> ExitCode {
    let desk = tempfile::tempdir().unwrap();
    // Each of the two players has two synchronizers, and every sheep is always moving.
    let flock = play(desk.path(), 196, 1);
    let (cost, p99) = (worst(&flock, "harness_ms", "mean"), worst(&flock, "harness_ms", "p99"));
    let figure = format!("{cost:.2} ms a frame on the dearer peer, {p99:.2} ms at p99");
    let is_cheap = judge("200 synchronizers", figure, "under 0.5 ms", cost < 0.5);

    let party = play(desk.path(), 3, 7);
    let fps = 1000.0 / worst(&party, "frame_interval_ms", "mean");
    let gap = worst(&party, "update_gap_ms", "p99");
    let figure = format!("{fps:.1} frames a second on the slowest peer, gaps {gap:.0} ms at p99");
    let fits = judge("host and 7 clients", figure, "a pass, at 57 or more of 60", fps >= 57.0);
    if is_cheap && fits { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Has everyone in Hills press keys for a while on two cores, and gives each peer's metrics.
fn play(desk: &Path, sheep: usize, clients: usize) -> Map<String, Value> {
    let scenario = format!(
        "game = {GAME:?}
        peers.host = {{ role = 'host', args = ['--sheep={sheep}'] }}
        peers.guest = {{ role = 'client', count = {clients} }}
        steps = [
          {{ wait = '2s' }},
          {{ measure = 'play', steps = [{{ peer = ['host', 'guest'], do = 'monkey', for = '20s' }}] }},
          {{ converge = true }},
        ]"
    );
    fs::write(desk.join("bench.toml"), scenario).unwrap();
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", "0,1", env!("CARGO_BIN_EXE_botnight"), "run", "bench.toml"]);
    let output = command.current_dir(desk).output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
    let report = fs::read(desk.join("botnight-out/report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    report["runs"][0]["measures"][0]["peers"].as_object().unwrap().clone()
}

fn worst(peers: &Map<String, Value>, metric: &str, statistic: &str) -> f64 {
    let figures = peers.values().map(|peer| peer["metrics"][metric][statistic].as_f64().unwrap());
    figures.fold(0.0, f64::max)
}
