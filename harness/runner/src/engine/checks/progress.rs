//! The `progress` check: honest players get in, get answers, move smoothly on others' screens, and
//! are not thrown back or out.
//!
//! Each part allows for what held the player up: their link, a pause, a long frame, a busy machine.

use std::collections::BTreeMap;

use botnight_probe::{Motion, WaitKind};

use crate::engine::{Cast, PeerId, Standing};
use crate::time::{SECOND, spoken};

const CHECK: &str = "progress";

/// How long getting in may take. A client may first have to time out on a server that is gone.
const JOIN_US: u64 = 30 * SECOND;
/// How long each kind of wait may take, beside its link's part.
const WAITS: [(WaitKind, u64, &str); 2] = [
    (WaitKind::Request, 5 * SECOND, "a request got no answer"),
    (WaitKind::Travel, 60 * SECOND, "a traveller did not arrive"),
];
/// Each loss doubles a reliable message's wait, so a link's part counts many times over.
const BACKOFF: u64 = 10;
/// A player may be thrown back this long after a hold-up of `OUTAGE_US`, and out this long after.
const THROWN_BACK_US: u64 = 10 * SECOND;
const THROWN_OUT_US: u64 = 60 * SECOND;
const OUTAGE_US: u64 = SECOND;
/// How many frames of movement are judged together.
const FRAMES: u64 = 60;

/// How one life of a peer has gone.
#[derive(Default)]
pub(super) struct Conduct {
    is_dishonest: bool,
    /// When the scenario last typed something that may send it away.
    typed_us: Option<u64>,
    /// Whether that did.
    is_sent_away: bool,
    /// Since when it could have got in, and has not.
    outside_since_us: Option<u64>,
    /// When the last wait began that was found too long.
    overdue_us: Option<u64>,
    /// How each other player has been drawn, and since when.
    drawn: BTreeMap<PeerId, (u64, Motion)>,
}

