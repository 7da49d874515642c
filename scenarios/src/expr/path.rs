//! The places that an expression reads. They say whose state to ask for, and what to show when
//! the expression fails.

use std::sync::Arc;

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
