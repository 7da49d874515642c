//! Every way in which a scenario could be smaller.
//!
//! An edit need not leave a valid scenario, as each result is validated before it is played. It
//! must leave a smaller one, so that the search ends.

use std::ops::Range;
use std::time::Duration;

use toml::{Table, Value};

use crate::draft::NESTS;

/// The keys under which a step names peers.
const WHO: [&str; 7] = ["peer", "start", "stop", "kill", "pause", "link", "console"];

/// Text this long is worth halving.
const LONG_TEXT: usize = 40;

/// No wait is made shorter than this.
const SHORTEST: Duration = Duration::from_millis(100);

/// Each lists the edits of one kind, the boldest first. Those that save most come first.
pub(crate) const PASSES: [fn(&Table) -> Vec<Edit>; 6] =
    [fewer_assertions, fewer_steps, fewer_peers, less_nesting, plainer_peers, smaller_values];

#[derive(Debug, Clone)]
enum Hop {
    Key(String),
    Index(usize),
}

/// The way from the top of a scenario to one value.
#[derive(Debug, Clone, Default)]
pub(crate) struct Place(Vec<Hop>);

#[derive(Debug)]
pub(crate) enum Edit {
    /// Removes a key from a table.
    Unset(Place, String),
    Set(Place, Value),
    /// Replaces part of a list.
    Splice(Place, Range<usize>, Vec<Value>),
    /// Keeps this many of a peer or group, and takes the others out of every step.
    Keep(String, i64),
}

impl Place {
    fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[Hop::Key(key.into())]].concat())
    }

    fn index(&self, index: usize) -> Self {
        Self([&self.0[..], &[Hop::Index(index)]].concat())
    }

    fn within<'a>(&self, top: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(top, |value, hop| match hop {
            Hop::Key(key) => value.get_mut(key),
            Hop::Index(index) => value.get_mut(index),
        })
    }
}

impl Edit {
    pub(crate) fn applied_to(&self, top: &Table) -> Option<Table> {
        let mut top = Value::Table(top.clone());
        match self {
            Self::Unset(at, key) => drop(at.within(&mut top)?.as_table_mut()?.remove(key)),
            Self::Set(at, value) => *at.within(&mut top)? = value.clone(),
            Self::Splice(at, range, with) => {
                at.within(&mut top)?.as_array_mut()?.splice(range.clone(), with.iter().cloned());
            }
            Self::Keep(name, count) => keep(top.as_table_mut()?, name, *count)?,
        }
        let Value::Table(mut top) = top else { return None };
        // A scenario needs a step, even one that fails before its first.
        if !prune(&mut top) {
            let pause = Table::from_iter([("wait".into(), written(SHORTEST))]);
            top.insert("steps".into(), vec![pause].into());
        }
        Some(top)
    }
}

fn keep(top: &mut Table, name: &str, count: i64) -> Option<()> {
    let peers = top.get_mut("peers")?.as_table_mut()?;
    let before = peers.get(name)?.get("count").and_then(Value::as_integer).unwrap_or(0);
    let mut gone: Vec<_> = (count + 1..=before).map(|member| format!("{name}{member}")).collect();
    if count == 0 {
        gone.extend(peers.remove(name).map(|_| name.to_owned()));
    } else {
        peers[name]["count"] = count.into();
    }
    write_out(top, &gone);
    Some(())
}

/// Takes peers out of the steps below `parent`. A step that is left with nobody is pruned later.
fn write_out(parent: &mut Table, gone: &[String]) {
    let is_gone = |who: &Value| gone.iter().any(|name| who.as_str() == Some(name));
    for (key, value) in parent {
        match (value, NESTS.contains(&key.as_str())) {
            (Value::Array(steps), true) => {
                steps.iter_mut().filter_map(Value::as_table_mut).for_each(|it| write_out(it, gone));
            }
            _ if !WHO.contains(&key.as_str()) => {}
            (Value::Array(list), _) => list.retain(|who| !is_gone(who)),
            (who, _) if is_gone(who) => *who = Value::Array(Vec::new()),
            _ => {}
        }
    }
}

/// Removes empty lists of assertions, and steps with no peer or no steps. Says if anything is left.
fn prune(step: &mut Table) -> bool {
    let is_empty = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
    for key in NESTS {
        if let Some(Value::Array(inner)) = step.get_mut(key) {
            inner.retain_mut(|inner| inner.as_table_mut().is_some_and(prune));
        }
    }
    step.retain(|key, value| !(matches!(key, "budgets" | "invariants") && is_empty(value)));
    !NESTS.iter().chain(&WHO).filter_map(|key| step.get(*key)).any(is_empty)
}

/// Every list of steps, each before those within it.
fn step_lists<'a>(parent: &'a Table, at: &Place) -> Vec<(Place, &'a [Value])> {
    let mut lists = Vec::new();
    for key in NESTS {
        let Some(Value::Array(steps)) = parent.get(key) else { continue };
        let at = at.key(key);
        lists.push((at.clone(), &steps[..]));
        for (index, step) in steps.iter().enumerate() {
            lists.extend(
                step.as_table().into_iter().flat_map(|it| step_lists(it, &at.index(index))),
            );
        }
    }
    lists
}

fn all_steps(top: &Table) -> impl Iterator<Item = (Place, &Table)> {
    step_lists(top, &Place::default()).into_iter().flat_map(|(at, steps)| {
        let steps = steps.iter().enumerate();
        steps.filter_map(move |(index, step)| Some((at.index(index), step.as_table()?)))
    })
}

