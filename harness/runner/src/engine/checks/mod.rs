//! The checks that hold for any game that reports what they need, `health` apart.

mod bounded;
mod comparison;
mod converges;
mod difference;
mod finite;
mod progress;
mod sampled;
#[cfg(test)]
mod tests;
mod truth;

use std::collections::BTreeSet;

use botnight_events::Finding;
pub(crate) use converges::Agreement;

use super::cast::Cast;
use super::wire::PeerId;

/// What the checks remember of one life of one peer.
#[derive(Default)]
pub(crate) struct Dossier {
    /// The world, if this peer holds one. In a game with no referee, each peer's own table.
    truth: Option<truth::Truth>,
    /// The fields of its views that are not compared.
    pub(super) local_fields: Vec<String>,
    /// The entities of a server's world that a client has been the authority of.
    lent: BTreeSet<u64>,
    /// What it sees, if it says.
    screen: Option<converges::Screen>,
    conduct: progress::Conduct,
    gauges: bounded::Levels,
}

impl Cast<'_> {
    /// Judges what can go wrong without any message saying so.
    pub(super) fn run_checks(&mut self) {
        for id in 0..self.members.len() {
            self.watch_view(id, converges::EVERY_US);
            self.watch_progress(id);
        }
    }

    /// Makes a finding, unless the scenario has turned its check off.
    pub(super) fn report(&mut self, finding: Finding) {
        if self.run.scenario.checks.is_on(&finding.check) {
            self.journal.find(finding);
        }
    }

    fn dossier(&self, id: PeerId) -> Option<&Dossier> {
        self.members[id].life.as_ref().map(|life| &life.dossier)
    }

    fn dossier_mut(&mut self, id: PeerId) -> Option<&mut Dossier> {
        self.members[id].life.as_mut().map(|life| &mut life.dossier)
    }

    /// The peer that holds the world in which a peer plays.
    fn authority(&self, id: PeerId) -> PeerId {
        let is_client = self.members[id].peer.role == botnight_probe::Role::Client;
        self.server.filter(|_| is_client).unwrap_or(id)
    }

    /// A failure of `check` that concerns a peer. `cause` is the same whoever that is.
    fn fault(&self, check: &str, id: PeerId, cause: &str, detail: &str) -> Finding {
        let name = self.members[id].name();
        let mut finding = Finding::new(check, self.now(), format!("{cause}: {name} {detail}"));
        (finding.peer, finding.cause) = (Some(name.into()), cause.into());
        finding
    }
}
