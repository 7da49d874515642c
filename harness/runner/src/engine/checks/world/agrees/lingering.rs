//! A client goes back to its menu and leaves its connection open, so the others keep its player.

use std::collections::BTreeMap;

use super::super::World;
use super::super::diagnostic::Diagnostic;
use super::CHECK;
use super::leavers::{GHOST, GRACE_US};
use crate::engine::{PeerId, RunState};
use crate::time::{SECOND, spoken};

/// By the id that it had, when each peer said that it had left.
#[derive(Default)]
pub(super) struct Lingering(BTreeMap<u64, u64>);

impl Lingering {
    pub(super) fn add(&mut self, now_us: u64, world: &World, id: PeerId) {
        self.0.extend(world.peers[id].as_ref().and_then(|it| Some((it.net_id?, now_us))));
    }

    /// Judges by the newest snapshot of the peer `id`, if that is the server.
    pub(super) fn judge(
        &mut self,
        state: &RunState,
        world: &World,
        id: PeerId,
    ) -> Option<Diagnostic> {
        let tree = world.peers[id].as_ref().filter(|_| Some(id) == state.server)?;
        self.0.retain(|net_id, _| tree.peers.contains(net_id));
        let mut overdue = self.0.extract_if(.., |_, left_us| *left_us + GRACE_US <= tree.at_us);
        let (net_id, left_us) = overdue.next()?;
        let (leaver, now) = (*world.net_ids.get(&net_id)?, state.now());
        let cause = "a player who leaves by the game's menus stays connected".into();
        let (name, since) = (state.peers[leaver].name(), spoken(tree.at_us - left_us));
        let detail = format!("still counts {name} as connected, {since} after that player left");
        let stalls = state.metrics.stall_time(&[leaver], left_us.saturating_sub(SECOND), now, now);
        let doubt =
            (stalls.held_up_us() > 0).then_some("its last packet may have been lost or held up");
        Some(Diagnostic { doubt, ..Diagnostic::new((CHECK, GHOST), id, cause, detail) })
    }
}