fn peers(top: &Table) -> impl Iterator<Item = (&String, &Table)> {
    let peers = top.get("peers").and_then(Value::as_table).into_iter().flatten();
    peers.filter_map(|(name, peer)| Some((name, peer.as_table()?)))
}

/// Removals from a list: all of it, then halves, and so on down to single elements, the last first.
fn cuts(at: &Place, len: usize) -> impl Iterator<Item = Edit> + use<> {
    let sizes =
        std::iter::successors(Some(len.max(1)), |size| (*size > 1).then(|| size.div_ceil(2)));
    let at = at.clone();
    let ranges = sizes.flat_map(move |size| {
        (0..len).step_by(size).rev().map(move |from| from..(from + size).min(len))
    });
    ranges.map(move |range| Edit::Splice(at.clone(), range, Vec::new()))
}

fn fewer_assertions(top: &Table) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, table) in [(Place::default(), top)].into_iter().chain(all_steps(top)) {
        for key in ["budgets", "invariants"] {
            let len = table.get(key).and_then(Value::as_array).map_or(0, Vec::len);
            edits.extend(cuts(&at.key(key), len));
        }
    }
    edits.extend(["timeout", "expect_fail"].map(|key| Edit::Unset(Place::default(), key.into())));
    edits
}

fn fewer_steps(top: &Table) -> Vec<Edit> {
    let lists = step_lists(top, &Place::default());
    lists.into_iter().flat_map(|(at, steps)| cuts(&at, steps.len())).collect()
}

fn fewer_peers(top: &Table) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (name, peer) in peers(top) {
        let count = peer.get("count").and_then(Value::as_integer).unwrap_or(1);
        let kept = [0].into_iter().chain(lesser(count));
        edits.extend(kept.map(|kept| Edit::Keep(name.clone(), kept)));
    }
    edits
}

/// Puts the steps of a `together`, `repeat` or `measure` in its place.
fn less_nesting(top: &Table) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, steps) in step_lists(top, &Place::default()) {
        for (index, step) in steps.iter().enumerate() {
            let inner = NESTS.iter().find_map(|key| step.get(key)?.as_array());
            edits.extend(inner.map(|it| Edit::Splice(at.clone(), index..index + 1, it.clone())));
        }
    }
    edits
}

/// Removes links, options and all else about a peer but its part, whole or in part.
fn plainer_peers(top: &Table) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (name, peer) in peers(top) {
        let at = Place::default().key("peers").key(name);
        for (key, value) in
            peer.iter().filter(|(key, _)| !matches!(key.as_str(), "role" | "count" | "cheats"))
        {
            edits.push(Edit::Unset(at.clone(), key.clone()));
            simplify(&at.key(key), value, &mut edits);
        }
    }
    edits
}

/// A step keeps its keys, and how long it allows: without them it would assert something else.
fn smaller_values(top: &Table) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, step) in all_steps(top) {
        for (key, value) in step {
            match (key.as_str(), value) {
                ("wait" | "for", Value::String(time)) => {
                    edits.extend(shorter(time).map(|time| Edit::Set(at.key(key), time)));
                }
                ("expect" | "hold" | "be" | "budgets" | "together" | "steps" | "tolerance", _) => {}
                (who, Value::Array(list)) if WHO.contains(&who) && list.len() == 1 => {
                    edits.push(Edit::Set(at.key(key), list[0].clone()));
                }
                _ => simplify(&at.key(key), value, &mut edits),
            }
        }
    }
    edits
}

fn simplify(at: &Place, value: &Value, edits: &mut Vec<Edit>) {
    match value {
        Value::Integer(number) => {
            edits.extend(lesser(*number).map(|number| Edit::Set(at.clone(), number.into())));
        }
        Value::String(text) if text.len() > LONG_TEXT => {
            let half = &text[..text.floor_char_boundary(text.len() / 2)];
            edits.push(Edit::Set(at.clone(), half.into()));
        }
        Value::Array(list) => {
            edits.extend(cuts(at, list.len()));
            list.iter().enumerate().for_each(|(index, it)| simplify(&at.index(index), it, edits));
        }
        Value::Table(table) if table.contains_key("repeat") && table.contains_key("times") => {
            let fewer = table["times"].as_integer().map(|times| times / 10).filter(|it| *it > 0);
            edits.extend(fewer.map(|times| Edit::Set(at.key("times"), times.into())));
        }
        Value::Table(table) => {
            for (key, value) in table {
                edits.push(Edit::Unset(at.clone(), key.clone()));
                simplify(&at.key(key), value, edits);
            }
        }
        _ => {}
    }
}

/// Numbers nearer to zero, of the same sign. Only a small one is worth counting down.
fn lesser(number: i64) -> impl Iterator<Item = i64> {
    let mut lesser = vec![number.signum(), number / 2];
    lesser.extend((2..=8).contains(&number).then(|| number - 1));
    lesser.dedup();
    lesser.into_iter().filter(move |it| *it != 0 && *it != number)
}

fn shorter(time: &str) -> impl Iterator<Item = Value> + use<> {
    let time = humantime::parse_duration(time).unwrap_or_default();
    let rounded = |time: Duration| match time.as_secs() {
        0 => SHORTEST * (time.subsec_millis() / SHORTEST.subsec_millis()),
        seconds => Duration::from_secs(seconds),
    };
    let mut shorter = [Duration::ZERO, time / 10, time / 2, time * 3 / 4].map(rounded).to_vec();
    shorter.iter_mut().for_each(|it| *it = SHORTEST.max(*it));
    shorter.dedup();
    shorter.into_iter().filter(move |it| *it < time).map(written)
}

fn written(time: Duration) -> Value {
    humantime::format_duration(time).to_string().into()
}
