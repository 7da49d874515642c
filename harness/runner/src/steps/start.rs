//! The `start` step, which also opens every run: peers are started and waited for.

use botnight_events::{Finding, Verdict};
use botnight_probe::Role;
use botnight_scenarios::Refusal;

use super::action::judge_refusal;
use super::{Progress, Status, failure};
use crate::engine::{Cast, PeerId, Standing};
use crate::time::{SECOND, micros, spoken};

/// How long peers get to be ready. A client may first have to time out on a server that is gone.
const READY_US: u64 = 60 * SECOND;

/// Peers that are not ready yet.
pub(super) struct Starting<'a> {
    /// Each with the life that is waited for, once there is one. The server is first.
    peers: Vec<(PeerId, Option<u64>)>,
    refused: Option<&'a Refusal>,
    since_us: u64,
}

impl<'a> Starting<'a> {
    pub(super) fn new(cast: &Cast, mut ids: Vec<PeerId>, refused: Option<&'a Refusal>) -> Self {
        ids.sort_by_key(|&id| cast.server != Some(id));
        let peers = ids.into_iter().map(|id| (id, None)).collect();
        Self { peers, refused, since_us: cast.now() }
    }

    /// Starts those that can start now, so that a step beside this one finds them running.
    pub(super) fn launched(mut self, cast: &mut Cast) -> Self {
        self.peers = self.peers.iter().map(|&(id, _)| (id, self.launch(cast, id))).collect();
        self
    }

    pub(super) fn poll(&mut self, cast: &mut Cast) -> Progress {
        for (id, life) in std::mem::take(&mut self.peers) {
            let life = life.or_else(|| self.launch(cast, id));
            let status = life.map_or(Ok(Status::Waiting), |life| self.judge(cast, id, life));
            if status.map_err(|why| failure(cast, id, why))? == Status::Waiting {
                self.peers.push((id, life));
            }
        }
        let Some(&(late, _)) = self.peers.first() else { return Ok(Status::Done) };
        let deadline = self.deadline(cast, late).min(micros(cast.run.scenario.timeout));
        if cast.reached(deadline) {
            return Err(overdue(cast, late, deadline.saturating_sub(self.since_us)));
        }
        Ok(Status::Waiting)
    }

    fn deadline(&self, cast: &Cast, id: PeerId) -> u64 {
        let member = &cast.members[id];
        let silent = member.life.as_ref().filter(|it| it.standing == Standing::Silent);
        let game = cast.run.game.capabilities();
        match (game.ready_within, game.hello_within.zip(silent)) {
            (Some(within), _) => self.since_us + micros(within),
            (_, Some((within, life))) if !member.proven => life.began_us + micros(within),
            _ => self.since_us + READY_US,
        }
    }

    /// Gives the life to wait for, starting one if need be, unless it is too soon for that.
    fn launch(&self, cast: &mut Cast, id: PeerId) -> Option<u64> {
        let server = cast.server.and_then(|server| cast.members[server].life.as_ref());
        let server_is_starting = server.is_some_and(|life| !life.been_ready());
        let member = &cast.members[id];
        match &member.life {
            Some(life) if life.leaving.is_some() || life.refusal().is_some() => return None,
            None if member.peer.role == Role::Client && server_is_starting => return None,
            None => cast.start(id),
            Some(_) => {}
        }
        let member = &mut cast.members[id];
        member.life.as_mut()?.refusal_expected = self.refused.is_some();
        Some(member.lives)
    }

    fn judge(&self, cast: &Cast, id: PeerId, life: u64) -> Result<Status, String> {
        let member = &cast.members[id];
        let refusal = match member.living(life) {
            Some(life) if life.is_ready() => None,
            // A refused peer is given time to exit, so that its last words are in the log.
            Some(_) => return Ok(Status::Waiting),
            None => {
                let refusal = member.ending.as_ref().and_then(|ending| ending.refusal.as_deref());
                Some(refusal.ok_or_else(|| member.absence())?)
            }
        };
        judge_refusal(member.name(), refusal, self.refused).map(|()| Status::Done)
    }
}

fn overdue(cast: &Cast, id: PeerId, waited_us: u64) -> Box<Finding> {
    let member = &cast.members[id];
    let standing = member.life.as_ref().map(|life| &life.standing);
    let game = cast.run.game.capabilities();
    let why = match standing {
        Some(_) if !game.has_probe() => "no line of its output matched `game.ready_log`",
        Some(Standing::Silent) if game.hello_within.is_some() => {
            "it has not connected to the probe: see its log, and if it is only slow set `game.ready_within`"
        }
        Some(Standing::Silent) => "it has said nothing through the probe",
        Some(Standing::Unready(reason) | Standing::Refused(reason)) => reason,
        Some(Standing::Ready) => "it was still stopping",
        None => "its server was not ready",
    };
    let message = format!("{} was not ready within {}: {why}", member.name(), spoken(waited_us));
    let mut finding = failure(cast, id, message);
    if standing == Some(&Standing::Silent) && !member.proven {
        finding.verdict = Verdict::Unknown;
    }
    finding
}
