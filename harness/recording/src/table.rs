//! What views add up to: tables of entities and their fields.

use std::borrow::Cow;
use std::collections::BTreeMap;

use botnight_events::{Event, What};
use botnight_probe::{Change, View, is_same_field};
use serde::{Serialize, Serializer};
use serde_json::Value;

/// Every server's truth and every player's view, as last told. A peer's tables outlive it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Moment {
    /// By the server's name.
    pub truth: BTreeMap<String, Table>,
    /// By the name of the player's peer.
    pub views: BTreeMap<String, Table>,
}

/// One server's truth, or one player's view.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Table {
    /// When it was so.
    pub at_us: u64,
    /// The server's tick that it is up to date with, if the game has ticks.
    pub tick: Option<u64>,
    /// The entity that is the peer's own player, if it has one.
    pub own: Option<u64>,
    /// By id.
    pub entities: BTreeMap<u64, Entity>,
}

/// An entity's fields, in the order that they were first told. In JSON it is an object.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entity(Vec<(Cow<'static, str>, Value)>);

impl Moment {
    /// Applies the event, if it is a truth or a view.
    pub fn add(&mut self, event: &Event) {
        let (tables, peer, view) = match &event.what {
            What::Truth { peer, view } => (&mut self.truth, peer, view),
            What::View { peer, view } => (&mut self.views, peer, view),
            _ => return,
        };
        match tables.get_mut(peer) {
            Some(table) => table.apply(view),
            None => tables.entry(peer.clone()).or_default().apply(view),
        }
    }
}

impl Table {
    /// Brings it up to date with the next view from its source.
    pub fn apply(&mut self, view: &View) {
        (self.at_us, self.tick, self.own) = (view.at_us, view.tick, view.own);
        if view.reset {
            self.entities.clear();
        }
        for id in &view.gone {
            self.entities.remove(id);
        }
        for changes in view.changes.chunk_by(|a, b| a.0 == b.0) {
            let entity = self.entities.entry(changes[0].0);
            let entity = entity.or_insert_with(|| Entity(Vec::with_capacity(changes.len())));
            changes.iter().for_each(|change| entity.set(change));
        }
    }

    /// The one view that makes any table into this one.
    pub(crate) fn to_view(&self) -> View {
        let mut view = View::default();
        (view.at_us, view.tick, view.own, view.reset) = (self.at_us, self.tick, self.own, true);
        for (id, Entity(fields)) in &self.entities {
            let changes = fields.iter().map(|(name, it)| Change(*id, name.clone(), it.clone()));
            view.changes.extend(changes);
        }
        view
    }
}

impl Entity {
    /// The value of a field, if it has that field.
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.fields().find_map(|(name, value)| (name == field).then_some(value))
    }

    /// Each field's name and value.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    fn set(&mut self, Change(_, field, value): &Change) {
        match self.0.iter_mut().find(|(name, _)| is_same_field(name, field)) {
            Some((_, old)) => old.clone_from(value),
            None => self.0.push((field.clone(), value.clone())),
        }
    }
}

impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.fields())
    }
}
