//! What a game says that it can do, once it runs: its actions and its offers.

use std::borrow::Cow;

use botnight_events::{Verdict, What};
use botnight_probe::{Action, Args, Down, Offer};
use botnight_scenarios::{Step, StepKind};

use super::cast::Cast;
use super::member::Standing;
use super::wire::{Command, PeerId};

/// Ends the run at once if a later step asks a peer for what it cannot do.
pub(super) fn take_actions(cast: &mut Cast, id: PeerId, actions: Vec<Action>) {
    cast.members[id].actions = actions;
    let Some((step, why)) = first_impossible(cast, id, &cast.run.scenario.steps) else { return };
    let mut finding = cast.finding("step", id, format!("{}: {why}", step.text));
    (finding.verdict, finding.line) = (Verdict::Unknown, Some(step.line));
    cast.halt(finding);
}

fn first_impossible<'s>(cast: &Cast, id: PeerId, steps: &'s [Step]) -> Option<(&'s Step, String)> {
    steps.iter().find_map(|step| match &step.kind {
        StepKind::Together(steps)
        | StepKind::Repeat { steps, .. }
        | StepKind::Measure { steps, .. } => first_impossible(cast, id, steps),
        StepKind::Do { peers, action, args, is_checked, .. }
            if peers.contains(&cast.members[id].peer.name) =>
        {
            arguments(cast, id, action, args, *is_checked).err().map(|why| (step, why))
        }
        _ => None,
    })
}

/// A step's arguments as a peer should receive them.
pub(crate) fn arguments<'s>(
    cast: &Cast,
    id: PeerId,
    action: &str,
    args: &'s Args,
    is_checked: bool,
) -> Result<Cow<'s, Args>, String> {
    if is_checked {
        return Ok(Cow::Borrowed(args));
    }
    let players = cast.run.scenario.peers.iter().filter(|peer| peer.role.plays());
    let players = Vec::from_iter(players.map(|peer| peer.name.clone()));
    botnight_scenarios::conform(&cast.members[id].actions, action, args, &players).map(Cow::Owned)
}

pub(super) fn ask_for_offers(cast: &mut Cast) {
    for (id, member) in cast.members.iter_mut().enumerate() {
        if let Some(life) = member.life.as_mut().filter(|life| life.standing != Standing::Silent) {
            life.owes_offers = true;
            cast.commands.push_back((id, Command::Probe(Down::Offers { id: 0 })));
        }
    }
}

/// Tells of a peer's offers, if it owes them.
pub(super) fn take_offers(cast: &mut Cast, id: PeerId, offers: Vec<Offer>) {
    let member = &mut cast.members[id];
    if member.life.as_mut().is_some_and(|life| std::mem::take(&mut life.owes_offers)) {
        let (peer, actions) = (member.name().into(), member.actions.clone());
        cast.journal.tell(What::Offers { peer, actions, offers });
    }
}

pub(super) fn awaits_offers(cast: &Cast) -> bool {
    cast.members.iter().flat_map(|member| &member.life).any(|life| life.owes_offers)
}
