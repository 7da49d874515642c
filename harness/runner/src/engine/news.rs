//! Taking in what a stage tells of the peers.

use botnight_events::What;
use botnight_probe::Up;

use super::cast::Cast;
use super::member::Standing;
use super::wire::{Input, PeerId};

impl Cast<'_> {
    /// Takes in news of a peer.
    pub(super) fn handle(&mut self, id: PeerId, input: Input) {
        match input {
            Input::Sent { direction, at_us, bytes } => {
                self.metrics.sent(id, direction, at_us, bytes)
            }
            Input::Crossing(crossing) => self.metrics.crossed(id, crossing),
            Input::Busy(busy_us) => self.metrics.busy(id, self.journal.now, busy_us),
            Input::Memory(bytes) => self.metrics.memory(&mut self.journal, id, bytes),
            Input::Probe(message) => self.hear(id, message),
            Input::Line(line) => self.read_line(id, line),
            Input::Exited(exit) => self.exited(id, exit),
            Input::WouldNotStart(why) => self.would_not_start(id, &why),
            Input::Trouble(what) => self.cannot_judge(id, what),
            Input::LinkUsed(used) => drop(self.journal.tell(What::LinkUsed(used))),
            Input::Started { pid } => {
                self.journal.tell(What::PeerStarted { peer: self.members[id].name().into(), pid });
            }
        }
    }

    fn hear(&mut self, id: PeerId, message: Up) {
        let Some(life) = &mut self.members[id].life else { return };
        if life.leaving.is_none() && life.refusal().is_none() {
            life.idle_us = 0;
        }
        if life.standing == Standing::Silent {
            life.standing = Standing::Unready("it has not said why".into());
        }
        match message {
            Up::Samples(samples) => {
                self.metrics.samples(&mut self.journal, id, &samples);
                self.watch_backlog(id);
            }
            Up::Inputs { at_us, inputs } => self.referee(id, at_us, inputs),
            Up::Gauges { gauges } => self.take_gauges(id, &gauges),
            Up::Drawn { players } => players.iter().for_each(|it| self.note_motion(id, it)),
            Up::ThrownBack { detail } => self.note_thrown_back(id, &detail),
            Up::View(view) => {
                self.take_view(id, &view);
                self.journal.tell(What::View { peer: self.members[id].name().into(), view });
            }
            Up::State { id: question, state, absent, .. } => {
                (life.state, life.absent) = (Some((question, state)), absent);
            }
            Up::Hello { actions, local_fields, .. } => {
                life.dossier.local_fields = local_fields;
                self.take_actions(id, actions);
            }
            Up::Offers { offers, .. } => self.take_offers(id, offers),
            Up::Unready { reason } if life.refusal().is_none() => {
                let was = std::mem::replace(&mut life.standing, Standing::Unready(reason.clone()));
                if was == Standing::Ready {
                    self.note_unready(id, &reason);
                }
            }
            Up::Refused { reason } => life.standing = Standing::Refused(reason),
            Up::Ready => self.became_ready(id),
            Up::Error { message } => self.log(id, message, true),
            Up::Ended { id: action, outcome } => {
                if let Some((_, ended)) = self.actions.get_mut(&action).filter(|it| it.0 == id) {
                    ended.get_or_insert(outcome);
                }
            }
            _ => {}
        }
    }

    fn became_ready(&mut self, id: PeerId) {
        let member = &mut self.members[id];
        let Some(life) = member.life.as_mut().filter(|life| life.standing != Standing::Ready)
        else {
            return;
        };
        (life.standing, life.been_ready, member.proven) = (Standing::Ready, true, true);
        let early_errors = std::mem::take(&mut life.early_errors);
        self.journal.tell(What::PeerReady { peer: member.name().into() });
        self.metrics.ready(id, self.journal.now);
        early_errors.iter().for_each(|error| self.find_error(id, error));
    }

    /// Clients take a while to notice that their server is gone. No step may count on them meanwhile.
    pub(super) fn strand_clients(&mut self) {
        for (id, _) in self.run.links() {
            if let Some(life) = &mut self.members[id].life
                && life.standing == Standing::Ready
            {
                life.standing = Standing::Unready("it has not noticed its server's exit".into());
                self.metrics.stranded(id, self.journal.now);
            }
        }
    }
}
