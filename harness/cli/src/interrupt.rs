//! SIGINT, SIGTERM and SIGHUP, turned into a request to end early and in good order.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::exit::{self, Failure};

/// A second signal this soon is an echo: `timeout` signals its child and then the whole group.
const ECHO: Duration = Duration::from_secs(1);
/// How long the orderly end may take. A virtual peer that is stuck in a frame never allows one.
const GRACE: Duration = Duration::from_secs(30);

/// Whether the user has asked the command to end.
#[derive(Default)]
pub(crate) struct Interrupt {
    asked: AtomicBool,
    signal: OnceLock<i32>,
}

impl Interrupt {
    /// Takes the signals over. Asking twice ends the process at once.
    pub(crate) fn watch() -> Result<Arc<Self>, Failure> {
        let refused = |error: io::Error| Failure::unable(format!("cannot handle signals: {error}"));
        let hang_up = (!botnight_system::ignores_hang_up()).then_some(SIGHUP);
        let signals =
            Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up)).map_err(refused)?;
        let interrupt = Arc::new(Self::default());
        let watcher = interrupt.clone();
        thread::Builder::new().spawn(move || watcher.listen(signals)).map_err(refused)?;
        Ok(interrupt)
    }

    /// Set once a signal has come.
    pub(crate) fn flag(&self) -> &AtomicBool {
        &self.asked
    }

    /// The signal that came first, if any has.
    pub(crate) fn signal(&self) -> Option<i32> {
        self.signal.get().copied()
    }

    fn listen(&self, mut signals: Signals) {
        let Some(first) = signals.forever().next() else { return };
        self.signal.get_or_init(|| first);
        self.asked.store(true, Ordering::Relaxed);
        let (since, code) = (Instant::now(), exit::signalled(first).into());
        _ = thread::Builder::new().spawn(move || {
            thread::sleep(GRACE);
            process::exit(code);
        });
        if signals.forever().any(|_| since.elapsed() > ECHO) {
            process::exit(code);
        }
    }
}

/// Has a write past `ulimit -f` fail as on a full disk, where it would kill. Any handler does that.
pub(crate) fn survive_file_limit() {
    _ = signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)));
}
