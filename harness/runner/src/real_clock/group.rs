//! A peer's process group, which never outlives the runner.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, setpriority_pgrp};

const NICEST: i32 = 19;

/// A peer's process and all that it starts. Dropping this kills them.
pub(super) struct Group {
    leader: Pid,
    /// Kills the group when its standard input closes, which it does even if the runner is killed.
    /// The kernel's own tie covers the leader alone, and a game may be behind a wrapper script.
    keeper: Option<Child>,
}

impl Group {
    /// Starts a program as the leader of a new group, with all three streams piped.
    ///
    /// The calling thread must outlive it.
    pub(super) fn spawn(mut command: Command) -> io::Result<(Self, tokio::process::Child)> {
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        botnight_system::tie_to_this_thread(&mut command);
        let child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
        let pid = child.id().and_then(|pid| Pid::from_raw(pid.cast_signed()));
        let leader = pid.expect("a child that has not been waited for has an id");
        let keeper = Command::new("/bin/sh")
            .args(["-c", r#"read -r _; kill -s KILL -- "-$1""#, "botnight-keeper"])
            .arg(leader.to_string())
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        Ok((Self { leader, keeper: keeper.ok() }, child))
    }

    pub(super) fn pid(&self) -> u32 {
        self.leader.as_raw_pid().cast_unsigned()
    }

    /// Signals every member. They may all be gone already, which is no error.
    pub(super) fn signal(&self, signal: Signal) {
        _ = kill_process_group(self.leader, signal);
    }

    /// Has every member give way to whatever else wants a CPU. If that is refused, they compete.
    pub(super) fn give_way(&self) {
        _ = setpriority_pgrp(Some(self.leader), NICEST);
    }

    /// Asks the leader alone to end, as `kill PID` does.
    pub(super) fn terminate(&self) {
        _ = kill_process(self.leader, Signal::TERM);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        if let Some(mut keeper) = self.keeper.take() {
            _ = keeper.kill();
            _ = keeper.wait();
        }
    }
}
