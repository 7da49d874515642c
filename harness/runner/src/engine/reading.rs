//! Gathering the state that an expression reads, from those of its peers that can give it.

use std::collections::BTreeMap;

use botnight_scenarios::Expr;
use serde_json::Value;

use super::cast::Cast;
use super::member::Member;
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
    is_wanted: fn(&Member) -> bool,
    is_open: bool,
}

#[derive(Clone, Copy)]
struct Question {
    life: u64,
    id: u64,
    asked_us: u64,
}

impl<'a> Reading<'a> {
    pub(crate) fn new(cast: &Cast, expr: &'a Expr, is_wanted: fn(&Member) -> bool) -> Self {
        let peers = expr.peers().iter().zip(cast.ids(expr.peers()));
        let peers = peers.map(|(name, id)| (name.as_str(), (id, None))).collect();
        Self { peers, is_wanted, is_open: false }
    }

    /// Whether a round has begun and not ended.
    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    /// Begins a round. A peer that was too late for the last one still has its question.
    pub(crate) fn ask(&mut self, cast: &mut Cast) {
        self.is_open = true;
        for (peer, question) in self.peers.values_mut() {
            let (member, asked_us) = (&cast.members[*peer], cast.now());
            let life = member.lives;
            if !(self.is_wanted)(member) {
                *question = None;
            } else if question.is_none_or(|it| it.life != life) {
                *question = cast.ask_state(*peer).map(|id| Question { life, id, asked_us });
            }
        }
    }

    /// Begins a round in which no earlier answer counts.
    pub(crate) fn ask_anew(&mut self, cast: &mut Cast) {
        self.peers.values_mut().for_each(|(_, question)| *question = None);
        self.ask(cast);
    }

    /// Ends the round, and with it each question that was answered.
    pub(crate) fn end_round(&mut self, cast: &Cast) {
        self.is_open = false;
        for (peer, question) in self.peers.values_mut() {
            question.take_if(|it| it.answer(&cast.members[*peer]).is_some());
        }
    }

    /// Whether every answer is in that can be expected soon.
    pub(crate) fn is_ready(&self, cast: &Cast) -> bool {
        self.peers.keys().all(|name| {
            self.awaited(cast, name).is_none_or(|(member, question)| {
                member.life.as_ref().is_some_and(|life| life.paused_until.is_some())
                    || cast.now() >= question.asked_us + OVERDUE_US
            })
        })
    }

    /// Whether `name` is a peer that was asked, and may yet answer.
    pub(crate) fn awaits(&self, cast: &Cast, name: &str) -> bool {
        self.awaited(cast, name).is_some()
    }

    /// The peers that answered in this round.
    pub(crate) fn answered(&self, cast: &Cast) -> impl Iterator<Item = &'a str> {
        self.peers.keys().copied().filter(|name| self.value(cast, name).is_some())
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = PeerId> {
        self.peers.values().map(|(id, _)| *id)
    }

    /// The peer with this name, if it is one of the expression's.
    pub(crate) fn peer(&self, name: &str) -> Option<PeerId> {
        self.peers.get(name).map(|(id, _)| *id)
    }

    /// A `let`, or the state that a peer gave in this round.
    pub(crate) fn value<'c>(&self, cast: &'c Cast, name: &str) -> Option<&'c Value> {
        let Some((peer, question)) = self.peers.get(name) else { return cast.lets.get(name) };
        let member = &cast.members[*peer];
        question.filter(|_| (self.is_wanted)(member))?.answer(member)
    }

    /// Why a peer or a key, such as `host.players.ana`, is missing.
    pub(crate) fn why_missing(&self, cast: &Cast, name: &str) -> String {
        let Some(id) = self.peer(name) else {
            let life = self.peer(owner(name)).and_then(|id| cast.members[id].life.as_ref());
            let mut absent = life.into_iter().flat_map(|life| &life.absent);
            let told = absent.find(|(key, _)| name.ends_with(&format!(".{key}")));
            let why = told.map(|(_, why)| format!(": {why}")).unwrap_or_default();
            return format!("{name} is missing{why}");
        };
        match &cast.members[id].life {
            None => cast.members[id].absence(),
            Some(life) if life.paused_until.is_some() => format!("{name} is paused"),
            Some(_) if self.awaits(cast, name) => format!("{name} did not send its state in time"),
            Some(_) => format!("{name} is not ready"),
        }
    }

    fn awaited<'c, 'm>(
        &self,
        cast: &'c Cast<'m>,
        name: &str,
    ) -> Option<(&'c Member<'m>, Question)> {
        let &(peer, question) = self.peers.get(name)?;
        let (member, question) = (&cast.members[peer], question?);
        let may_answer = member.living(question.life).is_some() && (self.is_wanted)(member);
        (may_answer && question.answer(member).is_none()).then_some((member, question))
    }
}

impl Question {
    fn answer<'m>(&self, member: &'m Member) -> Option<&'m Value> {
        let (answered, state) = member.living(self.life)?.state.as_ref()?;
        (*answered >= self.id).then_some(state)
    }
}

/// The variable that a path such as `host.players.ana` begins with.
pub(super) fn owner(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}
