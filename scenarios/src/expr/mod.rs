//! Rhai expressions over peers' state.

use serde_json::Value;

/// An expression whose names have been checked. Evaluating it is deterministic.
#[derive(Debug, Clone)]
pub struct Expr {
    text: String,
    line: u32,
    peers: Vec<String>,
}

/// Why an expression has no value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    /// It read a peer, key or element that is not there, such as `host.players.ana`. That may
    /// change, so `expect` tries again. In a budget, it is a metric that has no samples.
    #[error("{0} is missing")]
    Missing(String),
    /// It is wrong in a way that waiting does not mend, as when it compares a number with text.
    #[error("{0}")]
    Invalid(String),
}

impl Expr {
    /// As written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its line in the scenario, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The peers whose state it reads, with groups spelled out.
    pub fn peers(&self) -> &[String] {
        &self.peers
    }

    /// Whether it is true. A result that is not `true` or `false` is [`EvalError::Invalid`].
    ///
    /// `values` gives a peer's state or a `let` by name. A group's array is put together from
    /// its members' states.
    pub fn test<'v>(&self, _values: impl Fn(&str) -> Option<&'v Value>) -> Result<bool, EvalError> {
        todo!()
    }

    /// Its value, for a `let`.
    pub fn value<'v>(&self, _values: impl Fn(&str) -> Option<&'v Value>) -> Result<Value, EvalError> {
        todo!()
    }

    /// What it reads, for a failure's message, such as `friend.gold = 20, host.gold = 130`.
    pub fn readings<'v>(&self, _values: impl Fn(&str) -> Option<&'v Value>) -> String {
        todo!()
    }
}
