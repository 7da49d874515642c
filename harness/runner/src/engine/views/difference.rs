//! What a comparison found: each way in which a view is wrong, and what was left out.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::Fields;
use crate::engine::PeerId;

/// One view, compared with the truth.
#[derive(Default)]
pub(crate) struct Comparison {
    /// The moment that was compared.
    pub(crate) at_us: u64,
    /// When the server ran the tick that the view is up to date with, if it names one that is recent.
    pub(crate) tick_us: Option<u64>,
    /// How many entities were compared.
    pub(crate) entities: u64,
    pub(crate) differences: Vec<Difference>,
    pub(crate) left_out: Vec<LeftOut>,
}

/// One way in which a table is wrong.
#[derive(Clone)]
pub(crate) struct Difference {
    pub(crate) entity: u64,
    /// None if the whole entity is missing or extra.
    pub(crate) field: Option<String>,
    /// The client whose truth it differs from, if it is not the server's.
    pub(crate) authority: Option<PeerId>,
    /// Whether the view's tick says that all news of the entity has arrived.
    pub(crate) follows_tick: bool,
    /// The same for every entity of its kind.
    pub(crate) cause: String,
    /// With both values, to follow the peer's name.
    pub(crate) detail: String,
}

/// An entity or a field that was not compared, or only loosely.
pub(crate) struct LeftOut {
    /// The same for every entity of its kind.
    pub(crate) what: String,
    pub(crate) why: &'static str,
    /// The entity in words, if it is a player of whom nothing is known.
    pub(crate) player: Option<String>,
}

/// How an entity differs.
pub(super) enum Wrong<'a> {
    Missing,
    /// It is there, and is one `that does not exist` or the like.
    Extra(&'a str),
    /// This field is as the text says.
    Field(&'a str, String),
}

impl Wrong<'_> {
    /// A field that is `seen` or missing, and should be `truth`.
    pub(super) fn value<'a>(field: &'a str, seen: Option<&Value>, truth: &Value) -> Wrong<'a> {
        let seen = seen.map_or("missing".into(), Value::to_string);
        Wrong::Field(field, format!("{seen}, and the truth is {truth}"))
    }
}

impl Comparison {
    /// Adds a difference and gives it, unless one of the globs in `ignore` covers it.
    pub(super) fn differs(
        &mut self,
        id: u64,
        entity: &dyn Fields,
        wrong: Wrong,
        ignore: &[String],
    ) -> Option<&mut Difference> {
        let field = if let Wrong::Field(field, _) = wrong { Some(field) } else { None };
        if is_ignored(entity, field, ignore) {
            self.leaves_out(entity, field, "it differed, and the scenario ignores it");
            return None;
        }
        let (label, kind) = (label(id, entity), a_kind(entity));
        let (cause, detail) = match wrong {
            Wrong::Field(field, how) => (
                format!("a view has the wrong `{field}` for {kind}"),
                format!("has `{field}` of {label} as {how}"),
            ),
            Wrong::Missing => (format!("a view lacks {kind}"), format!("does not have {label}")),
            Wrong::Extra(how) => (format!("a view has {kind} {how}"), format!("has {label}")),
        };
        let (field, authority, follows_tick) = (field.map(String::from), None, false);
        let difference = Difference { entity: id, field, authority, follows_tick, cause, detail };
        Some(self.differences.push_mut(difference))
    }

    pub(super) fn leaves_out(
        &mut self,
        entity: &dyn Fields,
        field: Option<&str>,
        why: &'static str,
    ) -> &mut LeftOut {
        let kind = a_kind(entity);
        let what = field.map(|field| format!("`{field}` of {kind}")).unwrap_or(kind);
        self.left_out.push_mut(LeftOut { what, why, player: None })
    }
}

/// Whether one of the globs in `ignore` covers a field, or with none the whole entity.
pub(super) fn is_ignored(entity: &dyn Fields, field: Option<&str>, ignore: &[String]) -> bool {
    let part = field.unwrap_or_default();
    let name = text(entity, "name").into_iter();
    let names = name.flat_map(|name| [name.into(), format!("{name}:{part}")]);
    let mut spellings = names.chain([part.into(), format!("{}.{part}", kind(entity))]);
    spellings.any(|it: String| ignore.iter().any(|glob| WildMatch::new(glob).matches(&it)))
}

/// An entity in words. An id that is a hash says nothing that its name does not.
pub(super) fn label(id: u64, entity: &dyn Fields) -> String {
    let kind = kind(entity);
    match text(entity, "name") {
        Some(name) if u32::try_from(id).is_err() => format!("{kind} {name}"),
        Some(name) => format!("{kind} {name} #{id}"),
        None => format!("{kind} #{id}"),
    }
}

pub(super) fn kind(entity: &dyn Fields) -> &str {
    text(entity, "kind").unwrap_or("entity")
}

fn a_kind(entity: &dyn Fields) -> String {
    let kind = kind(entity);
    format!("{} {kind}", if kind.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}

fn text<'a>(entity: &'a dyn Fields, field: &str) -> Option<&'a str> {
    entity.get(field).and_then(Value::as_str)
}
