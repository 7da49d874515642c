//! The places that an expression reads. They say whose state to ask for, which parts of it Rhai
//! needs, and what to show when the expression fails.

use std::sync::Arc;

use rhai::Dynamic;
use serde_json::Value;

/// A variable and the way into it, such as `bot[*].pos.x`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Path {
    pub variable: String,
    pub root: Root,
    pub hops: Vec<Hop>,
}

/// What a variable stands for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Root {
    Peer,
    Group(Arc<[String]>),
    Let,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Hop {
    Key(String),
    /// From the end, if negative.
    Index(i64),
    /// Every element or value.
    Each,
    /// Which keys or how many elements there are, but not their values. Always last.
    Outline,
}

/// What a path led to.
pub(crate) struct Reading<'v> {
    /// Such as `bot3.pos.x`. It ends where the path could be followed no further.
    pub name: String,
    pub value: Option<&'v Value>,
    /// Whether only the value's outline was read.
    pub outline: bool,
}

impl Hop {
    /// Whether it leads to element `at` of `len`.
    fn picks(&self, at: usize, len: usize) -> bool {
        match *self {
            Self::Index(index) => index == at as i64 || index == at as i64 - len as i64,
            Self::Each => true,
            Self::Key(_) | Self::Outline => false,
        }
    }
}

impl Path {
    pub(super) fn then(&self, hop: Hop) -> Self {
        let mut longer = self.clone();
        longer.hops.push(hop);
        longer
    }

    /// Each peer or `let` that it reads, with the way into that.
    pub(crate) fn spelled_out(&self) -> Vec<(&str, &[Hop])> {
        let Root::Group(members) = &self.root else { return vec![(&self.variable, &self.hops)] };
        let (first, rest) = self.hops.split_first().unwrap_or((&Hop::Each, &[]));
        let picked = members.iter().enumerate().filter(|(at, _)| first.picks(*at, members.len()));
        picked.map(|(_, member)| (member.as_str(), rest)).collect()
    }

    /// Whether it only reads the outline of something that `other` reads within.
    pub(super) fn is_outline_of(&self, other: &Self) -> bool {
        let Some((Hop::Outline, way)) = self.hops.split_last() else { return false };
        self != other && self.variable == other.variable && other.hops.starts_with(way)
    }
}

/// Follows `hops` into `value`, which is called `name`.
pub(super) fn follow<'v>(
    name: String,
    value: Option<&'v Value>,
    hops: &[Hop],
    found: &mut Vec<Reading<'v>>,
) {
    match (value, hops) {
        (Some(Value::Object(keys)), [Hop::Key(key), rest @ ..]) => {
            follow(format!("{name}.{key}"), keys.get(key), rest, found);
        }
        (Some(Value::Object(keys)), [Hop::Each, rest @ ..]) if !keys.is_empty() => {
            for (key, value) in keys {
                follow(format!("{name}.{key}"), Some(value), rest, found);
            }
        }
        (Some(Value::Array(items)), [hop @ Hop::Index(index), rest @ ..]) => {
            let item = (0..items.len()).find(|at| hop.picks(*at, items.len()));
            follow(format!("{name}[{index}]"), item.map(|at| &items[at]), rest, found);
        }
        (Some(Value::Array(items)), [Hop::Each, rest @ ..]) if !items.is_empty() => {
            for (at, item) in items.iter().enumerate() {
                follow(format!("{name}[{at}]"), Some(item), rest, found);
            }
        }
        _ => found.push(Reading { name, value, outline: hops == [Hop::Outline] }),
    }
}

/// The ways that go on into element `at` of `len`.
pub(super) fn ways_into<'h>(ways: &[&'h [Hop]], at: usize, len: usize) -> Vec<&'h [Hop]> {
    onward(ways, |hop| hop.picks(at, len))
}

fn onward<'h>(ways: &[&'h [Hop]], takes: impl Fn(&Hop) -> bool) -> Vec<&'h [Hop]> {
    let rest = |way: &&'h [Hop]| match way.split_first() {
        None => Some(*way),
        Some((first, rest)) => takes(first).then_some(rest),
    };
    ways.iter().filter_map(rest).collect()
}

/// As much of `value` as `ways` lead to. A server's state is large, and most of it goes unread.
pub(super) fn to_rhai(value: &Value, ways: &[&[Hop]]) -> Dynamic {
    match value {
        _ if ways.is_empty() => Dynamic::UNIT,
        Value::Null => Dynamic::UNIT,
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().map_or(Dynamic::UNIT, Dynamic::from),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => {
            let item = |(at, item)| to_rhai(item, &ways_into(ways, at, items.len()));
            Dynamic::from_array(items.iter().enumerate().map(item).collect())
        }
        Value::Object(keys) => {
            let outline = ways.iter().any(|way| *way == [Hop::Outline]);
            let entry = |(key, value): (&String, &Value)| {
                let takes = |hop: &Hop| *hop == Hop::Each || matches!(hop, Hop::Key(k) if k == key);
                let ways = onward(ways, takes);
                (outline || !ways.is_empty()).then(|| (key.into(), to_rhai(value, &ways)))
            };
            Dynamic::from_map(keys.iter().filter_map(entry).collect())
        }
    }
}

/// The same value as JSON, unless it holds a range, a closure or a number that is not finite.
pub(super) fn to_json(value: &Dynamic) -> Option<Value> {
    if let Ok(items) = value.as_array_ref() {
        return items.iter().map(to_json).collect();
    }
    if let Ok(keys) = value.as_map_ref() {
        return keys.iter().map(|(key, value)| Some((key.as_str(), to_json(value)?))).collect();
    }
    if let Ok(number) = value.as_float() {
        return serde_json::Number::from_f64(number).map(Value::Number);
    }
    (value.as_unit().map(Value::from))
        .or_else(|_| value.as_bool().map(Value::from))
        .or_else(|_| value.as_int().map(Value::from))
        .or_else(|_| value.as_immutable_string_ref().map(|text| text.as_str().into()))
        .ok()
}
