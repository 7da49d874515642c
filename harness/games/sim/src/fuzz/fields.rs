//! The values that each kind of request is tried with: valid, nearly valid and at the edges.
//!
//! The plainest comes first, as that is the way that proptest shrinks. One that is listed twice is
//! twice as likely, and null leaves the field out.

use botnight_bots::Raw;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use sim_shared::content::ItemKind;
use sim_shared::request::MAX_OFFER;
use sim_shared::sheet::MAX_GOLD;
use sim_shared::systems::abilities::Ability;
use sim_shared::systems::chat::{Channel, MAX_LINE};
use sim_shared::systems::mechanisms::Control;
use sim_shared::systems::quests::Quest;
use strum::VariantArray;

/// The portals that cases walk to. The other maps take long to build, and differ only in size.
pub(super) const PORTALS: [&str; 4] = ["crypt", "vale", "marsh", "forge"];

type Fields = Vec<(&'static str, Vec<Value>)>;

/// Requests of one kind, among `players`.
///
/// # Panics
///
/// If the kind is new, and has no entry here.
pub(super) fn raw(kind: &'static str, players: &[String]) -> BoxedStrategy<Raw> {
    let (keys, mut values): (Vec<_>, Vec<_>) = fields(kind, players).into_iter().unzip();
    values.push(if kind == Raw::STEP { list(json!([null])) } else { actors(players) });
    let repeats = if kind == Raw::STEP { vec![None] } else { repeats() };
    let values: Vec<_> = values.into_iter().map(select).collect();
    let build = move |(values, times): (Vec<Value>, _)| {
        let mut raw = named(kind, keys.iter().copied().chain(["actor"]).zip(values));
        raw.times = times;
        raw
    };
    (values, select(repeats)).prop_map(build).boxed()
}

/// One request, with just these fields.
pub(super) fn named(kind: &str, fields: impl IntoIterator<Item = (&'static str, Value)>) -> Raw {
    let mut raw = Raw::default();
    (raw.name, raw.any_answer) = (kind.into(), true);
    let given = fields.into_iter().filter(|(_, value)| !value.is_null());
    raw.args.extend(given.map(|(key, value)| (key.into(), value)));
    raw
}

fn fields(kind: &str, players: &[String]) -> Fields {
    let entities = |likely: Value| [vec![list(likely); 8].concat(), strays(players)].concat();
    let other_players = || entities(json!(players));
    match kind {
        "attack" => vec![
            ("target", entities(json!(["monster", "monster", "wolf", "dummy"]))),
            ("heavy", list(json!([null, null, true]))),
        ],
        "spend_point" => vec![("attribute", list(json!(["strength", "vitality", "spirit"])))],
        "use_item" | "discard" => vec![("item", items())],
        "invite" => vec![("player", other_players())],
        "trade_open" => vec![("with", other_players())],
        "trade_offer" => vec![("items", offers()), ("gold", amounts())],
        "trade_accept" => {
            vec![("terms", list(json!([null, null, null, null, null, "stale", 0, 1, u32::MAX])))]
        }
        "travel" => vec![("portal", entities(json!(["portal", "crypt", "vale"])))],
        "respawn" | "unequip" | "accept_party" | "leave_party" | "trade_lock" | "trade_cancel" => {
            Vec::new()
        }
        Raw::STEP => step(players),
        _ => beyond_the_core(kind, entities, other_players()),
    }
}

fn beyond_the_core(
    kind: &str,
    entities: impl Fn(Value) -> Vec<Value>,
    players: Vec<Value>,
) -> Fields {
    let vendor = || ("vendor", list(json!(["merchant", "merchant", "caravan"])));
    match kind {
        "cast" => vec![
            ("ability", list(json!(Ability::VARIANTS))),
            (
                "aim",
                list(json!([
                    null,
                    null,
                    null,
                    "monster",
                    "monster",
                    "dummy",
                    "me",
                    [60, -25],
                    [1e300, 0]
                ])),
            ),
            ("key", list(json!([null, 1, u32::MAX]))),
        ],
        "read" => vec![("item", [list(json!(["grimoire", "manual"])), items()].concat())],
        "accept_quest" | "turn_in" => vec![("quest", list(json!(Quest::VARIANTS)))],
        "duel" => vec![("with", players)],
        "buy" => vec![
            vendor(),
            ("kind", list(json!(ItemKind::VARIANTS))),
            ("quantity", list(json!([1, 1, 1, 2, 0, 14, 65, 1 << 16, 1_u32 << 31, u32::MAX]))),
        ],
        "sell" => vec![vendor(), ("item", items())],
        "deposit" => vec![("items", offers()), ("gold", amounts())],
        "withdraw" => vec![
            (
                "items",
                list(json!([null, null, ["banked"], ["banked"], ["banked", "again"], ["any"]])),
            ),
            ("gold", amounts()),
        ],
        "say" => vec![
            ("channel", list(json!(Channel::VARIANTS))),
            (
                "text",
                list(json!([
                    "hello",
                    "<b>{0}%s",
                    "",
                    " ",
                    "a\nb",
                    "\u{1b}[2J",
                    "語".repeat(MAX_LINE),
                    "x".repeat(MAX_LINE + 1)
                ])),
            ),
        ],
        "select" => vec![
            ("target", entities(json!(["shrine", "shrine"]))),
            ("on", list(json!([true, true, false]))),
        ],
        "activate" => vec![("target", entities(json!(["shrine", "shrine"])))],
        "operate" => vec![
            ("control", list(json!(Control::VARIANTS))),
            ("index", list(json!([0, 0, 1, 1, 2, 8, 255]))),
        ],
        "pet" => vec![("animal", list(json!([0, 1, 2, 3, 4, 5, 8, 255])))],
        "hire" | "dismiss" | "concede" => Vec::new(),
        _ => panic!("the request `{kind}` has no strategy: give it one in fuzz/fields.rs"),
    }
}

fn step(players: &[String]) -> Fields {
    let seldom = |one_in: usize, values: Value| {
        let values = list(values);
        [vec![Value::Null; values.len() * (one_in - 1)], values].concat()
    };
    let absurd = || seldom(12, json!(["nan", "nan", "inf", "-inf", 1e30, -3e9, 240, 0]));
    let nudges = || seldom(2, json!([0.3, -0.3, 2, -2, 7, -7, 40]));
    let goals = [list(json!(["monster", "loot", "portal"])), list(json!(players))].concat();
    vec![
        ("toward", seldom(3, goals.into())),
        ("x", absurd()),
        ("y", absurd()),
        ("z", absurd()),
        ("dx", nudges()),
        ("dy", seldom(6, json!([3, -3, 500]))),
        ("dz", nudges()),
        ("lunge", seldom(2, json!([true]))),
    ]
}

/// Ids of the wrong kind, of others, of what has gone and of what never was.
fn strays(players: &[String]) -> Vec<Value> {
    let others =
        json!(["me", "gone", "monster", "portal", "loot", "ally", 0, 1, 9, 4000, u32::MAX]);
    [list(json!(players)), list(others)].concat()
}

fn actors(players: &[String]) -> Vec<Value> {
    let foreign = [list(json!(players)), strays(players)].concat();
    [vec![Value::Null; foreign.len() * 20], foreign].concat()
}

/// Items are numbered from 1, so small numbers are others' items, or ones that have been used up.
fn items() -> Vec<Value> {
    let named = ["any", "sword", "sword", "axe", "potion", "pelt", "gem", "weapon", "theirs"];
    [list(json!(named)), list(json!([0, 1, 2, 3, 5, 8, u32::MAX]))].concat()
}

fn offers() -> Vec<Value> {
    let sound = list(json!([null, ["any"], ["any", "any"]]));
    let (most, too_many) = (vec!["any"; MAX_OFFER], vec![1; MAX_OFFER + 1]);
    let odd =
        json!([["any", "again"], ["any", "theirs"], ["weapon"], [0], [2], [5], most, too_many]);
    [vec![sound; 10].concat(), list(odd)].concat()
}

fn amounts() -> Vec<Value> {
    let sound = list(json!([null, 1, 7, "all"]));
    let odd = json!(["more", -1, -5, -1000, i64::MIN, i64::MAX, MAX_GOLD, 1_u64 << 32]);
    [vec![sound; 7].concat(), list(odd)].concat()
}

/// The last is more than the server will stand.
fn repeats() -> Vec<Option<u16>> {
    let odds = [(None, 9000), (Some(2), 800), (Some(4), 180), (Some(20), 19), (Some(600), 1)];
    odds.into_iter().flat_map(|(times, weight)| vec![times; weight]).collect()
}

fn list(values: Value) -> Vec<Value> {
    let Value::Array(values) = values else { unreachable!("each is written as a list") };
    values
}