impl Cast<'_> {
    pub(in crate::engine) fn note_action(&mut self, id: PeerId, action: &str) {
        let is_honest = self.run.game.is_honest(action);
        self.conduct_mut(id).into_iter().for_each(|it| it.is_dishonest |= !is_honest);
    }

    /// A line at a console may send away that peer, or any client of it.
    pub(in crate::engine) fn note_typing(&mut self, to: PeerId) {
        let now = self.now();
        for id in 0..self.members.len() {
            if id == to || self.authority(id) == to {
                self.conduct_mut(id).into_iter().for_each(|it| it.typed_us = Some(now));
            }
        }
    }

    /// Whether a peer is out because of something that the scenario typed.
    pub(crate) fn is_sent_away(&self, id: PeerId) -> bool {
        self.dossier(id).is_some_and(|it| it.conduct.is_sent_away)
    }

    /// Judges a ready peer's word that it no longer is.
    pub(in crate::engine) fn note_unready(&mut self, id: PeerId, reason: &str) {
        let now = self.now();
        let Some(conduct) = self.conduct_mut(id) else { return };
        conduct.is_sent_away = conduct.typed_us.is_some_and(|us| now < us + THROWN_OUT_US);
        if self.is_owed_play(id) && !self.had_outage(id, THROWN_OUT_US) {
            let detail = format!("can no longer play: {reason}");
            self.report(self.fault(CHECK, id, "an honest player was thrown out", &detail));
        }
    }

    pub(in crate::engine) fn note_thrown_back(&mut self, id: PeerId, detail: &str) {
        if self.is_owed_play(id) && !self.had_outage(id, THROWN_BACK_US) {
            let detail = format!("was put {detail}");
            self.report(self.fault(CHECK, id, "an honest player was thrown back", &detail));
        }
    }

    pub(in crate::engine) fn note_motion(&mut self, id: PeerId, motion: &Motion) {
        let now = self.now();
        let Some(mover) = self.metrics.player(&motion.of).filter(|&it| self.is_owed_play(it))
        else {
            return;
        };
        let Some(conduct) = self.conduct_mut(id) else { return };
        let begun = || (now.saturating_sub(SECOND), Motion::new(&motion.of));
        let (since_us, sum) = conduct.drawn.entry(mover).or_insert_with(begun);
        sum.frames = sum.frames.saturating_add(motion.frames);
        sum.leaps = sum.leaps.saturating_add(motion.leaps);
        let (since_us, frames, leaps) = (*since_us, sum.frames, sum.leaps);
        if frames < FRAMES {
            return;
        }
        conduct.drawn.remove(&mover);
        // After a hold-up a puppet is wrong, and may be put right and then catch up.
        let excused = || 2 * self.metrics.hindrance(id, mover, since_us, now, now).noticeable;
        if leaps > frames / 2 && leaps - frames / 2 > excused() {
            let detail = format!("drew {} leaping in {leaps} of {frames} moving frames", motion.of);
            self.report(self.fault(
                CHECK,
                id,
                "a player moves in jerks on another's screen",
                &detail,
            ));
        }
    }

    pub(super) fn watch_progress(&mut self, id: PeerId) {
        let now = self.now();
        let Some(life) = &self.members[id].life else { return };
        let standing = match &life.standing {
            Standing::Unready(reason) if self.is_owed_play(id) => Some(reason.clone()),
            _ => None,
        };
        let is_ready = life.is_ready();
        let Some(conduct) = self.conduct_mut(id) else { return };
        conduct.is_sent_away &= !is_ready;
        conduct.outside_since_us = standing.as_ref().and(conduct.outside_since_us.or(Some(now)));
        if let Some((reason, since_us)) = standing.zip(conduct.outside_since_us) {
            self.watch_joining(id, since_us, &reason);
        } else if is_ready && self.is_owed_play(id) {
            self.watch_waits(id);
        }
    }

    fn watch_joining(&mut self, id: PeerId, since_us: u64, reason: &str) {
        let waited_us = self.now() - since_us;
        if self.is_overdue(id, since_us, JOIN_US) {
            let detail = format!("is not ready after {}: {reason}", spoken(waited_us));
            self.report(self.fault(CHECK, id, "an honest player does not get in", &detail));
        }
    }

    fn watch_waits(&mut self, id: PeerId) {
        for (kind, patience_us, cause) in WAITS {
            let Some(since_us) = self.metrics.oldest_wait(id, kind) else { continue };
            if self.is_overdue(id, since_us, patience_us) {
                let detail = format!("has waited {}", spoken(self.now() - since_us));
                self.report(self.fault(CHECK, id, cause, &detail));
            }
        }
    }

    /// Says so once for each wait.
    fn is_overdue(&mut self, id: PeerId, since_us: u64, patience_us: u64) -> bool {
        let (now, told) = (self.now(), self.dossier(id).and_then(|it| it.conduct.overdue_us));
        let due_us = since_us.saturating_add(patience_us);
        if now < due_us || told == Some(since_us) {
            return false;
        }
        let held_us = self.metrics.hindrance(id, id, since_us, now, now).total_us;
        let is_overdue = now >= due_us + BACKOFF * (held_us + 2 * self.metrics.lag_us(id));
        if let Some(conduct) = self.conduct_mut(id).filter(|_| is_overdue) {
            conduct.overdue_us = Some(since_us);
        }
        is_overdue
    }

    /// Whether a peer is an honest player who means to stay, with a server that does too.
    fn is_owed_play(&self, id: PeerId) -> bool {
        let (member, authority) = (&self.members[id], self.authority(id));
        let is_honest = member.life.as_ref().is_some_and(|life| {
            let Conduct { is_dishonest, is_sent_away, .. } = life.dossier.conduct;
            !(is_dishonest || is_sent_away || life.leaving.is_some() || life.refusal_expected)
        });
        let server = self.members[authority].life.as_ref();
        let serves = server.is_some_and(|life| life.been_ready && life.leaving.is_none());
        is_honest && serves && member.peer.role.plays() && !member.peer.cheats && !self.is_closing
    }

    /// Whether, of late, something held a peer up for long at once or for much of the time.
    fn had_outage(&self, id: PeerId, within_us: u64) -> bool {
        let now = self.now();
        let held = self.metrics.hindrance(id, id, now.saturating_sub(within_us), now, now);
        held.longest_us >= OUTAGE_US || held.total_us * 2 > within_us
    }

    fn conduct_mut(&mut self, id: PeerId) -> Option<&mut Conduct> {
        self.dossier_mut(id).map(|it| &mut it.conduct)
    }
}
