//! What a run is played on, in words that tell whether two runs' timings can be compared.

use std::env::consts::{ARCH, OS};
use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::thread;

/// How this program was built.
pub(crate) const PROFILE: &str = if cfg!(debug_assertions) { "debug" } else { "release" };

/// How many threads can run at once.
pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// The kind of machine, without its name: any two of a CI's runners should read alike.
pub(crate) static MACHINE: LazyLock<String> = LazyLock::new(|| {
    let model = botnight_system::cpu_model();
    format!("{OS} {ARCH}, {} × {}", cores(), model.as_deref().unwrap_or("CPU"))
});
