//! One way in which a view is wrong, put into words.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::Fields;
use crate::engine::PeerId;

/// One way in which a table is wrong.
pub(crate) struct Difference {
    pub(crate) entity: u64,
    /// None if the whole entity is missing or extra.
    pub(crate) field: Option<String>,
    /// The client whose truth it differs from, if it is not the server's.
    pub(crate) authority: Option<PeerId>,
    /// The same for every entity of its kind.
    pub(crate) cause: String,
    /// With both values, to follow the peer's name.
    pub(crate) detail: String,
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

impl Difference {
    /// None if one of the globs in `ignore` covers it.
    pub(super) fn of(
        id: u64,
        entity: &dyn Fields,
        wrong: Wrong,
        ignore: &[String],
    ) -> Option<Self> {
        let (kind, name) = (text(entity, "kind").unwrap_or("entity"), text(entity, "name"));
        let field = if let Wrong::Field(field, _) = wrong { Some(field) } else { None };
        let part = field.unwrap_or_default();
        let names = name.into_iter().flat_map(|name| [name.into(), format!("{name}:{part}")]);
        let mut spellings = names.chain([part.into(), format!("{kind}.{part}")]);
        if spellings.any(|it: String| ignore.iter().any(|glob| WildMatch::new(glob).matches(&it))) {
            return None;
        }
        let label = label(id, entity);
        let kind =
            format!("{} {kind}", if kind.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" });
        let (cause, detail) = match wrong {
            Wrong::Field(field, how) => (
                format!("a view has the wrong `{field}` for {kind}"),
                format!("has `{field}` of {label} as {how}"),
            ),
            Wrong::Missing => (format!("a view lacks {kind}"), format!("does not have {label}")),
            Wrong::Extra(how) => (format!("a view has {kind} {how}"), format!("has {label}")),
        };
        Some(Self { entity: id, field: field.map(String::from), authority: None, cause, detail })
    }
}

/// An entity in words. An id that is a hash says nothing that its name does not.
pub(super) fn label(id: u64, entity: &dyn Fields) -> String {
    let kind = text(entity, "kind").unwrap_or("entity");
    match text(entity, "name") {
        Some(name) if u32::try_from(id).is_err() => format!("{kind} {name}"),
        Some(name) => format!("{kind} {name} #{id}"),
        None => format!("{kind} #{id}"),
    }
}

fn text<'a>(entity: &'a dyn Fields, field: &str) -> Option<&'a str> {
    entity.get(field).and_then(Value::as_str)
}
