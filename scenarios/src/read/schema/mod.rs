//! The scenario format as a JSON Schema, for editors. It knows shapes; the reader judges the rest.

mod parts;
mod steps;

use botnight_link::PRESETS;
use botnight_probe::{Action, Role};
use serde_json::{Value, json};

use self::parts::{about, any_of, choice, list, object, of_type, refer, text, whole};
use crate::{Checks, GodotProject, Vocabulary, limits};

/// A schema (draft 7) for scenarios of the `bundled` game, and for those that have a `game` key.
pub fn schema(bundled: &dyn Vocabulary) -> Value {
    let mut options = Vec::from_iter(Role::ALL.iter().flat_map(|role| bundled.options(*role)));
    options.sort_by(|a, b| a.name.cmp(&b.name));
    options.dedup_by(|a, b| a.name == b.name);
    let peers = json!({ "additionalProperties": { "properties": {
        "options": object(options.iter().map(|it| (it.name.as_str(), steps::argument(it))), &[]),
    } } });
    let mut schema = top();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "botnight scenario".into();
    schema["anyOf"] = json!([
        { "not": { "required": ["game"] }, "properties": { "steps": refer("steps"), "peers": peers } },
        { "required": ["game"], "properties": { "steps": refer("own-steps") } },
    ]);
    schema["definitions"] = json!({
        "steps": steps::steps("steps", &bundled.actions(), false),
        "own-steps": steps::steps("own-steps", &GodotProject::actions(), true),
        "who": any_of([text(), list(text())]),
        "duration": { "type": "string", "pattern": r"\d.*[^\d.\s]", "examples": ["250ms", "5s"] },
        "link": link(),
    });
    schema
}

fn top() -> Value {
    let peers = json!({ "type": "object", "minProperties": 1, "additionalProperties": peer() });
    let keys = [
        ("format", about("The version of this format.", whole(1, super::FORMAT))),
        ("description", about("A line for the report.", text())),
        ("tags", about("Words for --tag.", list(text()))),
        ("seed", about("Decides every choice of the bots and the links.", whole(0, u64::MAX))),
        ("timeout", about("The longest that the run may take.", refer("duration"))),
        ("clock", about("The only clock that it makes sense on.", choice(["real", "virtual"]))),
        ("game", about("Your own game, or a file that has its table.", any_of([text(), game()]))),
        ("peers", about("The processes, by name.", peers)),
        ("steps", about("The story, from top to bottom.", of_type("array"))),
        ("budgets", about("Conditions on metrics, judged at the end.", list(text()))),
        ("invariants", about("Conditions on state that must stay true.", list(text()))),
        ("checks", about("Turns checks off, or loosens them.", checks())),
        ("expect_fail", about("A check that a known bug fails.", choice(Checks::NAMES.to_vec()))),
        ("secrets_from", about("The file whose secrets its stand-ins stand for.", text())),
    ];
    object(keys, &["peers", "steps"])
}

fn peer() -> Value {
    let env = json!({ "type": "object", "additionalProperties": text() });
    let keys = [
        ("role", about("Its part.", choice(Role::ALL.iter().map(|role| role.name())))),
        ("count", about("Makes a group: NAME1, NAME2 and so on.", whole(1, limits::PEERS))),
        ("link", about("A client's link to its server.", refer("link"))),
        ("password", about("What a server asks for, or a client offers.", text())),
        ("clock_skew", about("How far ahead its wall clock is.", refer("duration"))),
        ("autostart", about("Whether it is ready before the first step.", of_type("boolean"))),
        ("cheats", about("Whether its own errors are excused.", of_type("boolean"))),
        ("options", about("The game's settings.", of_type("object"))),
        ("args", about("Added to its command line.", list(text()))),
        ("env", about("Added to its environment.", env)),
    ];
    object(keys, &["role"])
}

fn game() -> Value {
    let source = || any_of([text(), object([("exists", text())], &["exists"])]);
    let state = json!({ "type": "object", "additionalProperties": source() });
    let first = |action: &Action| steps::action(action, []);
    let firsts = GodotProject::actions().iter().map(first).chain([steps::any_action([])]).collect();
    let start = Role::ALL.iter().map(|role| (role.name(), list(any_of(Vec::clone(&firsts)))));
    let keys = [
        ("command", about("A program and its arguments.", list(text()))),
        ("probe", about("Whether that program speaks the probe.", of_type("boolean"))),
        ("ready_log", about("A pattern for the line that says it is ready.", text())),
        ("godot", about("The folder of a Godot 4 project.", text())),
        ("start", about("For each role, how to get from launch to play.", object(start, &[]))),
        ("state", about("Named values, each read from a node.", state)),
        ("ready", about("What says that a peer is ready.", source())),
        ("fps", about("Frames a second, if not the game's own limit.", whole(1, 1000))),
        ("updates", about("Globs for the synchronizers that count for gaps.", list(text()))),
        ("bot", about("A GDScript file with actions of your own.", text())),
        ("folder", about("What the other paths are relative to.", text())),
        ("error_log", about("A pattern for lines that are errors.", text())),
        ("ready_within", about("How long a peer has to be ready.", refer("duration"))),
    ];
    object(keys, &[])
}

fn checks() -> Value {
    let settings = |name| match name {
        "health" => vec![("allow", about("Patterns for errors that do not count.", list(text())))],
        "converges" => vec![
            ("tolerance", about("How far a number may be from the truth.", of_type("number"))),
            ("ignore", about("Fields that are not compared.", list(text()))),
            ("also", about("Keys of state that are compared too.", list(text()))),
        ],
        _ => Vec::new(),
    };
    let check = |name| {
        let table = Some(settings(name)).filter(|keys| !keys.is_empty()).map(|it| object(it, &[]));
        any_of([of_type("boolean")].into_iter().chain(table))
    };
    object(Checks::NAMES.iter().map(|&name| (name, check(name))), &[])
}

fn link() -> Value {
    let presets = || PRESETS.iter().map(|preset| preset.name);
    let setting = |name| {
        let is_count = ["burst", "mtu"].contains(&name);
        (name, any_of([text(), if is_count { of_type("integer") } else { json!({ "const": 0 }) }]))
    };
    let settings = || botnight_link::setting_names().map(setting);
    let sides = ["up", "down"].map(|side| (side, object(settings(), &[])));
    let table = object(settings().chain(sides).chain([("preset", choice(presets()))]), &[]);
    any_of([json!({ "enum": Vec::from_iter(presets()) }), text(), table])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::{KEYS, game, godot, peers, steps::KINDS};
    use super::*;

    #[test]
    fn the_schema_has_the_keys_that_the_reader_has() {
        let check = |schema: Value, read: &[&str]| {
            let keys = schema["properties"].as_object().unwrap().keys().map(String::as_str);
            assert_eq!(BTreeSet::from_iter(keys), BTreeSet::from_iter(read.iter().copied()));
        };
        check(top(), KEYS);
        check(peer(), peers::KEYS);
        check(game(), &[game::KEYS, game::COMMAND_KEYS, godot::KEYS].concat());
        assert_eq!(steps::verbs("steps").len(), KINDS.len());
        steps::verbs("steps").into_iter().zip(KINDS).for_each(|(verb, keys)| check(verb, keys));
    }
}
