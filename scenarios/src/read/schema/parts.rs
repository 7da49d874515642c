//! The small pieces of JSON Schema that the format is put together from.

use serde_json::{Map, Value, json};

pub(super) fn of_type(name: &str) -> Value {
    json!({ "type": name })
}

pub(super) fn text() -> Value {
    of_type("string")
}

pub(super) fn whole(least: u64, most: u64) -> Value {
    json!({ "type": "integer", "minimum": least, "maximum": most })
}

pub(super) fn list(item: Value) -> Value {
    json!({ "type": "array", "items": item })
}

pub(super) fn any_of(forms: impl IntoIterator<Item = Value>) -> Value {
    json!({ "anyOf": Vec::from_iter(forms) })
}

/// Wrapped, since draft 7 ignores a description beside a `$ref`.
pub(super) fn refer(definition: &str) -> Value {
    json!({ "allOf": [{ "$ref": format!("#/definitions/{definition}") }] })
}

pub(super) fn about(description: &str, mut schema: Value) -> Value {
    if !description.is_empty() {
        schema["description"] = description.into();
    }
    schema
}

/// One of some words. An editor offers them as given, and takes them in any letter case.
pub(super) fn choice<'a>(words: impl IntoIterator<Item = &'a str>) -> Value {
    let words = Vec::from_iter(words);
    let either_case = |letter: char| match letter {
        'a'..='z' => format!("[{letter}{}]", letter.to_ascii_uppercase()),
        _ => letter.into(),
    };
    let pattern = format!("^({})$", String::from_iter(words.join("|").chars().map(either_case)));
    any_of([json!({ "enum": words }), json!({ "type": "string", "pattern": pattern })])
}

/// A table that has no other keys than these.
pub(super) fn object<'a>(
    keys: impl IntoIterator<Item = (&'a str, Value)>,
    required: &[&str],
) -> Value {
    let keys = Map::from_iter(keys.into_iter().map(|(key, schema)| (key.into(), schema)));
    json!({ "type": "object", "properties": keys, "required": required, "additionalProperties": false })
}
