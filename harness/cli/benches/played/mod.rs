//! Playing scenarios with the botnight under test, and reading what it reports.

use std::process::{Command, Stdio};

use serde_json::Value;

pub(crate) const BOTNIGHT: &str = env!("CARGO_BIN_EXE_botnight");

/// The runs in the report of `botnight run ARGUMENTS`.
pub(crate) fn runs(arguments: &str) -> Vec<Value> {
    watched_runs(arguments, |_| {})
}

/// The same, showing `watch` the runner's process id ten times a second.
pub(crate) fn watched_runs(arguments: &str, mut watch: impl FnMut(u32)) -> Vec<Value> {
    let out = tempfile::tempdir().unwrap();
    let mut run = Command::new(BOTNIGHT);
    run.arg("run").args(arguments.split_whitespace()).arg("--out").arg(out.path());
    let mut child = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        watch(child.id());
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    let report: Value =
        serde_json::from_slice(&std::fs::read(out.path().join("report.json")).unwrap()).unwrap();
    report["runs"].as_array().unwrap().clone()
}

pub(crate) fn number(value: &Value) -> f64 {
    value.as_f64().expect("the report has the figure")
}
