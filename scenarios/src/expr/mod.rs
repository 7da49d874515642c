//! Rhai expressions over peers' state: checked when they are read, strict when they are run.

mod calls;
mod checker;
mod evaluator;
mod functions;
mod interval;
mod logic;
mod number;
mod path;
mod shape;
mod term;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value as Json;

pub(crate) use self::checker::Names;
use self::evaluator::Evaluator;
pub(crate) use self::interval::Interval;
use self::logic::Logic;
pub(crate) use self::path::{Hop, Path, Reading, Root};
pub(crate) use self::shape::Shape;
use self::term::{Form, Term};
pub(crate) use self::value::Value;
use crate::limits;
use crate::problem::{Problem, shorten};

/// How many values a failure's message shows.
const READINGS: usize = 32;

/// An expression whose names have been checked. Evaluating it is deterministic.
#[derive(Debug, Clone)]
pub struct Expr {
    text: String,
    line: u32,
    term: Arc<Term>,
    pub(crate) reads: Vec<Path>,
    peers: Vec<String>,
}

/// The value of a condition, in three-valued logic: what is missing matters only if it could
/// change the result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Truth {
    /// Whatever is missing.
    True,
    /// Whatever is missing.
    False,
    /// It depends on what is missing.
    Unknown {
        /// Peers, keys or metrics, such as `bot2` or `host.players.ana`. Never empty.
        missing: Vec<String>,
        /// Whether the rest could have made it false and did not, as when all the members of a
        /// group that are up pass an `all`.
        holds_of_the_rest: bool,
    },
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

/// An expression, with what checking it found out.
pub(crate) struct Checked {
    pub expr: Expr,
    pub shape: Shape,
    /// What must stay below a number for it to be true.
    pub ceilings: Vec<(Path, f64)>,
    /// The paths that it gives to `node()`.
    pub nodes: Vec<String>,
}

/// Whether Rhai reads `name` as a variable, and not as a keyword.
pub(crate) fn is_variable(name: &str) -> bool {
    term::parse(name).is_ok_and(|term| matches!(term.form, Form::Variable(_)))
}

