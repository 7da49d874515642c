//! What a game says that it can do, once it runs: its actions and its offers.

use std::borrow::Cow;

use botnight_events::{Verdict, What};
use botnight_probe::{Action, Args, Down, Offer};
use botnight_scenarios::{Step, StepKind};

use super::peer_state::Connection;
use super::run_state::RunState;
use super::wire::{Command, PeerId};

/// Ends the run at once if a later step asks a peer for what it cannot do.
pub(super) fn take_actions(state: &mut RunState, id: PeerId, actions: Vec<Action>) {
    state.peers[id].actions = actions;
    let Some((step, why)) = first_impossible(state, id, &state.run.scenario.steps) else { return };
    let mut finding = state.finding("step", id, format!("{}: {why}", step.text));
    (finding.verdict, finding.line) = (Verdict::Unknown, Some(step.line));
    state.halt(finding);
}

fn first_impossible<'s>(
    state: &RunState,
    id: PeerId,
    steps: &'s [Step],
) -> Option<(&'s Step, String)> {
    steps.iter().find_map(|step| match &step.kind {
        StepKind::Together(steps)
        | StepKind::Repeat { steps, .. }
        | StepKind::Measure { steps, .. } => first_impossible(state, id, steps),
        StepKind::Do { peers, action, args, is_checked, .. }
            if peers.contains(&state.peers[id].spec.name) =>
        {
            arguments(state, id, action, args, *is_checked).err().map(|why| (step, why))
        }
        _ => None,
    })
}

/// A step's arguments as a peer should receive them.
pub(crate) fn arguments<'s>(
    state: &RunState,
    id: PeerId,
    action: &str,
    args: &'s Args,
    is_checked: bool,
) -> Result<Cow<'s, Args>, String> {
    if is_checked {
        return Ok(Cow::Borrowed(args));
    }
    let players = state.run.scenario.peers.iter().filter(|peer| peer.role.plays());
    let players = Vec::from_iter(players.map(|peer| peer.name.clone()));
    botnight_scenarios::conform(&state.peers[id].actions, action, args, &players).map(Cow::Owned)
}

pub(super) fn ask_for_offers(state: &mut RunState) {
    for (id, peer) in state.peers.iter_mut().enumerate() {
        if let Some(process) =
            peer.process.as_mut().filter(|process| process.connection != Connection::Silent)
        {
            process.owes_offers = true;
            state.commands.push_back((id, Command::Probe(Down::Offers { id: 0 })));
        }
    }
}

/// Tells of a peer's offers, if it owes them.
pub(super) fn take_offers(state: &mut RunState, id: PeerId, offers: Vec<Offer>) {
    let peer = &mut state.peers[id];
    if peer.process.as_mut().is_some_and(|process| std::mem::take(&mut process.owes_offers)) {
        let (peer, actions) = (peer.name().into(), peer.actions.clone());
        state.journal.emit(What::Offers { peer, actions, offers });
    }
}

pub(super) fn awaits_offers(state: &RunState) -> bool {
    state.peers.iter().flat_map(|peer| &peer.process).any(|process| process.owes_offers)
}
