//! `botnight inspect`, on the recording of format 1 that every release must open.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::Desk;

#[test]
fn format_1_opens_whole() {
    let desk = Desk::with_frozen();
    let summary = desk.inspect("old.mcap").remove(0);
    let facts = ["format", "scenario", "seed", "verdict", "cut", "unknown_events", "ticks"];
    assert_eq!(
        json!(facts.map(|key| &summary[key])),
        json!([1, "frozen", 1, "fail", false, 0, 1459])
    );
    assert_eq!(json!([summary["checks"], summary["invariants"]]), json!([{}, []]));
    let gaps = &summary["peers"]["ana"]["metrics"]["update_gap_ms"];
    assert_eq!(json!([gaps["count"], gaps["max"]]), json!([572, 266.672]));

    let events = desk.inspect("old.mcap --events");
    let changes: Vec<_> =
        events.iter().filter_map(|event| event["view"]["changes"].as_array()).flatten().collect();
    let lengths = changes.iter().filter(|it| ["x", "y", "z"].iter().any(|axis| it[1] == *axis));
    let centimetres: f64 = lengths.map(|it| (it[2].as_f64().unwrap() * 100.0).round()).sum();
    let inputs: usize = events.iter().filter_map(|it| it["inputs"].as_str()).map(str::len).sum();
    assert_eq!((events.len(), changes.len(), centimetres, inputs), (3555, 4038, -7781233.0, 71276));
}

#[test]
fn a_moment_holds_the_world_and_each_view() {
    let desk = Desk::with_frozen();
    let moment = desk.inspect("old.mcap --at 21.5s --entity ana").remove(0);
    let place = |table: &Value| {
        let (_, ana) = table["entities"].as_object().unwrap().iter().next().unwrap();
        json!([ana["map"], ana["x"], ana["y"], ana["z"]])
    };
    assert_eq!(place(&moment["truth"]["host"]), json!(["vale", -9.18, 1.0, 4.17]));
    assert_eq!(place(&moment["views"]["host"]), json!(["vale", -9.18, 1.0, 4.17]));
    desk.says("inspect old.mcap --at 1h", 2, "after the end of the recording");
    desk.says("inspect old.mcap --at -1", 2, "such as 12.4s");
}

#[test]
fn events_are_filtered_by_peer_entity_and_kind() {
    let desk = Desk::with_frozen();
    let logs = desk.inspect("old.mcap --events --kind log --peer ana");
    assert!(!logs.is_empty() && logs.iter().all(|it| it["kind"] == "log" && it["peer"] == "ana"));

    let truths = desk.inspect("old.mcap --events --kind truth --entity ana");
    let changes = truths.iter().flat_map(|it| it["view"]["changes"].as_array().unwrap());
    let names: Vec<_> = changes.filter(|change| change[1] == "name").map(|it| &it[2]).collect();
    assert_eq!(names, ["ana", "ana"], "once in each of the server's lives");

    desk.says("inspect old.mcap --events --peer anna", 2, "there are host, ana");
    desk.says("inspect old.mcap --events --kind logs", 2, "no kind is called");
    desk.says("inspect old.mcap --events --entity nobody", 2, "no entity");
}

#[test]
fn a_cut_file_says_so() {
    let desk = Desk::with_frozen();
    let whole = fs::read(desk.path("old.mcap")).unwrap();
    fs::write(desk.path("cut.mcap"), &whole[..whole.len() * 3 / 4]).unwrap();
    let summary = desk.inspect("cut.mcap").remove(0);
    assert_eq!([&summary["cut"], &summary["verdict"]], [&json!(true), &Value::Null]);
    desk.says("inspect cut.mcap --at 1s", 0, "cut.mcap was cut");
}

#[test]
fn a_reader_that_has_seen_enough_is_no_error() {
    let desk = Desk::with_frozen();
    let mut inspect = desk.command("inspect old.mcap --events");
    let mut inspect = inspect.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    inspect.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = inspect.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