/// Compiles `text`, whose value must be of the type of `wanted`. A problem's span is in `text`.
pub(crate) fn compile(
    text: &str,
    line: u32,
    wanted: &Shape,
    names: &dyn Names,
) -> Result<Checked, Problem> {
    if text.len() > limits::EXPRESSION_BYTES {
        let message = format!("an expression may be at most {} bytes", limits::EXPRESSION_BYTES);
        return Err(Problem::new(0..text.len(), message));
    }
    let term = term::parse(text)?;
    let mut checker = checker::Checker::new(names);
    let shape = checker.value_of(wanted, &term, true)?.shape;
    let checker::Checker { reads, ceilings, nodes, .. } = checker;
    if reads.len() > limits::READS {
        let message = format!("an expression may read at most {} keys", limits::READS);
        return Err(Problem::new(0..text.len(), message));
    }

    let mut seen = BTreeSet::new();
    let peers = reads.iter().filter(|path| path.root != Root::Let).flat_map(Path::spelled_out);
    let peers = peers.filter(|(peer, _)| seen.insert(*peer)).map(|(peer, _)| peer.into()).collect();
    let expr = Expr { text: text.into(), line, term: term.into(), reads, peers };
    Ok(Checked { expr, shape, ceilings, nodes })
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

    /// Whether it is true. The error is always [`EvalError::Invalid`].
    ///
    /// `values` gives a peer's state or a `let` by name. A group's array is put together from
    /// its members' states.
    pub fn judge<'v>(&self, values: impl Fn(&str) -> Option<&'v Json>) -> Result<Truth, EvalError> {
        self.judge_with(|name| Value::read(values(name), || name.into()))
    }

    /// The same, where only true or false will do.
    pub fn test<'v>(&self, values: impl Fn(&str) -> Option<&'v Json>) -> Result<bool, EvalError> {
        match self.judge(values)? {
            Truth::Unknown { mut missing, .. } => Err(EvalError::Missing(missing.swap_remove(0))),
            known => Ok(known == Truth::True),
        }
    }

    /// Its value, for a `let`. No part of it may be missing.
    pub fn value<'v>(&self, values: impl Fn(&str) -> Option<&'v Json>) -> Result<Json, EvalError> {
        self.evaluate(|name| Value::read(values(name), || name.into()))?.to_json()
    }

    /// What it reads, for a failure's message, such as `friend.gold = 20, host.gold = 130`.
    pub fn readings<'v>(&self, values: impl Fn(&str) -> Option<&'v Json>) -> String {
        let found = self.find(&values);
        let mut shown: Vec<String> = found.iter().take(READINGS).map(describe).collect();
        if found.len() > READINGS {
            shown.push(format!("and {} more", found.len() - READINGS));
        }
        shown.join(", ")
    }

    /// The same as values, for a finding. What is missing is null, and an array or object
    /// of which only the keys or the length were read is its size.
    pub fn read<'v>(&self, values: impl Fn(&str) -> Option<&'v Json>) -> Vec<(String, Json)> {
        let found = self.find(&values).into_iter().take(READINGS);
        let kept = |Reading { name, value, outline }: Reading| match value {
            Some(Json::Object(keys)) if outline => (name, keys.len().into()),
            Some(Json::Array(items)) if outline => (name, items.len().into()),
            value => (name, value.cloned().unwrap_or_default()),
        };
        found.map(kept).collect()
    }

    /// What each of its paths leads to, in the order written.
    pub(crate) fn find<'v>(&self, values: &dyn Fn(&str) -> Option<&'v Json>) -> Vec<Reading<'v>> {
        let telling = |path: &&Path| !self.reads.iter().any(|other| path.is_outline_of(other));
        let mut found = Vec::new();
        for (name, hops) in self.reads.iter().filter(telling).flat_map(Path::spelled_out) {
            path::follow(name.into(), values(name), hops, &mut found);
        }
        let mut seen = BTreeSet::new();
        found.retain(|reading| seen.insert((reading.name.clone(), reading.outline)));
        found
    }

    /// Whether it is true of the peers that `variable` gives.
    pub(crate) fn judge_with<'v>(
        &'v self,
        variable: impl Fn(&str) -> Value<'v>,
    ) -> Result<Truth, EvalError> {
        self.evaluate(variable).and_then(truth)
    }

    fn evaluate<'v>(
        &'v self,
        variable: impl Fn(&str) -> Value<'v>,
    ) -> Result<Value<'v>, EvalError> {
        let mut variables = BTreeMap::new();
        for Path { variable: name, root, .. } in &self.reads {
            variables.entry(name.as_str()).or_insert_with(|| match root {
                Root::Group(all) => {
                    Value::Array(all.iter().map(|it| variable(it).into()).collect())
                }
                Root::Peer | Root::Let => variable(name),
            });
        }
        Evaluator::run(&self.term, variables).map_err(invalid)
    }
}

fn truth(result: Value) -> Result<Truth, EvalError> {
    Ok(match result.logic().map_err(invalid)? {
        Logic::Known(true) => Truth::True,
        Logic::Known(false) => Truth::False,
        Logic::Unknown(it) => Truth::Unknown {
            missing: it.missing.iter().map(ToString::to_string).collect(),
            holds_of_the_rest: it.partly_true,
        },
    })
}

fn invalid(message: String) -> EvalError {
    EvalError::Invalid(shorten(&message, 400))
}

fn describe(Reading { name, value, outline }: &Reading) -> String {
    let text = match value {
        None => format!("{name} is missing"),
        Some(Json::Object(keys)) if *outline => {
            format!("{name}.keys() = {}", Json::from_iter(keys.keys().cloned()))
        }
        Some(Json::Array(items)) if *outline => format!("{name}.len() = {}", items.len()),
        // Engines keep positions in 32 bits, and the further digits are noise.
        Some(Json::Number(it)) if it.is_f64() && it.as_f64().is_some_and(is_single) => {
            format!("{name} = {:?}", it.as_f64().unwrap_or_default() as f32)
        }
        Some(value) => format!("{name} = {value}"),
    };
    shorten(&text, 300)
}

fn is_single(number: f64) -> bool {
    f64::from(number as f32) == number
}
