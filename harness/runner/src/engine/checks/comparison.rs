//! How one peer's table differs from what it should hold of a referee's truth.

use std::borrow::Cow;
use std::collections::BTreeMap;

use botnight_probe::{Change, View, is_same_field};
use serde_json::Value;

use super::difference::{Difference, Wrong};
use super::truth::{History, Lifetime, Moment, Truth};
use crate::{Audience, Fields, Referee, Sight};

/// The entities that a peer holds.
#[derive(Default)]
pub(super) struct Table(BTreeMap<u64, Row>);

struct Row(Vec<(Cow<'static, str>, Value)>);

impl Fields for Row {
    fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(it, _)| is_same_field(it, name)).map(|(_, value)| value)
    }
}

impl Table {
    pub(super) fn add(&mut self, view: &View) {
        view.gone.iter().for_each(|id| _ = self.0.remove(id));
        for changes in view.changes.chunk_by(|one, next| one.0 == next.0) {
            let new = || Row(Vec::with_capacity(changes.len()));
            let Row(row) = self.0.entry(changes[0].0).or_insert_with(new);
            for Change(_, name, value) in changes {
                match row.iter_mut().find(|(it, _)| is_same_field(it, name)) {
                    Some((_, old)) => old.clone_from(value),
                    None => row.push((name.clone(), value.clone())),
                }
            }
        }
    }
}

/// The terms on which a table is compared.
pub(super) struct Comparison<'a> {
    pub(super) truth: &'a Truth,
    pub(super) referee: &'a dyn Referee,
    pub(super) own: Option<u64>,
    /// The moment that the table shows.
    pub(super) as_of_us: u64,
    /// Fields have rates of their own, so a value that was true at any time since this is right.
    pub(super) from_us: u64,
    pub(super) tolerance: f64,
    pub(super) ignore: &'a [String],
}

impl Comparison<'_> {
    pub(super) fn differences(&self, Table(table): &Table) -> Vec<Difference> {
        let mut found = Vec::new();
        let recent = |it: &&Lifetime| it.went_us.is_none_or(|went_us| went_us > self.from_us);
        for (&id, row) in table {
            match self.truth.entities.get(&id).filter(recent) {
                None if self.sight(row) == Sight::May => {}
                None => self.note(&mut found, id, row, Wrong::Extra("that does not exist")),
                Some(it) if self.sight(&Moment(it, self.as_of_us)) == Sight::Never => {
                    self.note(&mut found, id, row, Wrong::Extra("that is out of sight"));
                }
                Some(it) => self.fields(&mut found, id, row, it),
            }
        }
        for (id, entity) in &self.truth.entities {
            let then = Moment(entity, self.as_of_us);
            let lasts = entity.came_us <= self.as_of_us && entity.went_us.is_none();
            if lasts && !table.contains_key(id) && self.sight(&then) == Sight::Must {
                self.note(&mut found, *id, &then, Wrong::Missing);
            }
        }
        found
    }

    fn fields(&self, found: &mut Vec<Difference>, id: u64, row: &Row, entity: &Lifetime) {
        let is_own = self.own == Some(id);
        let mut known = 0;
        for (name, history) in &entity.fields {
            // Both tables mostly list their fields in one order.
            let next =
                row.0.get(known).filter(|(it, _)| is_same_field(it, name)).map(|(_, value)| value);
            let audience = *history.audience.get_or_init(|| self.referee.audience(name));
            let seen = next.or_else(|| (known < row.0.len()).then(|| row.get(name)).flatten());
            known += usize::from(seen.is_some());
            let wrong = match (audience, is_own, seen) {
                (Audience::Others, true, _) | (Audience::Owner, false, None) => continue,
                (Audience::Owner, false, Some(seen)) => {
                    Wrong::Field(name, format!("{seen}, which is its owner's only"))
                }
                (_, _, Some(seen)) if self.agrees(seen, history) => continue,
                (_, _, seen) => Wrong::value(name, seen, history.at(self.as_of_us)),
            };
            self.note(found, id, row, wrong);
        }
        if known < row.0.len() {
            for (name, seen) in row.0.iter().filter(|(name, _)| entity.field(name).is_none()) {
                let how = format!("{seen}, and the truth has no such field");
                self.note(found, id, row, Wrong::Field(name, how));
            }
        }
    }

    fn agrees(&self, seen: &Value, history: &History) -> bool {
        let Some(number) = seen.as_f64() else {
            return history.since(self.from_us).any(|truth| truth == seen);
        };
        let mut truths = history.since(self.from_us).filter_map(Value::as_f64);
        truths.any(|truth| (number - truth).abs() <= self.tolerance)
    }

    fn sight(&self, entity: &dyn Fields) -> Sight {
        let viewer = self.own.and_then(|own| self.truth.entities.get(&own));
        viewer.map_or(Sight::Must, |it| self.referee.sight(&Moment(it, self.as_of_us), entity))
    }

    fn note(&self, found: &mut Vec<Difference>, id: u64, entity: &dyn Fields, wrong: Wrong) {
        found.extend(Difference::of(id, entity, wrong, self.ignore));
    }
}
