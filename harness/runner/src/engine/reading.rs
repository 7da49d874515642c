//! Gathering the state that an expression reads, from those of its peers that can give it.

use std::collections::BTreeMap;

use botnight_scenarios::Expr;
use serde_json::Value;

use super::peer_state::PeerState;
use super::run_state::RunState;
use super::wire::PeerId;
use crate::time::SECOND;

/// How long one peer's answer may hold up the judging of the others' states.
const OVERDUE_US: u64 = SECOND;

/// Rounds of asking an expression's peers for their states.
///
/// A peer that is down, paused or frozen is left out of a round, and its state is missing from it.
pub(crate) struct Reading<'a> {
    /// By name. A peer has no question if the round passed it over.
    peers: BTreeMap<&'a str, (PeerId, Option<Question>)>,
    /// Which peers count.
    is_wanted: fn(&PeerState) -> bool,
    is_open: bool,
}

#[derive(Clone, Copy)]
struct Question {
    process: u64,
    id: u64,
    asked_us: u64,
}

impl<'a> Reading<'a> {
    pub(crate) fn new(state: &RunState, expr: &'a Expr, is_wanted: fn(&PeerState) -> bool) -> Self {
        let peers = expr.peers().iter().zip(state.ids(expr.peers()));
        let peers = peers.map(|(name, id)| (name.as_str(), (id, None))).collect();
        Self { peers, is_wanted, is_open: false }
    }

    /// Whether a round has begun and not ended.
    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    /// Begins a round. A peer that was too late for the last one still has its question.
    pub(crate) fn ask(&mut self, state: &mut RunState) {
        self.is_open = true;
        for (peer_id, question) in self.peers.values_mut() {
            let (peer, asked_us) = (&state.peers[*peer_id], state.now());
            let process = peer.starts;
            if !(self.is_wanted)(peer) {
                *question = None;
            } else if question.is_none_or(|it| it.process != process) {
                *question = state.ask_state(*peer_id).map(|id| Question { process, id, asked_us });
            }
        }
    }

    /// Begins a round in which no earlier answer counts.
    pub(crate) fn ask_anew(&mut self, state: &mut RunState) {
        self.peers.values_mut().for_each(|(_, question)| *question = None);
        self.ask(state);
    }

    /// Ends the round, and with it each question that was answered.
    pub(crate) fn end_round(&mut self, state: &RunState) {
        self.is_open = false;
        for (peer, question) in self.peers.values_mut() {
            question.take_if(|it| it.answer(&state.peers[*peer]).is_some());
        }
    }

    /// Whether every answer is in that can be expected soon.
    pub(crate) fn is_ready(&self, state: &RunState) -> bool {
        self.peers.keys().all(|name| {
            self.awaited(state, name).is_none_or(|(peer, question)| {
                peer.process.as_ref().is_some_and(|process| process.paused_until.is_some())
                    || state.now() >= question.asked_us + OVERDUE_US
            })
        })
    }

    /// Whether `name` is a peer that was asked, and may yet answer.
    pub(crate) fn awaits(&self, state: &RunState, name: &str) -> bool {
        self.awaited(state, name).is_some()
    }

    /// The peers that answered in this round.
    pub(crate) fn answered(&self, state: &RunState) -> impl Iterator<Item = &'a str> {
        self.peers.keys().copied().filter(|name| self.value(state, name).is_some())
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = PeerId> {
        self.peers.values().map(|(id, _)| *id)
    }

    /// The peer with this name, if it is one of the expression's.
    pub(crate) fn peer(&self, name: &str) -> Option<PeerId> {
        self.peers.get(name).map(|(id, _)| *id)
    }

    /// A `let`, or the state that a peer gave in this round.
    pub(crate) fn value<'c>(&self, state: &'c RunState, name: &str) -> Option<&'c Value> {
        let Some((peer, question)) = self.peers.get(name) else { return state.lets.get(name) };
        let peer = &state.peers[*peer];
        question.filter(|_| (self.is_wanted)(peer))?.answer(peer)
    }

    /// Why a peer or a key, such as `host.players.ana`, is missing.
    pub(crate) fn why_missing(&self, state: &RunState, name: &str) -> String {
        let Some(id) = self.peer(name) else {
            let process = self.peer(owner(name)).and_then(|id| state.peers[id].process.as_ref());
            let mut absent = process.into_iter().flat_map(|process| &process.absent);
            let told = absent.find(|(key, _)| name.ends_with(&format!(".{key}")));
            let why = told.map(|(_, why)| format!(": {why}")).unwrap_or_default();
            return format!("{name} is missing{why}");
        };
        match &state.peers[id].process {
            None => state.peers[id].absence(),
            Some(process) if process.paused_until.is_some() => format!("{name} is paused"),
            Some(_) if self.awaits(state, name) => format!("{name} did not send its state in time"),
            Some(_) => format!("{name} is not ready"),
        }
    }

    fn awaited<'c, 'm>(
        &self,
        state: &'c RunState<'m>,
        name: &str,
    ) -> Option<(&'c PeerState<'m>, Question)> {
        let &(peer, question) = self.peers.get(name)?;
        let (peer, question) = (&state.peers[peer], question?);
        let may_answer = peer.running(question.process).is_some() && (self.is_wanted)(peer);
        (may_answer && question.answer(peer).is_none()).then_some((peer, question))
    }
}

impl Question {
    fn answer<'m>(&self, peer: &'m PeerState) -> Option<&'m Value> {
        let (answered, state) = peer.running(self.process)?.state.as_ref()?;
        (*answered >= self.id).then_some(state)
    }
}

/// The variable that a path such as `host.players.ana` begins with.
pub(super) fn owner(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}
