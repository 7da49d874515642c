//! No secret gets out, whichever way it came in.

use std::fs;
use std::path::Path;

/// It prints all that it was given, and fails only if it got the true password.
const GAME: &str = r#"
echo "given $* $DB_URL $API_TOKEN $CI_TOKEN inherited=[${BOTNIGHT_PASSWORD-unset}]"
echo "$2" | base64
echo ready
read -r line
[ "$2" = "$(cat expected)" ] && echo "ERROR typed $line for $2"
exec sleep 60
"#;

const SCENARIO: &str = r#"
description = "Logs in with sesame-args."
game = { command = ["sh", "game.sh"], ready_log = "ready", error_log = "ERROR" }
peers.me.role = "solo"
peers.me.args = ["--password", "sesame-args"]
peers.me.env = { API_TOKEN = "sesame-env", DB_URL = "db://me:sesame-url@localhost" }
steps = [{ console = "me", line = "rcon_password sesame-typed" }, { wait = "700ms" }]
"#;

/// `sesame-args` in Base64.
const ENCODED: &str = "c2VzYW1lLWFyZ3";

#[track_caller]
fn botnight(folder: &Path, arguments: &str, code: i32) -> String {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_botnight"));
    command.env("BOTNIGHT_PASSWORD", "sesame-own").env("CI_TOKEN", "sesame-inherited");
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{said}");
    assert!(!said.contains("sesame") && !said.contains(ENCODED), "{arguments}: {said}");
    said
}

fn assert_clean(path: &Path) {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.for_each(|entry| assert_clean(&entry.unwrap().path()));
    }
    let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    assert!(!text.contains("sesame") && !text.contains(ENCODED), "{}", path.display());
}

#[test]
fn no_output_holds_one_and_a_repro_still_gets_the_true_ones() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (name, text) in [("game.sh", GAME), ("story.toml", SCENARIO), ("expected", "sesame-args")] {
        fs::write(folder.join(name), text).unwrap();
    }
    let said = botnight(folder, "run story.toml", 1);
    assert!(said.contains("ERROR typed rcon_password *** for ***"), "{said}");
    let events = botnight(folder, "inspect botnight-out/story-1/session.mcap --events", 0);
    assert!(events.contains("db://me:***@localhost *** *** inherited=[unset]"), "{events}");
    botnight(folder, "replay botnight-out/story-1/session.mcap --live --out again", 1);
    botnight(folder, "shrink story.toml --time 1ns", 1);
    ["botnight-out", "again"].iter().for_each(|out| assert_clean(&folder.join(out)));

    fs::rename(folder.join("story.toml"), folder.join("gone.toml")).unwrap();
    botnight(folder, "run botnight-out/repro.toml", 0);
}

#[test]
fn no_refusal_quotes_one() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in [
        "sim --server --set pasword=sesame",
        "sim --server --set password=sesame",
        "sim --server --password sesame",
        "run --password=sesame",
    ] {
        botnight(folder.path(), arguments, 2);
    }
    fs::write(folder.path().join("server.cfg"), "pasword = sesame\n").unwrap();
    botnight(folder.path(), "sim --server --dir .", 2);
}
