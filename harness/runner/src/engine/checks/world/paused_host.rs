//! Part of `progress`: a host does not pause the match for everyone without their knowing.

use super::super::progress::CHECK;
use super::World;
use super::diagnostic::Diagnostic;
use crate::engine::RunState;
use crate::time::{MILLISECOND, SECOND};

/// How long a client may take to pause too, beside its link's delay.
const REACTION_US: u64 = 300 * MILLISECOND;

pub(super) fn judge(state: &RunState, world: &World) -> Option<Diagnostic> {
    let members = world.members(state);
    let (&(server, host), clients) = members.split_first()?;
    let since_us = host.paused_since_us.filter(|_| Some(server) == state.server)?;
    let (id, client) = clients.iter().find(|(id, it)| {
        let stalls = state.metrics.stall_time(&[*id], since_us, host.at_us, state.now());
        let due_us = since_us + REACTION_US + stalls.lag_us + stalls.held_up_us();
        // A lobby may be paused until the match begins.
        let has_played = it.playing_since_us.is_some_and(|us| us < since_us);
        has_played && it.paused_since_us.is_none() && (due_us..=host.at_us).contains(&it.at_us)
    })?;
    let cause = "the host pauses the match, and the others are not told".into();
    let detail = format!(
        "has paused its game, which stops the match for {}, whose own game goes on",
        state.peers[*id].name()
    );
    let is_told = client.notified_us + SECOND > since_us;
    let doubt = is_told.then_some("that player's screen has changed, and may say so");
    Some(Diagnostic { doubt, ..Diagnostic::new((CHECK, "paused-by-host"), server, cause, detail) })
}
