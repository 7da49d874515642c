//! Holds portal-lag and a full server to their targets: `cargo bench -p botnight --bench main_job`.

mod played;
mod target;

use std::process::ExitCode;

use played::{number, runs};
use serde_json::Value;
use target::judge;

fn main() -> ExitCode {
    let met = [portal_lag().as_slice(), &full_server()].concat();
    if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn portal_lag() -> [bool; 6] {
    let [cured, frozen] =
        ["", "--defect build-at-once"].map(|flags| runs(&format!("portal-lag {flags}")).remove(0));
    let worst = |run: &Value, peer: &str, metric: &str| {
        number(&run["peers"][peer]["metrics"][metric]["max"])
    };
    let (frame, freeze) =
        (worst(&cured, "host", "frame_own_ms"), worst(&frozen, "host", "frame_own_ms"));
    let (gap, memory) =
        (worst(&cured, "watcher", "update_gap_ms"), worst(&cured, "watcher", "rss_mb"));
    let (seconds, verdicts) = (number(&cured["wall_s"]), [&cured["verdict"], &frozen["verdict"]]);
    [
        judge("host's worst frame", format!("{frame:.1} ms"), "at most 10 ms", frame <= 10.0),
        judge("watcher's worst gap", format!("{gap:.0} ms"), "at most 100 ms", gap <= 100.0),
        judge(
            "build-at-once",
            format!("{freeze:.0} ms, {:.0} times", freeze / frame),
            "at least 50 times",
            freeze >= 50.0 * frame,
        ),
        judge(
            "verdicts",
            format!("{} and {}", verdicts[0], verdicts[1]),
            "pass and fail",
            verdicts == ["pass", "fail"],
        ),
        judge("portal-lag takes", format!("{seconds:.0} s"), "at most 90 s", seconds <= 90.0),
        judge("a peer in the vale", format!("{memory:.0} MB"), "under 100 MB", memory < 100.0),
    ]
}

fn full_server() -> [bool; 3] {
    let run = runs("benches/full-server.toml").remove(0);
    let peers = run["measures"][0]["peers"].as_object().unwrap();
    let frame = number(&peers["server"]["metrics"]["frame_own_ms"]["p99"]);
    let clients = peers.iter().filter(|(name, _)| *name != "server");
    let rates = clients.map(|(_, it)| number(&it["metrics"]["bytes_in_per_s"]["mean"]) / 1e3);
    let rate = rates.fold(0.0, f64::max);
    [
        judge("16 bots: verdict", run["verdict"].to_string(), "pass", run["verdict"] == "pass"),
        judge("16 bots: server's p99", format!("{frame:.2} ms"), "under 2 ms", frame < 2.0),
        judge("16 bots: to a client", format!("{rate:.1} kB/s"), "under 20 kB/s", rate < 20.0),
    ]
}
