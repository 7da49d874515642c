//! Learning the truth: each server's inputs go through the game's referee as they arrive.

use botnight_events::What;
use botnight_probe::Opaque;

use super::checks::{PeerChecks, health};
use super::member::Leaving;
use super::wire::{Exit, PeerId};
use super::{Cast, views};
use crate::virtual_clock::crash::contain;
use crate::{Referee, Ruling};

pub(super) fn replay(
    cast: &mut Cast,
    checks: &mut PeerChecks,
    id: PeerId,
    at_us: u64,
    inputs: Opaque,
) {
    // A server that lives on did not crash where its referee panicked.
    report_panic(cast, id);
    let mut rulings = Vec::new();
    let replay =
        |referee: &mut Box<dyn Referee>| contain(|| referee.replay(at_us, &inputs.0, &mut rulings));
    let outcome = cast.referees[id].as_mut().map(replay);
    let peer = cast.members[id].name();
    cast.journal.tell(What::Inputs { peer: peer.into(), given_us: at_us, inputs });
    for ruling in rulings {
        match ruling {
            Ruling::Gauges(gauges) => checks.bounded.take(cast, &gauges),
            Ruling::Truth(view) => {
                views::add_truth(cast, id, &view);
                cast.journal.tell(What::Truth { peer: peer.into(), view });
            }
            Ruling::Judged { check, count } => cast.journal.evidence.judged(check, count),
            Ruling::Finding(mut finding) => {
                finding.peer.get_or_insert_with(|| peer.into());
                cast.report(finding);
            }
            Ruling::Map(picture) => _ = cast.journal.tell(What::Map(picture)),
            Ruling::Reached(counts) => _ = cast.journal.tell(What::Reached { counts }),
            Ruling::Diverged { tick } => {
                let message = format!("{peer}'s inputs replay to another state by tick {tick}");
                cast.journal.find(cast.finding(health::CHECK, id, message));
            }
        }
    }
    match (outcome, &mut cast.members[id].life) {
        (Some(Ok(Err(why))), _) => {
            cast.referees[id] = None;
            health::cannot_judge(cast, id, why);
        }
        // It should be the server's own crash over again, and `health` reports that.
        (Some(Err(panic)), Some(life)) => life.referee_panic = Some(panic),
        _ => {}
    }
}

/// Reports a panic over a server's last inputs, unless `health` reports the crash that it repeats.
pub(super) fn process_ended(cast: &mut Cast, id: PeerId, exit: &Exit) {
    let leaving = cast.members[id].life.as_ref().and_then(|life| life.leaving);
    let has_crashed = *exit != Exit::Code(0) && leaving != Some(Leaving::Killed);
    if !(has_crashed && cast.run.scenario.checks.is_on(health::CHECK)) {
        report_panic(cast, id);
    }
}

fn report_panic(cast: &mut Cast, id: PeerId) {
    if let Some(panic) = cast.members[id].life.as_mut().and_then(|it| it.referee_panic.take()) {
        cast.referees[id] = None;
        health::cannot_judge(cast, id, format!("the game's referee {panic}"));
    }
}
