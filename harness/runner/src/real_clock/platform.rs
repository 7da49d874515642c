//! What only Linux can do for a child process. Other systems go without.

#[cfg(target_os = "linux")]
pub(super) use linux::{resident_bytes, tie_to_this_thread};
#[cfg(not(target_os = "linux"))]
pub(super) use portable::{resident_bytes, tie_to_this_thread};

#[cfg(target_os = "linux")]
mod linux {
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use rustix::io::Errno;
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    /// Has the kernel kill the child when the thread that spawns it ends, however that happens.
    #[expect(unsafe_code, reason = "nothing else runs between fork and exec")]
    pub(in super::super) fn tie_to_this_thread(command: &mut Command) {
        let runner = getpid();
        let tie = move || {
            set_parent_process_death_signal(Some(Signal::KILL))?;
            // The runner may have died before the request was made.
            if getppid() == Some(runner) { Ok(()) } else { Err(Errno::SRCH.into()) }
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
        unsafe { command.pre_exec(tie) };
    }

    /// A running process's resident memory.
    pub(in super::super) fn resident_bytes(pid: u32) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
        Some(size.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
    }
}

#[cfg(not(target_os = "linux"))]
mod portable {
    pub(in super::super) fn tie_to_this_thread(_command: &mut std::process::Command) {}

    pub(in super::super) fn resident_bytes(_pid: u32) -> Option<u64> {
        None
    }
}
