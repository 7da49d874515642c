//! The sim's entities as the probe's views: a table of fields, told as what has changed.

mod scenery;

use std::borrow::Cow;
use std::sync::LazyLock;

use botnight_probe::{Change, View};
use scenery::Scenery;
use serde::Serialize;
use serde_json::{Map, Value, json};
use sim_client::Client;
use sim_server::Server;
use sim_shared::ById;
use sim_shared::entity::{Entity, EntityId, Kind, Pose, Private, Status};
use sim_shared::message::centimetres;

/// Follows one table: a server's truth in one life, or a client's view on one connection.
#[derive(Default)]
pub(crate) struct Projection {
    told: ById<Entity>,
    scenery: Scenery,
    has_begun: bool,
}

impl Projection {
    /// What differs in the truth from the last call.
    pub(crate) fn of_server(&mut self, server: &Server) -> View {
        let mut view = self.entities(server.entities());
        self.scenery.maps(server.maps(), &mut view);
        self.scenery.dungeons(server.mechanisms(), &mut view);
        self.scenery.ambient(server.world_time(), &mut view);
        view
    }

    /// What differs in a player's view from the last call.
    pub(crate) fn of_client(&mut self, client: &Client) -> View {
        let mut view = self.entities(client.entities());
        self.scenery.maps(client.maps(), &mut view);
        self.scenery.dungeons(client.mechanisms().into_iter(), &mut view);
        if let Some(world_time) = client.world_time_at_tick() {
            self.scenery.ambient(world_time, &mut view);
        }
        view
    }

    /// They come in order of id.
    fn entities<'a>(&mut self, entities: impl Iterator<Item = &'a Entity>) -> View {
        let mut view = View::default();
        view.changes.reserve(self.told.values().len());
        view.reset = !std::mem::replace(&mut self.has_begun, true);
        let (mut entities, mut new) = (entities.peekable(), Vec::new());
        for (id, told) in self.told.iter_mut() {
            new.extend(std::iter::from_fn(|| entities.next_if(|entity| entity.id < id)));
            let Some(entity) = entities.next_if(|entity| entity.id == id) else {
                view.gone.push(id.0.into());
                continue;
            };
            if told == entity {
                continue;
            }
            if Fields::of(id, &mut view).changes(Some(told), entity) {
                told.private.clone_from(&entity.private);
            }
            (told.pose, told.status) = (entity.pose, entity.status);
        }
        view.gone.iter().for_each(|id| _ = self.told.remove(EntityId(*id as u32)));
        for entity in new.into_iter().chain(entities) {
            Fields::of(entity.id, &mut view).changes(None, entity);
            self.told.insert(entity.id, entity.clone());
        }
        view
    }
}

/// Writes one entity's changes.
struct Fields<'a> {
    id: u64,
    changes: &'a mut Vec<Change>,
}

impl<'a> Fields<'a> {
    fn of(id: EntityId, view: &'a mut View) -> Self {
        Self { id: id.0.into(), changes: &mut view.changes }
    }

    /// Says whether the private part differed.
    fn changes(mut self, old: Option<&Entity>, new: &Entity) -> bool {
        if old.is_none() {
            self.kind(&new.kind);
        }
        if old.is_none_or(|old| old.pose != new.pose) {
            self.pose(old.map(|old| old.pose), new.pose);
        }
        let (status_differs, private_differs) =
            old.map_or((true, true), |old| (old.status != new.status, old.private != new.private));
        if status_differs {
            let has_body = !matches!(new.kind, Kind::Gold(_) | Kind::Item(_) | Kind::Portal(_));
            self.status(old.map(|old| &old.status), &new.status, has_body);
        }
        if let Some(private) = new.private.as_deref().filter(|_| private_differs) {
            let old = old.and_then(|old| old.private.as_deref()).map(private_fields);
            for (name, value) in private_fields(private) {
                if old.as_ref().is_none_or(|old| old.get(&name) != Some(&value)) {
                    self.changes.push(Change(self.id, Cow::Owned(name), value));
                }
            }
        }
        private_differs
    }

