//! What is handed back is the character as it once was, a save has it first, and a leaver gets it
//! as they left it.

use std::collections::{BTreeMap, VecDeque};

use sim_server::{Connection, Effect, Input};

use super::record::Record;
use crate::checks::findings::{Findings, Subject};
use crate::checks::scene::{Cause, Scene, ended};

/// A world looks for changes to hand back this often, in ticks.
const EVERY: u64 = 60;

#[derive(Clone, Default)]
pub(super) struct HandBacks(BTreeMap<Connection, Carrier>);

/// A connection whose player keeps their character.
#[derive(Clone)]
struct Carrier {
    name: String,
    /// The character at each moment that could be handed back, from the last that was.
    moments: VecDeque<Record>,
    /// How many of those a save has captured.
    saved: usize,
    has_left: bool,
}

impl Carrier {
    fn note(&mut self, now: Option<&Record>) {
        self.moments.extend(now.filter(|now| self.moments.back() != Some(now)).cloned());
    }

    fn judge(&mut self, scene: &Scene, handed: &Record, findings: &mut Findings) {
        let who = Subject::Character(&self.name);
        let Some(moment) = self.moments.iter().position(|it| it == handed) else {
            let cause = "a character was handed back in part";
            return self
                .moments
                .back()
                .into_iter()
                .for_each(|it| handed.keeps(it, who, cause, findings));
        };
        if moment >= self.saved || !matches!(scene.input, Input::Saved(_)) {
            let detail = "a crash now would leave its file ahead of the world";
            findings.breach(
                who,
                "sheet",
                "a character was handed back before it was saved",
                detail,
            );
        }
        self.moments.drain(..moment);
        self.saved = self.saved.saturating_sub(moment);
    }
}

impl HandBacks {
    /// Begins to follow a connection, whose character is `now`.
    pub(super) fn admit(&mut self, connection: Connection, name: &str, now: Option<&Record>) {
        let moments = now.cloned().into_iter().collect();
        self.0
            .insert(connection, Carrier { name: name.into(), moments, saved: 0, has_left: false });
    }

    /// `away` has each character who is not in the world.
    pub(super) fn judge(
        &mut self,
        scene: &Scene,
        away: &BTreeMap<String, Record>,
        findings: &mut Findings,
    ) {
        if matches!(scene.cause, Cause::Frame) && scene.server.tick().is_multiple_of(EVERY) {
            for (connection, carrier) in &mut self.0 {
                let player = scene.past.seats.get(connection).and_then(|it| scene.after(it.player));
                carrier.note(player.and_then(Record::of).map(|(_, now)| now).as_ref());
            }
        }
        for connection in ended(scene.input, scene.effects) {
            if let Some(carrier) = self.0.get_mut(&connection).filter(|it| !it.has_left) {
                carrier.moments.extend(away.get(&carrier.name).cloned());
                carrier.has_left = true;
            }
        }
        for (to, file) in scene.hand_backs() {
            if let Some(carrier) = self.0.get_mut(&to) {
                carrier.judge(scene, &Record::saved(&file.character), findings);
            }
        }
        if matches!(scene.input, Input::Saved(_)) {
            self.settle_leavers(scene, findings);
        }
        if scene.effects.iter().any(|it| matches!(it, Effect::Save(_))) {
            self.0.values_mut().for_each(|it| it.saved = it.moments.len());
        }
    }

    /// The first save to begin after a player left has finished.
    fn settle_leavers(&mut self, scene: &Scene, findings: &mut Findings) {
        let is_due = |_: &_, it: &mut Carrier| it.has_left && it.saved == it.moments.len();
        for (connection, Carrier { name, moments, .. }) in self.0.extract_if(.., is_due) {
            let who = Subject::Character(&name);
            match (scene.hand_backs().filter(|(to, _)| *to == connection).last(), moments.back()) {
                (Some((_, file)), Some(left)) => {
                    let cause = "a character was handed back in part";
                    Record::saved(&file.character).keeps(left, who, cause, findings);
                }
                (Some(_), None) => {}
                (None, _) => {
                    findings.breach(
                        who,
                        "name",
                        "a character was not handed back",
                        "its player left",
                    );
                }
            }
        }
    }
}
