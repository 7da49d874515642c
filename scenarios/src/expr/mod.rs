//! Rhai expressions over peers' state: checked when they are read, strict when they are run.

mod calls;
mod checker;
mod engine;
mod path;
mod shape;
mod term;

use std::collections::BTreeSet;
use std::sync::Arc;

use rhai::{AST, Dynamic, EvalAltResult, Scope};
use serde_json::Value;

pub(crate) use self::checker::Names;
pub(crate) use self::path::{Hop, Path, Reading, Root};
pub(crate) use self::shape::Shape;
use self::term::Form;
use crate::limits;
use crate::problem::{Problem, shorten};

/// How many values a failure's message shows.
const READINGS: usize = 32;

/// An expression whose names have been checked. Evaluating it is deterministic.
#[derive(Debug, Clone)]
pub struct Expr {
    text: String,
    line: u32,
    ast: Arc<AST>,
    pub(crate) reads: Vec<Path>,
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
    term::parse(name).is_ok_and(|(_, term)| matches!(term.form, Form::Variable(_)))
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
    let (ast, term) = term::parse(text)?;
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
    let expr = Expr { text: text.into(), line, ast: ast.into(), reads, peers };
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

    /// Whether it is true. A result that is not `true` or `false` is [`EvalError::Invalid`].
    ///
    /// `values` gives a peer's state or a `let` by name. A group's array is put together from
    /// its members' states.
    pub fn test<'v>(&self, values: impl Fn(&str) -> Option<&'v Value>) -> Result<bool, EvalError> {
        let result = self.evaluate(&values)?;
        result.as_bool().map_err(|_| {
            let message = format!("it gives {}, not true or false", engine::kind(&result));
            self.explain(&message.as_str().into(), &values)
        })
    }

    /// Its value, for a `let`.
    pub fn value<'v>(
        &self,
        values: impl Fn(&str) -> Option<&'v Value>,
    ) -> Result<Value, EvalError> {
        path::to_json(&self.evaluate(&values)?).ok_or_else(|| {
            EvalError::Invalid("it gives a range or a number that is not finite".into())
        })
    }

    /// What it reads, for a failure's message, such as `friend.gold = 20, host.gold = 130`.
    pub fn readings<'v>(&self, values: impl Fn(&str) -> Option<&'v Value>) -> String {
        let found = self.find(&values);
        let mut shown: Vec<String> = found.iter().take(READINGS).map(describe).collect();
        if found.len() > READINGS {
            shown.push(format!("and {} more", found.len() - READINGS));
        }
        shown.join(", ")
    }

    /// What each of its paths leads to, in the order written.
    pub(crate) fn find<'v>(&self, values: &dyn Fn(&str) -> Option<&'v Value>) -> Vec<Reading<'v>> {
        let telling = |path: &&Path| !self.reads.iter().any(|other| path.is_outline_of(other));
        let mut found = Vec::new();
        for (name, hops) in self.reads.iter().filter(telling).flat_map(Path::spelled_out) {
            path::follow(name.into(), values(name), hops, &mut found);
        }
        let mut seen = BTreeSet::new();
        found.retain(|reading| seen.insert((reading.name.clone(), reading.outline)));
        found
    }

    fn evaluate<'v>(
        &self,
        values: &dyn Fn(&str) -> Option<&'v Value>,
    ) -> Result<Dynamic, EvalError> {
        let mut scope = Scope::new();
        for Path { variable, root, .. } in &self.reads {
            if scope.contains(variable) {
                continue;
            }
            let ways = self.reads.iter().filter(|path| path.variable == *variable);
            let ways: Vec<&[Hop]> = ways.map(|path| path.hops.as_slice()).collect();
            // A peer that is left out is only missed if the evaluation gets as far as reading it.
            let value = match root {
                Root::Group(members) => Some(group(members, &ways, values)?),
                Root::Peer | Root::Let => values(variable).map(|it| path::to_rhai(it, &ways)),
            };
            if let Some(value) = value {
                scope.push_dynamic(variable.as_str(), value);
            }
        }
        engine::evaluate(&self.ast, &mut scope)
            .map_err(|error| self.explain(error.unwrap_inner(), values))
    }

    /// Tells what is not there yet from what is wrong.
    fn explain<'v>(
        &self,
        error: &EvalAltResult,
        values: &dyn Fn(&str) -> Option<&'v Value>,
    ) -> EvalError {
        let first = |wanted: Option<&Value>, end: &str| {
            let mut found = self.find(values).into_iter();
            found.find(|it| it.value == wanted && it.name.ends_with(end)).map(|it| it.name)
        };
        let message = match error {
            EvalAltResult::ErrorVariableNotFound(name, _) => {
                return EvalError::Missing(name.clone());
            }
            EvalAltResult::ErrorPropertyNotFound(key, _) => {
                let name = first(None, &format!(".{key}"));
                return EvalError::Missing(name.unwrap_or_else(|| shorten(key, 80)));
            }
            EvalAltResult::ErrorArrayBounds(_, index, _) => {
                let name = first(None, &format!("[{index}]"));
                return EvalError::Missing(name.unwrap_or_else(|| format!("element {index}")));
            }
            EvalAltResult::ErrorTerminated(..) => {
                format!("it takes over {} operations", limits::OPERATIONS)
            }
            EvalAltResult::ErrorRuntime(message, _) => message.to_string(),
            other => other.to_string(),
        };
        match first(Some(&Value::Null), "") {
            Some(null) if message.contains("()") => EvalError::Missing(null),
            _ => EvalError::Invalid(shorten(&message, 400)),
        }
    }
}

fn group<'v>(
    members: &[String],
    ways: &[&[Hop]],
    values: &dyn Fn(&str) -> Option<&'v Value>,
) -> Result<Dynamic, EvalError> {
    let member = |(at, name): (usize, &String)| {
        let ways = path::ways_into(ways, at, members.len());
        if ways.is_empty() {
            return Ok(Dynamic::UNIT);
        }
        let state = values(name).ok_or_else(|| EvalError::Missing(name.clone()))?;
        Ok(path::to_rhai(state, &ways))
    };
    members.iter().enumerate().map(member).collect::<Result<_, _>>().map(Dynamic::from_array)
}

fn describe(Reading { name, value, outline }: &Reading) -> String {
    let text = match value {
        None => format!("{name} is missing"),
        Some(Value::Object(keys)) if *outline => {
            format!("{name}.keys() = {}", Value::from_iter(keys.keys().cloned()))
        }
        Some(Value::Array(items)) if *outline => format!("{name}.len() = {}", items.len()),
        // Engines keep positions in 32 bits, and the further digits are noise.
        Some(Value::Number(it)) if it.is_f64() && it.as_f64().is_some_and(is_single) => {
            format!("{name} = {:?}", it.as_f64().unwrap_or_default() as f32)
        }
        Some(value) => format!("{name} = {value}"),
    };
    shorten(&text, 300)
}

fn is_single(number: f64) -> bool {
    f64::from(number as f32) == number
}
