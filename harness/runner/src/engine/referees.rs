//! Learning the truth: each server's inputs go through the game's referee as they arrive.

use botnight_events::What;
use botnight_probe::Opaque;

use super::cast::Cast;
use super::wire::PeerId;
use crate::Ruling;
use crate::virtual_clock::crash::contain;

impl Cast<'_> {
    pub(super) fn referee(&mut self, id: PeerId, at_us: u64, inputs: Opaque) {
        // A server that lives on did not crash where its referee panicked.
        if let Some(panic) = self.members[id].life.as_mut().and_then(|it| it.referee_panic.take()) {
            self.referees[id] = None;
            self.cannot_judge(id, format!("the game's referee {panic}"));
        }
        let mut rulings = Vec::new();
        let replay = |referee: &mut Box<dyn crate::Referee>| {
            contain(|| referee.replay(at_us, &inputs.0, &mut rulings))
        };
        let outcome = self.referees[id].as_mut().map(replay);
        let peer = self.members[id].name();
        self.journal.tell(What::Inputs { peer: peer.into(), given_us: at_us, inputs });
        for ruling in rulings {
            match ruling {
                Ruling::Gauges(gauges) => self.take_gauges(id, &gauges),
                Ruling::Truth(view) => {
                    self.take_truth(id, &view);
                    self.journal.tell(What::Truth { peer: peer.into(), view });
                }
                Ruling::Finding(mut finding) => {
                    finding.peer.get_or_insert_with(|| peer.into());
                    self.report(finding);
                }
                Ruling::Map(picture) => _ = self.journal.tell(What::Map(picture)),
                Ruling::Reached(counts) => _ = self.journal.tell(What::Reached { counts }),
                Ruling::Diverged { tick } => {
                    let message = format!("{peer}'s inputs replay to another state by tick {tick}");
                    self.journal.find(self.finding("health", id, message));
                }
            }
        }
        match (outcome, &mut self.members[id].life) {
            (Some(Ok(Err(why))), _) => {
                self.referees[id] = None;
                self.cannot_judge(id, why);
            }
            // It should be the server's own crash over again, and `health` reports that.
            (Some(Err(panic)), Some(life)) => life.referee_panic = Some(panic),
            _ => {}
        }
    }
}
