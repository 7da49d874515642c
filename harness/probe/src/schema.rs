//! The protocol as a JSON Schema, made from the types that read it.

use schemars::transform::RecursiveTransform;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use crate::{Down, PROTOCOL, Peer, Up};

/// A schema that any line on the connection fits. `Up`, `Down` and `Peer` are among its `$defs`.
pub fn schema() -> Value {
    let mut generator = SchemaGenerator::default();
    let (up, down) = (generator.subschema_for::<Up>(), generator.subschema_for::<Down>());
    generator.subschema_for::<Peer>();
    let mut schema = json_schema!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": format!("botnight probe, protocol {PROTOCOL}"),
        "anyOf": [up, down],
        "$defs": generator.take_definitions(true),
    });
    schemars::transform::Transform::transform(&mut RecursiveTransform(without_rust), &mut schema);
    schema.into()
}

/// Drops Rust's names for integers, which validators do not know, and its links in descriptions.
fn without_rust(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::String(about)) = schema.get_mut("description") {
        let mut parts = about.split("](");
        let first = parts.next().unwrap_or_default().to_owned();
        let rest = parts.map(|part| part.split_once(')').map_or(part, |(_, after)| after));
        *about =
            rest.fold(first, |text, part| text + "]" + part).replace("[`", "`").replace("`]", "`");
    }
}
