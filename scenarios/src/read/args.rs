//! An action's arguments and a peer's options, checked against the game's description of them.

use botnight_probe::{Arg, ArgKind, Args};
use serde_json::Value;
use toml::de::DeValue;

use super::Reader;
use super::node::{Node, Table};
use crate::problem::Problem;

impl Reader<'_> {
    /// Reads the `known` keys of `table`, if all is well. It may also hold the `others`.
    pub(super) fn arguments(
        &mut self,
        table: &Table,
        kind: &str,
        owner: &str,
        known: &[Arg],
        others: &[&str],
    ) -> Option<Args> {
        let before = self.problems.0.len();
        let valid: Vec<&str> = known.iter().map(|arg| &*arg.name).chain(others.to_vec()).collect();
        // A key that is both misspelled and missing is one slip.
        let spelled_right = table.allow(kind, &valid, &mut self.problems);
        let mut args = Args::new();
        for arg in known {
            match table.require(&arg.name, owner) {
                Ok(node) => {
                    let value = self.problems.keep(argument(node, arg, &self.roster.players));
                    args.extend(value.map(|value| (arg.name.clone(), value)));
                }
                Err(missing) if arg.required && spelled_right => self.problems.add(missing),
                Err(_) => {}
            }
        }
        (self.problems.0.len() == before).then_some(args)
    }
}

fn argument(node: Node, arg: &Arg, players: &[String]) -> Result<Value, Problem> {
    let choice = |node: Node| match arg.choices.as_slice() {
        [] => node.text().map(Value::from),
        choices => one_of(node, &format!("`{}` value", arg.name), choices.iter()),
    };
    Ok(match arg.kind {
        ArgKind::Text => choice(node)?,
        ArgKind::Texts => node.each(choice)?.into(),
        ArgKind::Count => node.whole(0..=i64::MAX)?.into(),
        ArgKind::Integer => node.whole(i64::MIN..=i64::MAX)?.into(),
        ArgKind::Number => finite(node)?,
        ArgKind::Bool => node.flag()?.into(),
        ArgKind::Duration => node.duration()?.as_secs_f64().into(),
        ArgKind::Player => one_of(node, "player", players.iter())?,
        ArgKind::Place => match node.value() {
            DeValue::Array(pair) if pair.len() == 2 => node.each(finite)?.into(),
            DeValue::String(_) if arg.choices.is_empty() => node.text()?.into(),
            DeValue::String(_) => one_of(node, "place", arg.choices.iter().chain(players))?,
            _ => return Err(node.problem(format!("`{}` takes a name or [x, z]", arg.name))),
        },
        _ => any(node)?,
    })
}

fn one_of<'a>(
    node: Node,
    kind: &str,
    valid: impl Iterator<Item = &'a String> + Clone,
) -> Result<Value, Problem> {
    let text = node.text()?;
    if !valid.clone().any(|name| name == text) {
        return Err(Problem::unknown(node.span(), kind, text, valid.map(String::as_str)));
    }
    Ok(text.into())
}

fn finite(node: Node) -> Result<Value, Problem> {
    if !node.number()?.is_finite() {
        return Err(node.problem(format!("`{}` takes a finite number", node.key)));
    }
    any(node)
}

/// Any value as JSON, which has no dates and only finite numbers: the rest become text.
pub(super) fn any(node: Node) -> Result<Value, Problem> {
    Ok(match node.value() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(truth) => (*truth).into(),
        DeValue::Datetime(date) => date.to_string().into(),
        DeValue::Integer(_) => (node.whole(0..=u64::MAX).map(Value::from))
            .or_else(|_| node.whole(i64::MIN..=i64::MAX).map(Value::from))?,
        DeValue::Float(_) => match node.number()? {
            number if number.is_finite() => number.into(),
            number => number.to_string().to_lowercase().into(),
        },
        DeValue::Array(_) => node.each(any)?.into(),
        DeValue::Table(_) => {
            let entries = node.table()?.entries.into_iter();
            entries.map(|entry| Ok((entry.key, any(entry)?))).collect::<Result<_, _>>()?
        }
    })
}
