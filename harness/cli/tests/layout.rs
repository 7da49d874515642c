//! The sim is just the first game: which crates may know of which.

use std::process::Command;

use serde_json::Value;

/// What both the sim and the harness may use.
const BASICS: [&str; 2] = ["botnight-system", "botnight-text"];

#[test]
fn the_sim_knows_nothing_of_the_harness_and_only_its_adapter_knows_of_the_sim() {
    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let name = |package: &Value| package["name"].as_str().unwrap().to_owned();
    let edges = metadata["packages"].as_array().unwrap().iter().flat_map(|package| {
        let ours =
            package["dependencies"].as_array().unwrap().iter().filter(|it| it["path"].is_string());
        ours.map(move |dependency| (name(package), name(dependency)))
    });
    let edges: Vec<_> = edges.collect();
    assert!(edges.contains(&("botnight-bots".into(), "botnight-sim-client".into())), "{edges:?}");

    let is_sim = |name: &str| name.starts_with("botnight-sim-");
    for (user, used) in edges {
        let allowed = match user.as_str() {
            "botnight" | "botnight-bundled" => true,
            // A bot sees what a player sees, and so never the server.
            "botnight-bots" => {
                ["botnight-sim-shared", "botnight-sim-client"].contains(&used.as_str())
            }
            user if BASICS.contains(&user) => false,
            user if is_sim(user) => is_sim(&used) || BASICS.contains(&used.as_str()),
            _ => !is_sim(&used) && !["botnight-bots", "botnight-bundled"].contains(&used.as_str()),
        };
        assert!(allowed, "{user} must not depend on {used}");
    }
}
