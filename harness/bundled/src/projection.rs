//! The sim's entities as the probe's views: a table of fields, told as what has changed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use botnight_probe::{Change, View};
use serde::Serialize;
use serde_json::{Value, json};
use sim_shared::entity::{Entity, EntityId, Kind, Pose, Private, Status};
use sim_shared::map::Map;
use sim_shared::message::{MapSet, centimetres};

/// Each built map is an entity too, with an id from here up, so that builds can be compared.
const FIRST_MAP: u64 = 1 << 32;

/// Follows one table: a server's truth in one life, or a client's view on one connection.
#[derive(Default)]
pub(crate) struct Projection {
    told: BTreeMap<EntityId, Entity>,
    maps_told: MapSet,
    has_begun: bool,
}

impl Projection {
    /// What differs from the last call. `entities` come in order of id.
    pub(crate) fn next<'a>(
        &mut self,
        entities: impl Iterator<Item = &'a Entity>,
        maps: impl Iterator<Item = &'a Map>,
    ) -> View {
        let mut view = View::default();
        view.changes.reserve(self.told.len());
        view.reset = !std::mem::replace(&mut self.has_begun, true);
        let (mut entities, mut new) = (entities.peekable(), Vec::new());
        for (id, told) in &mut self.told {
            new.extend(std::iter::from_fn(|| entities.next_if(|entity| entity.id < *id)));
            let Some(entity) = entities.next_if(|entity| entity.id == *id) else {
                view.gone.push(id.0.into());
                continue;
            };
            if Fields::of(entity.id, &mut view).changes(Some(told), entity) {
                told.status = entity.status;
                told.private.clone_from(&entity.private);
            }
            told.pose = entity.pose;
        }
        view.gone.iter().for_each(|id| _ = self.told.remove(&EntityId(*id as u32)));
        for entity in new.into_iter().chain(entities) {
            Fields::of(entity.id, &mut view).changes(None, entity);
            self.told.insert(entity.id, entity.clone());
        }
        for map in maps.filter(|map| self.maps_told.insert(map.id())) {
            let mut fields = Fields { id: FIRST_MAP + map.id() as u64, changes: &mut view.changes };
            fields.set("kind", "map");
            fields.set("name", map.id());
            fields.set("fingerprint", format!("{:016x}", map.fingerprint()));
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

    /// Says whether anything but the pose differed.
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
            let is_actor = matches!(new.kind, Kind::Player(_) | Kind::Monster(_));
            let all = |status| {
                status_fields(status).into_iter().take(if is_actor { usize::MAX } else { 2 })
            };
            self.differences(old.map(|old| all(old.status)), all(new.status));
        }
        if let Some(private) = new.private.as_deref().filter(|_| private_differs) {
            self.differences(
                old.and_then(|old| old.private.as_deref()).map(private_fields),
                private_fields(private),
            );
        }
        status_differs || private_differs
    }

    fn kind(&mut self, kind: &Kind) {
        let (kind, name) = match kind {
            Kind::Player(name) => ("player", name.clone()),
            Kind::Monster(species) => ("monster", species.to_string()),
            Kind::Gold(gold) => ("loot", format!("{gold} gold")),
            Kind::Item(item) => ("loot", item.kind.to_string()),
            Kind::Portal(to) => ("portal", to.to_string()),
            other => ("other", format!("{other:?}")),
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

    fn differences<I: IntoIterator<Item = (&'static str, Value)>>(
        &mut self,
        old: Option<I>,
        new: I,
    ) {
        let mut old = old.into_iter().flatten();
        for (name, value) in new {
            if old.next().is_none_or(|(_, old)| old != value) {
                self.changes.push(Change(self.id, name.into(), value));
            }
        }
    }

    fn set(&mut self, name: &'static str, value: impl Serialize) {
        self.changes.push(Change(self.id, name.into(), json!(value)));
    }
}

/// Where it is comes first. The rest means something only for an actor.
fn status_fields(status: Status) -> [(&'static str, Value); 9] {
    [
        ("map", json!(status.zone.map)),
        ("instance", json!(status.zone.instance)),
        ("hp", json!(status.hp)),
        ("dead", json!(status.dead)),
        ("mana", json!(status.mana)),
        ("level", json!(status.level)),
        ("title", json!(status.title)),
        ("weapon", json!(status.weapon)),
        ("swings", json!(status.swings)),
    ]
}

/// Whether only a player's owner has this field.
pub(crate) fn is_private(field: &str) -> bool {
    static NAMES: LazyLock<Vec<&str>> =
        LazyLock::new(|| private_fields(&Private::default()).map(|(name, _)| name).into());
    NAMES.contains(&field)
}

/// The fields that only a player's owner has.
fn private_fields(own: &Private) -> [(&'static str, Value); 18] {
    [
        ("gold", json!(own.sheet.gold)),
        ("bag", json!(own.sheet.bag)),
        ("bag_slots", json!(own.sheet.bag_slots)),
        ("wielded", json!(own.sheet.weapon)),
        ("xp", json!(own.sheet.xp)),
        ("kills", json!(own.sheet.kills)),
        ("spent", json!(own.sheet.spent)),
        ("placements", json!(own.placement.epoch)),
        ("thrown_back", json!(own.thrown_back)),
        ("bound", json!(own.bound)),
        ("settled", json!(own.settled)),
        ("travelling", json!(own.travelling)),
        ("party", json!(own.party)),
        ("invited_by", json!(own.invited_by)),
        ("trade_asked_by", json!(own.trade_asked_by)),
        ("trade", json!(own.trade)),
        ("trades_ended", json!(own.trades_ended)),
        ("trade_refusal", json!(own.trade_refusal.map(|why| why.to_string()))),
    ]
}
