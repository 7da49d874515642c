//! The checks that hold for any game that reports what they need.
//!
//! Each watches the run and changes nothing in it, but for `health`, which ends a process that
//! hangs. Each counts what it judges, and notes every excuse that it makes.

mod bounded;
mod converges;
mod finite;
pub(super) mod health;
mod progress;
#[cfg(test)]
mod tests;

use botnight_events::{CheckStatus, Evidence, What};
use botnight_probe::View;
use botnight_scenarios::Checks;
use bounded::Bounded;
use converges::Converges;
pub(crate) use converges::note_comparison;
use progress::Progress;

use super::{Cast, PeerId, views};

/// What the checks remember of one process. Each begins afresh with the next.
pub(super) struct PeerChecks {
    pub(super) converges: Converges,
    pub(super) progress: Progress,
    pub(super) bounded: Bounded,
}

/// When the steps ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct End {
    pub(super) at_us: u64,
    /// When the last of what they did will have reached the server.
    pub(super) landed_us: u64,
}

impl PeerChecks {
    pub(super) fn new(id: PeerId) -> Self {
        let (converges, progress) = (Converges::new(id), Progress::new(id));
        Self { converges, progress, bounded: Bounded::new(id) }
    }

    pub(super) fn take_view(&mut self, cast: &mut Cast, id: PeerId, view: &View) {
        if view.reset {
            self.converges.abandon(cast, "its view began again");
        }
        views::add_view(cast, id, view);
        finite::judge(cast, id, view);
    }

    /// Judges what can go wrong without any message saying so.
    pub(super) fn watch(&mut self, cast: &mut Cast) {
        self.converges.watch(cast);
        self.progress.watch(cast);
    }

    /// Goes on judging once the steps have ended, and says whether nothing is left open.
    pub(super) fn settle(&mut self, cast: &mut Cast, end: End) -> bool {
        self.converges.settle(cast, end) & self.progress.settle(cast, end)
    }

    /// Reports what is still open, now that the run cannot wait for it.
    pub(super) fn give_up(&mut self, cast: &mut Cast, end: End) {
        self.converges.give_up(cast);
        self.progress.give_up(cast, end);
    }

    /// Accounts for what a process leaves open as it goes.
    pub(super) fn process_ended(&mut self, cast: &mut Cast) {
        self.converges.abandon(cast, "it exited");
        self.progress.abandon(cast);
        self.bounded.abandon(cast);
    }
}

/// Tells how each of the game's checks has ended.
pub(super) fn conclude(cast: &mut Cast) {
    let checks = Checks::names(cast.run.game).map(|name| {
        let is_on = cast.run.scenario.checks.is_on(name);
        let off = Evidence::new(CheckStatus::Off, 0);
        (name.into(), if is_on { cast.journal.evidence.conclude(name) } else { off })
    });
    let checks = checks.collect();
    cast.journal.tell(What::Checks { checks });
}
