//! Taking in what a stage reports of the peers, and handing it to whatever judges it.

use botnight_events::{Skipped, What};
use botnight_probe::Up;
use botnight_scenarios::Checks;

use super::checks::{PeerChecks, health};
use super::member::{Departure, Standing};
use super::wire::{Exit, Input, PeerId};
use super::{Cast, capabilities, referees, views};

/// Takes in one report of a peer.
pub(super) fn handle(cast: &mut Cast, checks: &mut PeerChecks, id: PeerId, input: Input) {
    match input {
        Input::Sent { direction, at_us, bytes } => cast.metrics.sent(id, direction, at_us, bytes),
        Input::Crossing(crossing) => {
            checks.progress.crossed(&crossing);
            cast.metrics.crossed(id, crossing);
        }
        Input::InFlight(any) => cast.metrics.in_flight(id, any, cast.journal.now),
        Input::Busy(busy_us) => cast.metrics.busy(id, cast.journal.now, busy_us),
        Input::Memory(bytes) => cast.metrics.memory(&mut cast.journal, id, bytes),
        Input::Probe(message) => hear(cast, checks, id, message),
        Input::Line(line) => health::read_line(cast, id, &line),
        Input::Exited(exit) => exited(cast, checks, id, exit),
        Input::WouldNotStart(why) => health::would_not_start(cast, id, &why),
        Input::Trouble(what) => health::cannot_judge(cast, id, what),
        Input::LinkUsed(used) => drop(cast.journal.tell(What::LinkUsed(used))),
        Input::Started { pid } => {
            *checks = PeerChecks::new(id);
            cast.journal.tell(What::PeerStarted { peer: cast.members[id].name().into(), pid });
        }
    }
}

fn hear(cast: &mut Cast, checks: &mut PeerChecks, id: PeerId, message: Up) {
    let Some(life) = &mut cast.members[id].life else { return };
    if life.leaving.is_none() && life.refusal().is_none() {
        life.idle_us = 0;
    }
    if life.standing == Standing::Silent {
        life.standing = Standing::Unready("it has not said why".into());
    }
    match message {
        Up::Samples(samples) => {
            cast.metrics.samples(&mut cast.journal, id, &samples);
            views::hidden_from(cast, id).iter().for_each(|of| cast.metrics.out_of_view(id, of));
            checks.progress.samples(cast, &samples);
            health::watch_backlog(cast, id);
        }
        Up::Inputs { at_us, inputs } => referees::replay(cast, checks, id, at_us, inputs),
        Up::Gauges { gauges } => checks.bounded.take(cast, &gauges),
        Up::Drawn { players } => players.iter().for_each(|it| checks.progress.drew(cast, it)),
        Up::ThrownBack { detail } => checks.progress.thrown_back(cast, &detail),
        Up::View(view) => {
            checks.take_view(cast, id, &view);
            cast.journal.tell(What::View { peer: cast.members[id].name().into(), view });
        }
        Up::State { id: question, state, absent, .. } => {
            (life.state, life.absent) = (Some((question, state)), absent);
        }
        Up::Hello { actions, local_fields, .. } => {
            life.views.local_fields = local_fields;
            capabilities::take_actions(cast, id, actions);
        }
        Up::Offers { offers, .. } => capabilities::take_offers(cast, id, offers),
        Up::Unready { reason } => became_unready(cast, checks, id, reason),
        Up::Left => {
            life.departure.get_or_insert(Departure::OwnChoice);
            became_unready(cast, checks, id, "it closed its own connection".into());
        }
        Up::Refused { reason } => life.standing = Standing::Refused(reason),
        Up::Ready => became_ready(cast, checks, id),
        Up::Error { message } => health::read_error(cast, id, &message),
        Up::Skipped { check, what, why, count } => {
            let mut skipped = Skipped::new(cast.journal.fit(what), cast.journal.fit(why));
            skipped.count = count;
            let check =
                Checks::names(cast.run.game).find(|it| *it == check).unwrap_or(health::CHECK);
            cast.journal.evidence.skipped(check, skipped);
        }
        Up::Ended { id: action, outcome } => {
            if let Some((_, ended)) = cast.actions.get_mut(&action).filter(|it| it.0 == id) {
                ended.get_or_insert(outcome);
            }
        }
        _ => {}
    }
}

fn became_ready(cast: &mut Cast, checks: &mut PeerChecks, id: PeerId) {
    let (now, member) = (cast.now(), &mut cast.members[id]);
    let Some(life) = member.life.as_mut().filter(|life| life.standing != Standing::Ready) else {
        return;
    };
    (life.standing, life.departure, member.proven) = (Standing::Ready, None, true);
    life.ready_us.get_or_insert(now);
    let early_errors = std::mem::take(&mut life.early_errors);
    cast.journal.tell(What::PeerReady { peer: member.name().into() });
    cast.metrics.ready(id, now);
    checks.progress.got_in(cast);
    early_errors.iter().for_each(|error| health::find_error(cast, id, error));
}

fn became_unready(cast: &mut Cast, checks: &mut PeerChecks, id: PeerId, reason: String) {
    let now = cast.now();
    let Some(life) = cast.members[id].life.as_mut().filter(|it| it.refusal().is_none()) else {
        return;
    };
    if std::mem::replace(&mut life.standing, Standing::Unready(reason.clone())) == Standing::Ready {
        if std::mem::take(&mut life.may_leave_until_us) > now {
            life.departure = Some(Departure::Scripted);
        }
        checks.progress.dropped_out(cast, &reason);
    }
}

fn exited(cast: &mut Cast, checks: &mut PeerChecks, id: PeerId, exit: Exit) {
    if cast.members[id].life.is_none() {
        return;
    }
    checks.process_ended(cast);
    referees::process_ended(cast, id, &exit);
    health::exited(cast, id, exit);
    if cast.server == Some(id) {
        strand_clients(cast);
    }
}

/// Clients take a while to notice that their server is gone. No step may count on them meanwhile.
fn strand_clients(cast: &mut Cast) {
    for (id, _) in cast.run.links() {
        if let Some(life) = &mut cast.members[id].life
            && life.standing == Standing::Ready
        {
            life.standing = Standing::Unready("it has not noticed its server's exit".into());
            cast.metrics.stranded(id, cast.journal.now);
        }
    }
}
