//! How fast `botnight fuzz` goes, and how soon it finds and how far it shrinks each defect in a rule.
//!
//! `cargo bench -p botnight --bench fuzz`. Set `SEEDS` for more than three seeds a defect.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

const LEAST_RATE: f64 = 50_000.0;
const MOST_SECONDS: f64 = 30.0;
const MOST_STEPS: f64 = 10.0;

const DEFECTS: [&str; 6] = [
    "negative-gold",
    "nan-position",
    "unowned-request",
    "dead-can-act",
    "trade-edit-keeps-lock",
    "trade-logout-dupe",
];

fn main() -> ExitCode {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let seeds = std::env::var("SEEDS").map_or(3, |it| it.parse().expect("SEEDS is a number"));
    let (code, said) = botnight(folder.path(), "fuzz --seed 1 --time 10s");
    let rate = number_before(&said, " a second").filter(|_| code == Some(0)).unwrap_or(0.0);
    let mut is_met =
        report(&format!("{rate:.0} requests a second, of {LEAST_RATE}"), rate >= LEAST_RATE);
    for defect in DEFECTS {
        let hunts: Option<Vec<_>> =
            (1..=seeds).map(|seed| hunt(folder.path(), defect, seed)).collect();
        let worst = |(a, b): (f64, f64), (c, d): (f64, f64)| (a.max(c), b.max(d));
        is_met &= match hunts.and_then(|hunts| hunts.into_iter().reduce(worst)) {
            Some((seconds, steps)) => report(
                &format!(
                    "{defect}: at worst {seconds:.1} s of {MOST_SECONDS}, {steps} steps of {MOST_STEPS}"
                ),
                seconds <= MOST_SECONDS && steps <= MOST_STEPS,
            ),
            None => {
                report(&format!("{defect}: no repro that fails with it and passes without"), false)
            }
        };
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The seconds that the whole command took, and the steps of its repro, if that is a true one.
fn hunt(folder: &Path, defect: &str, seed: u32) -> Option<(f64, f64)> {
    let began = Instant::now();
    let (code, said) = botnight(folder, &format!("fuzz --seed {seed} --defect {defect}"));
    let seconds = began.elapsed().as_secs_f64();
    let steps = number_before(said.split_once("Shrank to")?.1, " step")?;
    let run = |flags: &str| {
        botnight(folder, &format!("run botnight-out/repro.toml --clock virtual {flags}")).0
    };
    let codes = [code, run(&format!("--defect {defect}")), run("")];
    (codes == [1, 1, 0].map(Some)).then_some((seconds, steps))
}

fn botnight(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_botnight"));
    let output = command.current_dir(folder).args(arguments.split_whitespace()).output();
    let output = output.expect("botnight starts");
    (output.status.code(), String::from_utf8_lossy(&output.stdout).into())
}

fn number_before(text: &str, words: &str) -> Option<f64> {
    text.split_once(words)?.0.rsplit(' ').next()?.parse().ok()
}

fn report(line: &str, is_met: bool) -> bool {
    println!("{} {line}", if is_met { "met   " } else { "MISSED" });
    is_met
}
