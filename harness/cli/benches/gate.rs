//! Whether `run --against` can be trusted as a gate on a machine whose every core is busy.
//!
//! Each trial is a whole comparison of five runs a side on the real clock, with the usual rules.
//! `--loaded` says that the machine is busy already, and `--at-once N` how many trials overlap.

use std::num::NonZeroUsize;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, hint, thread};

use serde_json::Value;

/// A change to the game, and what the gate must make of it.
struct Change {
    name: &'static str,
    /// The host's arguments.
    args: &'static str,
    trials: usize,
    /// A regression of this metric is a catch. With none, any regression is a false one.
    metric: Option<&'static str>,
}

const CHANGES: [Change; 3] = [
    Change { name: "nothing", args: "[]", trials: 40, metric: None },
    Change {
        name: "a 10 ms stall a second",
        args: r#"["--stall", "10ms"]"#,
        trials: 20,
        metric: Some("frame_own_ms"),
    },
    Change {
        name: "20% more bytes",
        args: r#"["--pad", "20"]"#,
        trials: 20,
        metric: Some("bytes_out_per_s"),
    },
];

fn main() -> ExitCode {
    let flags: Vec<_> = env::args().collect();
    let value = |flag| flags.iter().skip_while(|it| *it != flag).nth(1);
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let at_once = value("--at-once").map_or(4 * cores, |n| n.parse().expect("a number of trials"));
    let spinners = if flags.iter().any(|flag| flag == "--loaded") { 0 } else { cores };
    let desk = tempfile::tempdir().unwrap();
    // A copy, so that a build meanwhile does not change what is measured.
    let botnight = desk.path().join("botnight");
    fs::copy(env!("CARGO_BIN_EXE_botnight"), &botnight).unwrap();
    let other = prepare(desk.path());
    let mut trials: Vec<_> =
        (0..CHANGES.len()).flat_map(|at| (0..CHANGES[at].trials).map(move |n| (n, at))).collect();
    // Mixed, so that every change meets the same weather.
    trials.sort_by_key(|&(n, at)| n * 40 / CHANGES[at].trials);
    let (trials, outcomes) = (Mutex::new(trials.into_iter()), Mutex::new(Vec::new()));
    let next = || trials.lock().unwrap().next();
    loaded(spinners, || {
        thread::scope(|scope| {
            for _ in 0..at_once {
                scope.spawn(|| {
                    while let Some((n, at)) = next() {
                        let outcome =
                            trial(&botnight, &other, &desk.path().join(at.to_string()), n);
                        eprintln!("{}, trial {n}: {}", CHANGES[at].name, outcome["verdict"]);
                        outcomes.lock().unwrap().push((at, outcome));
                    }
                });
            }
        });
    });
    let outcomes = outcomes.into_inner().unwrap();
    let of = |at| outcomes.iter().filter(|it| it.0 == at).map(|it| &it.1).collect::<Vec<_>>();
    let missed = CHANGES.iter().enumerate().filter(|(at, change)| !judge(change, &of(*at)));
    if missed.count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Writes each change's scenario in a folder, and a "build" that plays the unchanged one.
fn prepare(desk: &Path) -> PathBuf {
    for (at, change) in CHANGES.iter().enumerate() {
        let folder = desk.join(at.to_string());
        fs::create_dir(&folder).unwrap();
        let scenario = include_str!("gate.toml").replace("[]", change.args);
        fs::write(folder.join("gate.toml"), scenario).unwrap();
    }
    let other = desk.join("unchanged");
    fs::write(&other, "#!/bin/sh\ncd \"${0%/*}/0\" && exec ../botnight \"$@\"\n").unwrap();
    fs::set_permissions(&other, fs::Permissions::from_mode(0o755)).unwrap();
    other
}

fn loaded(spinners: usize, work: impl FnOnce()) {
    static DONE: AtomicBool = AtomicBool::new(false);
    for _ in 0..spinners {
        thread::spawn(|| {
            while !DONE.load(Ordering::Relaxed) {
                hint::spin_loop();
            }
        });
    }
    work();
    DONE.store(true, Ordering::Relaxed);
}

/// One comparison's `compare.json`.
fn trial(botnight: &Path, other: &Path, folder: &Path, n: usize) -> Value {
    let mut command = Command::new(botnight);
    command.current_dir(folder).args(["run", "gate.toml", "--json", "--against"]).arg(other);
    let output = command.args(["--out", &format!("out-{n}")]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no comparison:\n{said}"))
}

/// Prints the count beside its target, and gives whether that is met.
fn judge(change: &Change, outcomes: &[&Value]) -> bool {
    let has_regressed = |outcome: &Value| {
        let mut figures = outcome["scenarios"][0]["figures"].as_array().unwrap().iter();
        figures.any(|it| {
            it["verdict"] == "regressed" && change.metric.is_none_or(|m| it["metric"] == m)
        })
    };
    let regressed = outcomes.iter().filter(|outcome| has_regressed(outcome)).count();
    let unknown = outcomes.iter().filter(|outcome| outcome["verdict"] == "unknown").count();
    let (target, is_met) = match change.metric {
        None => ("at most 1", regressed <= 1),
        Some(_) => ("at least 19", regressed >= 19),
    };
    let Change { name, trials, .. } = change;
    println!(
        "{name}: {regressed} of {trials} regressed (target: {target}), {unknown} inconclusive"
    );
    is_met
}
