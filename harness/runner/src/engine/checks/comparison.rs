//! How one peer's table differs from what it should hold of the truth.

use std::borrow::Cow;
use std::collections::BTreeMap;

use botnight_probe::{Change, View};
use serde_json::Value;

use super::truth::{History, Lifetime, Moment, Truth};
use crate::{Audience, Fields, Referee, Sight};

/// The entities that a peer holds.
#[derive(Default)]
pub(super) struct Table(BTreeMap<u64, Row>);

#[derive(Default)]
struct Row(Vec<(Cow<'static, str>, Value)>);

impl Fields for Row {
    fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(it, _)| it == name).map(|(_, value)| value)
    }
}

impl Table {
    pub(super) fn add(&mut self, view: &View) {
        view.gone.iter().for_each(|id| _ = self.0.remove(id));
        for changes in view.changes.chunk_by(|one, next| one.0 == next.0) {
            let Row(row) = self.0.entry(changes[0].0).or_default();
            for Change(_, name, value) in changes {
                match row.iter_mut().find(|(it, _)| it == name) {
                    Some((_, old)) => old.clone_from(value),
                    None => row.push((name.clone(), value.clone())),
                }
            }
        }
    }
}

/// One way in which a table is wrong.
pub(crate) struct Difference {
    pub(crate) entity: u64,
    /// None if the whole entity is missing or extra.
    pub(crate) field: Option<String>,
    /// The same for every entity of its kind.
    pub(crate) cause: String,
    /// With both values, to follow the peer's name.
    pub(crate) detail: String,
}

/// The terms on which a table is compared.
pub(super) struct Comparison<'a> {
    pub(super) truth: &'a Truth,
    /// Without one, everyone should see everything.
    pub(super) referee: Option<&'a dyn Referee>,
    pub(super) own: Option<u64>,
    /// The moment that the table shows.
    pub(super) as_of_us: u64,
    /// Fields have rates of their own, so a value that was true at any time since this is right.
    pub(super) from_us: u64,
    /// Whether the truth is known only now and then, so that a number between two of its own is right.
    pub(super) is_sampled: bool,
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
                None => self.note(&mut found, id, row, None, "that does not exist"),
                Some(it) if self.sight(&Moment(it, self.as_of_us)) == Sight::Never => {
                    self.note(&mut found, id, row, None, "that is out of sight");
                }
                Some(it) => self.fields(&mut found, id, row, it),
            }
        }
        for (id, entity) in &self.truth.entities {
            let then = Moment(entity, self.as_of_us);
            let lasts = entity.came_us <= self.as_of_us && entity.went_us.is_none();
            if lasts && !table.contains_key(id) && self.sight(&then) == Sight::Must {
                self.note(&mut found, *id, &then, None, "missing");
            }
        }
        found
    }

    fn fields(&self, found: &mut Vec<Difference>, id: u64, row: &Row, entity: &Lifetime) {
        let is_own = self.own == Some(id);
        let audience = |name| self.referee.map_or(Audience::Everyone, |it| it.audience(name));
        let mut known = 0;
        for (name, history) in &entity.fields {
            // Both tables mostly list their fields in one order.
            let next = row.0.get(known).filter(|(it, _)| it == name).map(|(_, value)| value);
            let audience = audience(name);
            let seen = next.or_else(|| (known < row.0.len()).then(|| row.get(name)).flatten());
            known += usize::from(seen.is_some());
            let truth = || history.at(self.as_of_us);
            let how = match (audience, is_own, seen) {
                (Audience::Others, true, _) | (Audience::Owner, false, None) => continue,
                (Audience::Owner, false, Some(seen)) => {
                    format!("{seen}, which is its owner's only")
                }
                (_, _, Some(seen)) if self.agrees(seen, history) => continue,
                (_, _, Some(seen)) => format!("{seen}, and the truth is {}", truth()),
                (_, _, None) => format!("missing, and the truth is {}", truth()),
            };
            self.note(found, id, row, Some(name), &how);
        }
        if known < row.0.len() {
            for (name, seen) in row.0.iter().filter(|(name, _)| entity.field(name).is_none()) {
                let how = format!("{seen}, and the truth has no such field");
                self.note(found, id, row, Some(name), &how);
            }
        }
    }

    fn agrees(&self, seen: &Value, history: &History) -> bool {
        let Some(number) = seen.as_f64() else {
            return history.since(self.from_us).any(|truth| truth == seen);
        };
        let over = || history.since(self.from_us).filter_map(Value::as_f64).map(|it| number - it);
        over().any(|over| over.abs() <= self.tolerance)
            || (self.is_sampled && over().any(|over| over < 0.0) && over().any(|over| over > 0.0))
    }

    fn sight(&self, entity: &dyn Fields) -> Sight {
        let viewer = self.own.and_then(|own| self.truth.entities.get(&own));
        let Some((referee, viewer)) = self.referee.zip(viewer) else { return Sight::Must };
        referee.sight(&Moment(viewer, self.as_of_us), entity)
    }

    fn note(
        &self,
        found: &mut Vec<Difference>,
        id: u64,
        entity: &dyn Fields,
        field: Option<&str>,
        how: &str,
    ) {
        let text = |name| entity.get(name).and_then(Value::as_str);
        let kind = text("kind").unwrap_or("entity");
        let is_ignored = self.ignore.iter().any(|pattern| match pattern.split_once('.') {
            _ if Some(pattern.as_str()) == field => true,
            Some((of, name)) => of == kind && (name == "*" || Some(name) == field),
            None => false,
        });
        if is_ignored {
            return;
        }
        let name = text("name").map(|name| format!(" {name}")).unwrap_or_default();
        let label = format!("{kind}{name} #{id}");
        let (cause, detail) = match (field, how) {
            (Some(field), _) => (
                format!("a view has the wrong `{field}` for a {kind}"),
                format!("has `{field}` of {label} as {how}"),
            ),
            (None, "missing") => {
                (format!("a view lacks a {kind}"), format!("does not have {label}"))
            }
            (None, _) => (format!("a view has a {kind} {how}"), format!("has {label}")),
        };
        found.push(Difference { entity: id, field: field.map(String::from), cause, detail });
    }
}
