//! Recordings of the bundled game as a user meets them: made, replayed and inspected.
#![cfg(target_os = "linux")]

mod inspect;
mod making;
mod replay;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const STORY: &str = r#"
peers.host = { role = "host" }
peers.ana = { role = "client" }
steps = [{ peer = "ana", do = "goto", to = "camp" }]
"#;
/// Where a run of [`STORY`] is recorded.
const SESSION: &str = "botnight-out/story-1/session.mcap";

/// A folder to work in.
struct Desk(TempDir);

impl Desk {
    /// With `story.toml` in it.
    fn new(story: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::write(desk.path("story.toml"), story).unwrap();
        desk
    }

    /// With the recording of format 1 in it, as `old.mcap`.
    fn with_frozen() -> Self {
        let desk = Self::new("");
        fs::copy(fixture("formats/recording-1.mcap"), desk.path("old.mcap")).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_botnight"));
        command.current_dir(self.0.path()).env("TMPDIR", self.0.path());
        command.args(arguments.split_whitespace());
        command
    }

    /// Standard output, and then standard error.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let said = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(status.code(), Some(code), "{arguments}\n{said}");
        said
    }

    #[track_caller]
    fn says(&self, arguments: &str, code: i32, words: &str) {
        let said = self.run(arguments, code);
        assert!(said.contains(words), "`{words}` is not in:\n{said}");
    }

    /// Each JSON value that `inspect` prints.
    #[track_caller]
    fn inspect(&self, arguments: &str) -> Vec<Value> {
        let output = self.command(&format!("inspect {arguments}")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let values = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        values.collect::<Result<_, _>>().unwrap()
    }
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}
