//! The process that kills a child's groups when botnight has died and cannot.
//!
//! The kernel's own tie covers a direct child alone, and a game may be behind a wrapper script.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::Pid;

/// Kills the groups on the last line that it read, once its standard input closes.
const SCRIPT: &str = r#"
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done"#;

/// Dropping it ends it, and kills nothing else.
pub(crate) struct Keeper(Child);

impl Keeper {
    pub(crate) fn spawn() -> io::Result<Self> {
        Command::new("/bin/sh")
            .args(["-c", SCRIPT, "botnight-keeper"])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
    }

    /// Replaces the list of groups to kill.
    pub(crate) fn keep(&mut self, groups: &[Pid]) {
        let line = String::from_iter(groups.iter().map(|group| format!("{group} "))) + "\n";
        _ = self.0.stdin.as_mut().expect("it is piped").write_all(line.as_bytes());
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
