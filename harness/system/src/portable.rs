//! The same names for a system that tells nothing.

use std::process::Command;
use std::time::Duration;

/// Does nothing: a child outlives a parent that is killed outright.
pub fn tie_to_this_thread(_command: &mut Command) {}

/// Does nothing.
pub fn tie_to_parent() {}

/// Never, so SIGHUP asks for an orderly end even under `nohup`.
pub fn ignores_hang_up() -> bool {
    false
}

/// Not known.
pub fn resident_bytes(_pid: u32) -> Option<u64> {
    None
}

/// Not known.
pub fn peak_bytes(_pid: u32) -> Option<u64> {
    None
}

/// Not known.
pub fn cpu_model() -> Option<String> {
    None
}

/// A thread's waits for a CPU, which are not known.
#[derive(Debug)]
pub enum RunQueue {}

impl RunQueue {
    /// There is none.
    pub fn of_this_thread() -> Option<Self> {
        None
    }

    /// Cannot be called.
    pub fn waited(&self) -> Option<Duration> {
        match *self {}
    }
}
