//! The part of `valid-state` that is for any game: a view's numbers are finite.

use botnight_probe::{Change, View, as_number};
use serde_json::Value;

use super::difference::label;
use super::truth::Moment;
use crate::engine::{Cast, PeerId};

impl Cast<'_> {
    pub(super) fn find_non_finite(&mut self, id: PeerId, view: &View) {
        for Change(entity, field, value) in &view.changes {
            if is_finite(value)
                || ["kind", "name", "map"].contains(&&**field)
                || self.is_a_cheats_word(id, *entity, field)
            {
                continue;
            }
            let table = self.dossier(self.authority(id)).and_then(|it| it.truth.as_ref());
            let known = table.and_then(|table| table.entities.get(entity));
            let label = known.map(|it| label(*entity, &Moment(it, view.at_us)));
            let label = label.unwrap_or_else(|| format!("entity #{entity}"));
            let shown = value.to_string().replace('"', "");
            let cause = format!("a view's `{field}` is not finite");
            let mut finding =
                self.fault("valid-state", id, &cause, &format!("has {shown} for {label}"));
            (finding.entity, finding.field) = (Some(*entity), Some(field.to_string()));
            self.report(finding);
        }
    }

    /// Whether a value is a cheat's own, or one that a cheat sent and the game has yet to use.
    fn is_a_cheats_word(&self, id: PeerId, entity: u64, field: &str) -> bool {
        let is_local =
            self.dossier(id).is_some_and(|it| it.local_fields.iter().any(|it| it == field));
        let mut cheats = (0..self.members.len()).filter(|&it| self.members[it].peer.cheats);
        cheats.any(|cheat| cheat == id || (!is_local && self.is_authority_of(cheat, entity)))
    }
}

fn is_finite(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_finite),
        Value::Object(keys) => keys.values().all(is_finite),
        Value::String(_) => as_number(value).is_none(),
        _ => true,
    }
}
