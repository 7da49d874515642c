//! An action's arguments and a peer's options, checked against the game's description of them.

use botnight_probe::{Action, Arg, ArgKind, Args};
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::node::{Node, Table};
use crate::limits;
use crate::problem::{Problem, Problems};

/// The keys that a table of arguments or options may have.
pub(super) struct Expected<'a> {
    /// What a message calls one of them.
    pub kind: &'a str,
    /// Whose they are.
    pub owner: String,
    pub known: &'a [Arg],
    /// Keys that are read elsewhere.
    pub others: &'a [&'a str],
}

impl<'a> Expected<'a> {
    pub(super) fn of(action: &'a Action, others: &'a [&'a str]) -> Self {
        Self { kind: "argument", owner: format!("`{}`", action.name), known: &action.args, others }
    }

    /// Reads the known keys of `table`, if all is well.
    pub(super) fn read(
        &self,
        table: &Table,
        players: &[String],
        problems: &mut Problems,
    ) -> Option<Args> {
        let before = problems.0.len();
        let valid = self.known.iter().map(|arg| &*arg.name).chain(self.others.to_vec());
        // A key that is both misspelled and missing is one slip.
        let spelled_right = table.allow(self.kind, &Vec::from_iter(valid), problems);
        let mut args = Args::new();
        for arg in self.known {
            match table.require(&arg.name, &self.owner) {
                Ok(node) => {
                    let value = problems.keep(argument(node, arg, players));
                    args.extend(value.map(|value| (arg.name.clone(), value)));
                }
                Err(missing) if arg.required && spelled_right => problems.add(missing),
                Err(_) => {}
            }
        }
        (problems.0.len() == before).then_some(args)
    }
}

/// Reads an action that names no peer. If `is_open`, it need not be one of those `known`.
pub fn action(
    step: Node,
    known: &[Action],
    is_open: bool,
    problems: &mut Problems,
) -> Option<(String, Args)> {
    let not_one = |_| step.problem(r#"write an action like { do = "click", node = "Menu/Host" }"#);
    let table = problems.keep(step.table().map_err(not_one))?;
    let node = problems.keep(table.require("do", "an action").map_err(not_one))?;
    let name = problems.keep(node.text())?;
    let args = match known.iter().find(|action| action.name == name) {
        Some(action) => Expected::of(action, &["do"]).read(&table, &[], problems)?,
        None if is_open => problems.keep(unchecked(&table, &["do"]))?,
        None => {
            let names = known.iter().map(|action| action.name.as_str());
            return problems.keep(Err(Problem::unknown(node.span(), "action", name, names)));
        }
    };
    Some((name.into(), args))
}

/// The keys of `table` but for the `others`, for a game that has yet to say what it takes.
pub(super) fn unchecked(table: &Table, others: &[&str]) -> Result<Args, Problem> {
    let own = table.entries.iter().filter(|node| !others.contains(&node.key));
    own.map(|node| Ok((node.key.into(), any(*node)?))).collect()
}

/// Checks a step against the `actions` of a game that lists them only once it runs.
///
/// Gives the arguments as the game receives them, or what is wrong with the step.
pub fn conform(
    actions: &[Action],
    action: &str,
    args: &Args,
    players: &[String],
) -> Result<Args, String> {
    let words = |Problem { message, help, .. }| match help {
        Some(help) => format!("{message}: {help}"),
        None => message,
    };
    let names = actions.iter().map(|known| known.name.as_str());
    let unknown = || words(Problem::unknown(0..0, "action", action, names));
    let action = actions.iter().find(|known| known.name == action).ok_or_else(unknown)?;
    let text = toml::to_string(args).map_err(|error| error.to_string())?;
    let table = DeTable::parse(&text).map_err(|error| error.to_string())?;
    let (table, mut problems) = (Table::new(table.get_ref(), 0..0), Problems::default());
    let args = Expected::of(action, &[]).read(&table, players, &mut problems);
    args.ok_or_else(|| words(problems.0.swap_remove(0)))
}

fn argument(node: Node, arg: &Arg, players: &[String]) -> Result<Value, Problem> {
    let choice = |node: Node| match arg.choices.as_slice() {
        [] => node.text().map(Value::from),
        choices => one_of(node, &format!("`{}` value", arg.name), choices.iter()),
    };
    Ok(match arg.kind {
        ArgKind::Text if arg.choices.is_empty() && repetition(node).is_some() => {
            Some(expanded(node)?).filter(Value::is_string).ok_or_else(|| node.expected("text"))?
        }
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
        _ => expanded(node)?,
    })
}

/// What is repeated and how often, if the value is `{ repeat = "ab", times = 1000 }`.
fn repetition(node: Node) -> Option<(Node, Node)> {
    let table = node.table().ok().filter(|table| table.entries.len() == 2)?;
    table.get("repeat").zip(table.get("times"))
}

/// Any value, with each repetition made a long text, or a long array of anything else.
fn expanded(node: Node) -> Result<Value, Problem> {
    match (repetition(node), node.value()) {
        (Some((part, times)), _) => {
            let part = any(part)?;
            let most = limits::REPETITION_BYTES / part.to_string().len();
            let limit =
                format!("as JSON, its parts may come to {} MiB", limits::REPETITION_BYTES >> 20);
            let times = times.whole(0..=most).map_err(|problem| problem.help(limit))?;
            Ok(part
                .as_str()
                .map_or_else(|| vec![part.clone(); times].into(), |text| text.repeat(times).into()))
        }
        (None, DeValue::Array(_)) => Ok(node.each(expanded)?.into()),
        (None, DeValue::Table(_)) => {
            let entries = node.table()?.entries.into_iter();
            entries.map(|entry| Ok((entry.key, expanded(entry)?))).collect()
        }
        _ => any(node),
    }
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
        DeValue::Float(_) => botnight_probe::number(node.number()?),
        DeValue::Array(_) => node.each(any)?.into(),
        DeValue::Table(_) => {
            let entries = node.table()?.entries.into_iter();
            entries.map(|entry| Ok((entry.key, any(entry)?))).collect::<Result<_, _>>()?
        }
    })
}