    fn kind(&mut self, kind: &Kind) {
        let (kind, name) = match kind {
            Kind::Player(name) => ("player", name.clone()),
            Kind::Monster(species) => ("monster", species.to_string()),
            Kind::Gold(gold) => ("loot", format!("{gold} gold")),
            Kind::Item(item) => ("loot", item.kind.to_string()),
            Kind::Portal(to) => ("portal", to.to_string()),
            Kind::Ally(ally, owner) => ("ally", format!("{ally} of {owner}")),
            Kind::Banner => ("banner", "raid".into()),
            other => ("fixture", format!("{other:?}").to_lowercase()),
        };
        self.set("kind", kind);
        self.set("name", name);
    }

    /// To the centimetre, as it is sent.
    fn pose(&mut self, old: Option<Pose>, new: Pose) {
        // What is not finite is told apart by its bits.
        let sent = |metres: f32| {
            if metres.is_finite() { Ok(centimetres(metres)) } else { Err(metres.to_bits()) }
        };
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let metres = new.pos[axis];
            if old.is_none_or(|old| old.pos[axis] != metres && sent(old.pos[axis]) != sent(metres))
            {
                let value = match sent(metres) {
                    Ok(centimetres) => (f64::from(centimetres) / 100.0).into(),
                    Err(_) => metres.to_string().to_lowercase().into(),
                };
                self.changes.push(Change(self.id, name.into(), value));
            }
        }
        if old.is_none_or(|old| old.facing != new.facing) {
            self.set("facing", new.facing);
        }
    }

    /// It changes too often to go through its serialised form. A test keeps the list whole.
    fn status(&mut self, old: Option<&Status>, new: &Status, has_body: bool) {
        macro_rules! set_changed {
            ($from:expr, $to:expr, $($field:ident),*) => {
                $(if $from.is_none_or(|old| old.$field != $to.$field) {
                    self.set(stringify!($field), $to.$field);
                })*
            };
        }
        set_changed!(old.map(|old| old.zone), new.zone, map, instance);
        if has_body {
            set_changed!(old, new, hp, dead, mana, level, title, weapon, swings);
            set_changed!(old, new, combo, tags, armour, bit, selected);
        }
    }

    fn set(&mut self, name: &'static str, value: impl Serialize) {
        self.changes.push(Change(self.id, name.into(), json!(value)));
    }
}

/// Whether only a player's owner has this field.
pub(crate) fn is_private(field: &str) -> bool {
    static FIELDS: LazyLock<Vec<String>> =
        LazyLock::new(|| private_fields(&Private::default()).into_iter().map(|it| it.0).collect());
    FIELDS.iter().any(|it| it == field)
}

/// All that only a player's owner has, with the sheet's fields among the rest.
fn private_fields(own: &Private) -> Map<String, Value> {
    let Value::Object(mut fields) = json!(own) else { unreachable!("it is a struct") };
    if let Some(Value::Object(sheet)) = fields.remove("sheet") {
        // Everyone has a `weapon`, which is its look.
        let named = |name: String| if name == "weapon" { "wielded".into() } else { name };
        fields.extend(sheet.into_iter().map(|(name, value)| (named(name), value)));
    }
    fields.remove("placement");
    fields.insert("placements".into(), own.placement.epoch.into());
    fields
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use sim_shared::content::MapId;
    use sim_shared::entity::{Role, Spawn, Zone};

    use super::*;

    #[test]
    fn every_field_of_a_status_is_in_the_view_and_none_is_taken_for_private() {
        let spawn = Spawn { kind: Kind::Dummy, zone: Zone::open(MapId::START), pos: Vec3::ZERO };
        let entity = Entity::spawn(EntityId(1), Role::Local, spawn);
        let view = Projection::default().entities([&entity].into_iter());
        let status = json!(entity.status);
        for field in status.as_object().unwrap().keys().filter(|field| *field != "zone") {
            assert!(view.changes.iter().any(|change| change.1 == *field), "{field}");
            assert!(!is_private(field), "{field}");
        }
    }
}
