//! Gathering the state that an expression reads, from those peers alone.

use botnight_scenarios::{EvalError, Expr};
use serde_json::Value;

use super::cast::Cast;
use super::wire::PeerId;

/// Questions that were put to some peers at one moment.
pub(crate) struct Reading(Vec<Question>);

struct Question {
    peer: PeerId,
    life: u64,
    id: u64,
}

/// How far a [`Reading`] has got.
pub(crate) enum Answers {
    All,
    /// This peer has yet to answer.
    Awaited(PeerId),
    /// This peer never will.
    Gone(PeerId),
}

impl Reading {
    /// Asks the peers that `expr` reads. The error is one that is not running.
    pub(crate) fn begin(cast: &mut Cast, expr: &Expr) -> Result<Self, PeerId> {
        let peers = cast.ids(expr.peers());
        let ask = |peer| {
            let id = cast.ask_state(peer).ok_or(peer)?;
            Ok(Question { peer, life: cast.members[peer].lives, id })
        };
        peers.into_iter().map(ask).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn answers(&self, cast: &Cast) -> Answers {
        let mut answers = Answers::All;
        for &Question { peer, life, id } in &self.0 {
            match cast.members[peer].living(life).map(|life| &life.state) {
                None => return Answers::Gone(peer),
                Some(Some((answered, _))) if *answered >= id => {}
                Some(_) => answers = Answers::Awaited(peer),
            }
        }
        answers
    }
}

impl Cast<'_> {
    /// Why an expression has no value, with what its peers say of the keys that it names.
    pub(crate) fn why_not(&self, expr: &Expr, error: &EvalError) -> String {
        let lives =
            self.ids(expr.peers()).into_iter().filter_map(|id| self.members[id].life.as_ref());
        let mut absent = lives.flat_map(|life| &life.absent);
        let is_missed = |key: &str| matches!(error, EvalError::Missing(name) if name.ends_with(&format!(".{key}")));
        match absent.find(|(key, _)| is_missed(key)) {
            Some((_, why)) => format!("{error}: {why}"),
            None => error.to_string(),
        }
    }

    /// A `let`, or the state that a peer last sent.
    pub(crate) fn value(&self, name: &str) -> Option<&Value> {
        self.lets.get(name).or_else(|| {
            let member = self.members.iter().find(|member| member.name() == name)?;
            member.life.as_ref()?.state.as_ref().map(|(_, state)| state)
        })
    }
}
