//! The schema of a game's actions.

use botnight_probe::{Action, Arg, ArgKind};
use serde_json::{Value, json};

use super::parts::{about, any_of, list, object, of_type, refer, text};

/// One action, with its arguments added to the table `terms`.
pub(super) fn known(action: &Action, terms: &Value) -> Value {
    let mut schema = terms.clone();
    let name = ("do", about(&action.about, json!({ "const": action.name })), true);
    let args = action.args.iter().map(|arg| (arg.name.as_str(), argument(arg), arg.required));
    for (key, value, is_required) in [name].into_iter().chain(args) {
        schema["properties"][key] = value;
        if let Some(required) = schema["required"].as_array_mut().filter(|_| is_required) {
            required.push(key.into());
        }
    }
    schema
}

/// An action of which nothing is known until the game runs.
pub(super) fn unknown(terms: &Value) -> Value {
    let mut schema = known(&Action::new("", "", []), terms);
    schema["properties"]["do"] = about("One of the game's own actions.", text());
    schema["additionalProperties"] = true.into();
    schema
}

pub(super) fn argument(arg: &Arg) -> Value {
    let word = || if arg.choices.is_empty() { text() } else { json!({ "enum": arg.choices }) };
    let pair = json!({ "type": "array", "items": of_type("number"), "minItems": 2, "maxItems": 2 });
    match arg.kind {
        ArgKind::Text if arg.choices.is_empty() => {
            let keys = [("repeat", text()), ("times", of_type("integer"))];
            any_of([text(), object(keys, &["repeat", "times"])])
        }
        ArgKind::Text => word(),
        ArgKind::Texts => list(word()),
        ArgKind::Count => json!({ "type": "integer", "minimum": 0 }),
        ArgKind::Integer => of_type("integer"),
        ArgKind::Number => of_type("number"),
        ArgKind::Bool => of_type("boolean"),
        ArgKind::Duration => refer("duration"),
        ArgKind::Player => about("A player's name.", text()),
        ArgKind::Place => about("A landmark, a player or [x, z].", any_of([word(), text(), pair])),
        _ => json!({}),
    }
}
