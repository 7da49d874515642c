//! What a client owns is set in vain, by the server or by the client itself. Peers then agree.

use botnight_probe::{Pulses, UndoneWrite};

use super::super::World;
use super::super::diagnostic::Diagnostic;
use super::super::names::{self, Key, STAKES, shown};
use super::CHECK;
use super::differences::Members;
use crate::engine::{PeerId, RunState};
use crate::time::SECOND;

/// How long before its report the server may have made a write.
const WRITE_AGE_US: u64 = 5 * SECOND;
/// How long a server gives the owner to follow, before it reports a write as undone.
const FOLLOW_US: u64 = 2 * SECOND;
/// One pulse may come before the server has the node.
const LEAST_LOST: u64 = 2;

/// A number that is not at stake, such as an animation's frame, may be worked out by every peer.
pub(super) fn overwritten(
    state: &RunState,
    world: &World,
    server: PeerId,
    write: &UndoneWrite,
) -> Option<Diagnostic> {
    let UndoneWrite { path, field, owner, wrote, kept, .. } = write;
    if wrote.is_number() && !names::has_word(field, STAKES) {
        return None;
    }
    let (key, owner, now) = (Key::new(path, Some(field)), *world.net_ids.get(owner)?, state.now());
    let cause = format!("the server sets {}, which a client owns", key.name());
    let detail = format!(
        "set {key} to {}, but {} owns it, and kept it at {}",
        shown(wrote),
        state.peers[owner].name(),
        shown(kept)
    );
    let stalls = state.metrics.stall_time(&[owner], now.saturating_sub(WRITE_AGE_US), now, now);
    let doubt = (stalls.held_up_us() + 2 * stalls.lag_us > FOLLOW_US)
        .then_some("a call that tells the owner may have been held up");
    let diagnostic = Diagnostic::new((CHECK, "overwritten"), server, cause, detail).about(&key);
    Some(Diagnostic { doubt, ..diagnostic })
}

/// Each flag that a client has raised more often than the server, which is the first member, saw.
pub(super) fn lost_inputs(state: &RunState, members: &Members) -> Vec<Diagnostic> {
    let Some(((_, server), clients)) = members.split_first() else { return Vec::new() };
    let raised = clients.iter().flat_map(|(id, tree)| tree.pulses.iter().map(move |it| (*id, it)));
    let lost = raised.filter_map(|(id, Pulses { path, field, count, .. })| {
        let seen = server.pulses.iter().find(|it| (&it.path, &it.field) == (path, field))?.count;
        (*count >= seen + LEAST_LOST).then(|| lost_input(state, id, path, field, [*count, seen]))
    });
    lost.collect()
}

fn lost_input(
    state: &RunState,
    id: PeerId,
    path: &str,
    field: &str,
    [raised, seen]: [u64; 2],
) -> Diagnostic {
    let (key, now) = (Key::new(path, Some(field)), state.now());
    let cause = format!("{} is raised too briefly to be sure to arrive", key.name());
    let detail = format!("raised {key} for a frame {raised} times, and the server saw {seen}");
    let had_outage = state.metrics.stall_time(&[id], 0, now, now).had_outage;
    let doubt = had_outage.then_some("its link or its server was out meanwhile");
    Diagnostic { doubt, ..Diagnostic::new((CHECK, "lost-input"), id, cause, detail).about(&key) }
}
