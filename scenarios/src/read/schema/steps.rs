//! The schema of steps, and of a game's actions among them.

use botnight_probe::{Action, Arg, ArgKind};
use serde_json::{Value, json};

use super::parts::{about, any_of, choice, list, object, of_type, refer, text, whole};
use crate::limits;

/// A list of steps, to be defined as `name`. If it `is_open`, any other action may be among them.
pub(super) fn steps(name: &str, actions: &[Action], is_open: bool) -> Value {
    let terms = || {
        [
            ("peer", about("Who does it: a peer, a group, or a list of either.", refer("who"))),
            refused(),
            ("timeout", about("The longest that it may take.", refer("duration"))),
            background(),
            ("leaves", about("Whether it takes the peer out of the game.", of_type("boolean"))),
            ("any_outcome", about("Whether it passes however it ends.", of_type("boolean"))),
        ]
    };
    let actions = actions.iter().map(|it| action(it, terms()));
    let forms = verbs(name).into_iter().chain(actions).chain(is_open.then(|| any_action(terms())));
    json!({ "type": "array", "minItems": 1, "items": any_of(forms) })
}

/// The steps that any game has, in the reader's order.
pub(super) fn verbs(steps: &str) -> Vec<Value> {
    let within = || ("within", about("How long it is tried; 5 s by default.", refer("duration")));
    let (lasting, inner) = (|| ("for", refer("duration")), || ("steps", refer(steps)));
    let ways = ["console", "file"].map(|way| object([(way, text())], &[way]));
    let by = any_of([choice(["probe", "sigterm"])].into_iter().chain(ways));
    let (who, times) = (|| refer("who"), whole(1, limits::REPEATS));
    let (tolerance, budgets) = (("tolerance", of_type("number")), ("budgets", list(text())));
    let yes = json!({ "const": true });
    vec![
        verb(("expect", text()), "Waits until a condition is true.", [], [within()]),
        verb(("hold", text()), "Fails if a condition is ever false meanwhile.", [lasting()], []),
        verb(("converge", yes), "Waits until every view agrees.", [], [within(), tolerance]),
        verb(("let", text()), "Keeps a value for later steps.", [("be", text())], []),
        verb(("wait", refer("duration")), "Lets time pass.", [], []),
        verb(("together", refer(steps)), "Runs steps at once.", [], []),
        verb(("repeat", times), "Runs steps several times.", [inner()], []),
        verb(("measure", text()), "Gives steps their own metrics.", [inner()], [budgets]),
        verb(("start", who()), "Starts peers, and waits until they are ready.", [], [refused()]),
        verb(("stop", who()), "Asks peers to leave, and waits.", [], [("by", by)]),
        verb(("kill", who()), "Ends peers without warning.", [], []),
        verb(("pause", who()), "Freezes peers for a time.", [lasting()], [background()]),
        verb(("link", who()), "Changes clients' links.", [("set", refer("link"))], []),
        verb(("console", who()), "Types a line to peers.", [("line", text())], []),
    ]
}

type Key = (&'static str, Value);

fn verb<const R: usize, const O: usize>(
    (name, value): Key,
    description: &str,
    required: [Key; R],
    optional: [Key; O],
) -> Value {
    let needed = Vec::from_iter([name].into_iter().chain(required.iter().map(|(key, _)| *key)));
    object([(name, about(description, value))].into_iter().chain(required).chain(optional), &needed)
}

fn refused() -> Key {
    let description = "It passes only if refused, for this reason if one is given.";
    ("refused", about(description, any_of([of_type("boolean"), text()])))
}

fn background() -> Key {
    ("background", about("Whether the next step begins at once.", of_type("boolean")))
}

/// One action, with some `terms` beside its arguments. Of those, the first is required.
pub(super) fn action<const N: usize>(action: &Action, terms: [Key; N]) -> Value {
    let required = action.args.iter().filter(|arg| arg.required).map(|arg| arg.name.as_str());
    let needed = Vec::from_iter(required.chain(["do"]).chain(terms.first().map(|(key, _)| *key)));
    let name = ("do", about(&action.about, json!({ "const": action.name })));
    let args = action.args.iter().map(|arg| (arg.name.as_str(), argument(arg)));
    object([name].into_iter().chain(terms).chain(args), &needed)
}

/// An action of which nothing is known until the game runs.
pub(super) fn any_action<const N: usize>(terms: [Key; N]) -> Value {
    let mut schema = action(&Action::new("", "", []), terms);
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
