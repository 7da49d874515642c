//! Expressions give the right value, and none of Rhai's silent passes gets through.

use botnight_scenarios::{EvalError, Expr, LoadError, Scenario, StepKind, Truth};
use serde_json::{Value, json};

use crate::toy::{PEERS, Toy, assert_says};

fn compile(text: &str, game: Toy) -> Result<Expr, LoadError> {
    let steps =
        format!("{{ let = 'before', be = 'ana.pos' }}, {{ let = 'it', be = '''{text}''' }}");
    let mut scenario = Scenario::parse("test", &format!("{PEERS}steps = [{steps}]"), &game)?;
    let StepKind::Let { value, .. } = scenario.steps.remove(1).kind else { unreachable!() };
    Ok(value)
}

fn world() -> Value {
    let player = |gold: i64, x: f64| {
        json!({
            "ready": true, "map": "vale", "gold": gold, "pos": { "x": x, "y": 9.0, "z": 0 },
            "items": { "sword": 1 }, "party": [], "target": null, "sees": {},
        })
    };
    let mut world = json!({
        "host": player(130, 0.0), "ana": player(20, 3.0), "before": { "x": 0, "y": 0, "z": 4.0 },
        "bot1": player(1, 0.0), "bot2": player(2, 0.0), "bot3": player(3, 0.0),
    });
    world["host"]["players"] = json!({ "host": player(130, 0.0), "ana": player(20, 3.0) });
    world["ana"]["party"] = json!(["host", "ana"]);
    world
}

/// With no example of the state, only the evaluation can object.
fn test(text: &str) -> Result<bool, EvalError> {
    let world = world();
    compile(text, Toy::Undescribed).unwrap().test(|name| world.get(name))
}

#[test]
fn these_are_true_and_their_opposites_false() {
    let world = world();
    for text in [
        "ana.gold == 20 && host.gold == 130.0 && ana.pos.x > 2 && ana.gold != 21",
        r#"ana.map == "vale" && ana.map.starts_with("va") && ana.map.len() == 4"#,
        r#""host" in ana.party && "bot1" !in ana.party && ana.party == ["host", "ana"]"#,
        r#""ana" in host.players && !host.players.contains("bot2")"#,
        "host.players.len() == 2 && ana.sees.is_empty() && ana.party.len == 2",
        r#"host.players["ana"].gold == 20 && host["players"].ana["pos"]["x"] == 3"#,
        "host.players[ana.party[1]].gold == 20 && ana.party[-1] == host.players.keys()[0]",
        "host.players.values().all(|p| p.gold >= 20) && host.items.values().sum() == 1",
        "bot.len() == 3 && bot[0].gold == 1 && bot[-1].gold == 3 && bot2.gold == 2",
        "bot.all(|b| b.gold < ana.gold) && bot.some(|b| b.gold == 2)",
        "bot.some(|b| b.gold > 2.5) && !bot.some(|b| b.gold > 3.5) && !bot.some(|b| b.gold > 3)",
        "bot.all(|b| b.gold >= bot[0].gold) && ana.party.all(|name| name in ana.party)",
        "host.players.keys().all(|name| host.players[name].gold > host.players.len())",
        "bot.all(|b| bot.map(|c| c.gold - b.gold).sum() < 4 && b.items.keys().all(|k| k in b.items))",
        "bot.all(|a| bot.all(|b| a.gold + b.gold <= 6))",
        "bot.filter(|b| b.gold > 1)[0].gold == 2 && bot.map(|b| b.gold).sum() == 6",
        "bot.map(|b| b.pos).all(|p| p.y == 9) && [host, ana].all(|p| p.items.sword == 1)",
        "[ana.gold, host.pos].len() == 2 && bot.all(|b| true) && bot.all(|ana| ana.gold < 4)",
        "hypot(3, 4) == 5 && hypot(ana.pos.x, 4) == 5 && sqrt(16) == 4 && sqrt(2.25) == 1.5",
        "abs(-2) == 2 && abs(-ana.pos.x) == 3 && min(1, 2.5) == 1 && max(1, 2.5) == 2.5",
        "floor(2.7) == 2 && ceiling(2) == 2 && round(2.5) == 3 && 7 % 4 == 3 && 7 / 2.0 == 3.5",
        "distance(ana.pos, before) == 5 && distance(ana.pos, [3, 2.0]) == 2",
        "distance(ana.pos, #{ x: 3, z: 1 }) == 1 && ana.pos != before && ana.pos == ana.pos",
        "ana.gold in 0..21 && ana.pos.x in 1..=3 && (ana.target ?? 5) == 5",
        r#"ana.target == () && ana.target != "host""#,
        "if ana.ready { ana.gold } else { 0 } == 20",
    ] {
        for (text, truth) in [(text.into(), true), (format!("!({text})"), false)] {
            let expr = compile(&text, Toy::Described).unwrap();
            assert_eq!(expr.test(|name| world.get(name)), Ok(truth), "{text}");
            assert_eq!(test(&text), Ok(truth), "{text}");
        }
    }
}

#[test]
fn a_wrong_type_is_refused_before_the_run_and_is_an_error_in_it() {
    for text in [
        r#"ana.gold != "20""#,
        r#"!(ana.map > 5)"#,
        "ana.ready != 1",
        "ana.pos != 3",
        "5 !in ana.party",
        "!ana.party.some(|name| name)",
        "ana.party.filter(|name| name).is_empty()",
        "!(ana.gold > 0 == ana.gold)",
        "ana.gold || true",
        "distance(ana, host) < 5",
        "max(ana.map, 1) != 0",
    ] {
        assert!(compile(text, Toy::Described).is_err(), "{text}");
        assert!(matches!(test(text), Err(EvalError::Invalid(_))), "{text}: {:?}", test(text));
    }
}

#[test]
fn what_can_never_be_right_is_refused_for_any_game() {
    for (text, words) in [
        ("0 < ana.gold < 500", "comparisons do not chain"),
        ("[].all(|it| false)", "the array is empty"),
        ("true || anna.ready", "did you mean `ana`?"),
        ("true || sqr(4) == 2", "did you mean `sqrt`?"),
        ("bot.any(|b| b.ready)", "did you mean `some`?"),
        ("bot.all(|b| c.ready)", "unknown variable `c`"),
        ("bot.all(|a, b| true)", "expected a closure"),
        ("bot.all(|b| b.gold = 5)", "cannot be used"),
        ("bot.all(|b| loop { 1 })", "cannot be used"),
        ("bot.gold > 0", "an array has no key `gold`"),
        ("bot[3].ready", "no member at this index"),
        ("hypot(1) > 0", "write `hypot(x, z)`"),
        ("sleep(1)", "unknown function"),
        ("timestamp()", "unknown function"),
        ("print(1)", "unknown function"),
        (r#"eval("true")"#, "bad expression"),
        ("", "bad expression"),
    ] {
        assert_says(compile(text, Toy::Undescribed), words);
    }
}

#[test]
fn names_in_the_state_are_checked_wherever_they_stand() {
    for (text, words) in [
        ("true || ana.glod > 0", "did you mean `gold`?"),
        ("ana.players.len() == 0", "unknown key `players`"),
        ("before.w == 0", "unknown key `w`"),
        ("bot.all(|b| b.pos.q == 0)", "unknown key `q`"),
        ("bot.filter(|b| b.ready).map(|b| b.pos)[0].q == 0", "unknown key `q`"),
        ("[host, ana].all(|p| p.players.len() == 0)", "unknown key `players`"),
        ("host.players.values().all(|p| p.glod == 0)", "unknown key `glod`"),
        (r#""swrod" !in ana.items"#, "did you mean `sword`?"),
        (r#"ana.sees["bot4"].pos.x == 0"#, "unknown player `bot4`"),
        (r#""hots" !in ana.party"#, "did you mean `host`?"),
        (r#"ana.party != ["ana", "hots"]"#, "did you mean `host`?"),
    ] {
        assert_says(compile(text, Toy::Described), words);
    }
}

#[test]
fn what_is_not_there_yet_is_missing_and_never_true() {
    for (text, missing) in [
        ("host.players.bot1.gold != 5", "host.players.bot1"),
        (r#"host.players["bot1"].gold != 5"#, "host.players.bot1"),
        ("bot.all(|b| b.sees.ana.pos.x != 5)", "bot1.sees.ana"),
        (r#"host.party[0] != "ana""#, "host.party[0]"),
        ("!(ana.target > 5)", "ana.target"),
        ("ana.target.hp != 5", "ana.target"),
        ("ana.target", "ana.target"),
        ("host.party.all(|name| false)", "an element for `all` to test"),
    ] {
        assert_eq!(test(text), Err(EvalError::Missing(missing.into())), "{text}");
    }
    let world = world();
    let without = |absent: &str, text| {
        let expr = compile(text, Toy::Described).unwrap();
        expr.test(|name| world.get(name).filter(|_| name != absent))
    };
    assert_eq!(without("ana", "ana.ready"), Err(EvalError::Missing("ana".into())));
    assert_eq!(without("bot2", "bot.all(|b| b.ready)"), Err(EvalError::Missing("bot2".into())));
    assert_eq!(without("bot2", "bot[0].ready"), Ok(true));
}

/// What `text` comes to while `bot2` is down, if that is decided.
fn without_bot2(text: &str) -> Option<bool> {
    let (world, expr) = (world(), compile(text, Toy::Described).unwrap());
    match expr.judge(|name| world.get(name).filter(|_| name != "bot2")).unwrap() {
        Truth::Unknown { .. } => None,
        known => Some(known == Truth::True),
    }
}

#[test]
fn what_is_missing_matters_only_if_it_could_change_the_result() {
    for (text, truth) in [
        ("bot.all(|b| b.gold < 3)", Some(false)),
        ("bot.all(|b| b.gold < 4)", None),
        ("bot.some(|b| b.gold == 3)", Some(true)),
        ("bot.some(|b| b.gold == 2)", None),
        ("bot2.ready && ana.gold == 0", Some(false)),
        ("bot2.ready || ana.gold == 20", Some(true)),
        ("bot2.ready || ana.gold == 0", None),
        ("host.players.bot1.gold == 1 && ana.gold == 0", Some(false)),
        ("ana.target.hp > 0 && ana.gold == 0", Some(false)),
        ("bot.filter(|b| b.gold == 3).is_empty()", Some(false)),
        ("bot.filter(|b| b.gold == 3).len() <= 2", Some(true)),
        ("bot.filter(|b| b.gold == 3).len() == 1", None),
        ("bot.filter(|b| b.ready).all(|b| b.gold == 1)", Some(false)),
        ("bot.map(|b| b.gold).all(|gold| gold < 3)", Some(false)),
        ("bot.map(|b| b.gold) == [1, 2, 4]", Some(false)),
        ("bot.map(|b| b.gold).sum() < 3", None),
        ("bot.map(|b| abs(b.gold)).sum() < 3", Some(false)),
        ("3 in bot.map(|b| b.gold)", Some(true)),
        ("bot.all(|a| bot.all(|b| a.gold + b.gold < 6))", Some(false)),
        ("max(bot2.gold, ana.gold) < 20", Some(false)),
        ("if bot2.ready { ana.gold } else { host.gold } < 20", Some(false)),
        ("if bot2.ready { ana.gold } else { host.gold } < 21", None),
        ("bot2.gold > 0 && 9 / (ana.gold - 20) > 1", None),
    ] {
        assert_eq!(without_bot2(text), truth, "{text}");
        assert_eq!(without_bot2(&format!("!({text})")), truth.map(|it| !it), "!({text})");
    }
}

#[test]
fn a_result_that_is_decided_without_a_peer_holds_whatever_its_state() {
    let numbers = [
        "bot2.gold",
        "bot.filter(|b| b.gold > 1).len()",
        "bot.filter(|b| b.gold > 1).map(|b| b.gold - 2).sum()",
        "max(bot2.gold, 2)",
        "-abs(bot2.gold)",
        "if bot2.gold > 1 { 3 } else { -1.5 }",
    ];
    let (mut world, mut decided) = (world(), 0);
    for (a, b) in numbers.iter().flat_map(|a| numbers.map(|b| (a, b))) {
        for (sign, test) in
            ["+", "-", "*", "/"].iter().flat_map(|it| ["< 1", "== 2"].map(|test| (it, test)))
        {
            let text = format!("({a}) {sign} ({b}) {test}");
            let Some(truth) = without_bot2(&text) else { continue };
            let expr = compile(&text, Toy::Described).unwrap();
            for gold in
                [-9.0, 0.0, 0.5, 1.5].map(Value::from).into_iter().chain((-2..5).map(Value::from))
            {
                world["bot2"]["gold"] = gold.clone();
                assert_ne!(expr.test(|name| world.get(name)), Ok(!truth), "{text} with {gold}");
            }
            decided += 1;
        }
    }
    assert!(decided > 20, "{decided}");
}

#[test]
fn a_bad_result_is_an_error() {
    assert_says(test("ana.gold"), "gives a number, not true or false");
    assert_says(test("sqrt(-1) != 0"), "NaN");
    assert_says(test("ana.pos.x / 0.0 > 0"), "inf");
    assert_says(test("ana.gold / 0 > 0"), "Division by zero");
    let endless = format!("{}true{}", "[1,2,3,4,5,6,7,8,9].all(|n| ".repeat(8), ")".repeat(8));
    assert_says(test(&endless), "takes over 1000000 operations");
}

#[test]
fn each_evaluation_reads_the_state_anew() {
    let expr = compile("ana.gold == 20", Toy::Described).unwrap();
    let states = [json!({ "gold": 20 }), json!({ "gold": 21 })];
    assert_eq!(states.each_ref().map(|it| expr.test(|_| Some(it))), [Ok(true), Ok(false)]);
}

#[test]
fn it_tells_whose_state_it_needs_and_what_it_read() {
    let world = world();
    let cases: [(&str, &[&str], &str); 5] = [
        (
            "host.gold + ana.gold == ana.gold + before.z",
            &["host", "ana"],
            "host.gold = 130, ana.gold = 20, before.z = 4.0",
        ),
        ("bot[1].gold == bot.len()", &["bot2"], "bot2.gold = 2"),
        (
            "bot.all(|b| b.gold > 1)",
            &["bot1", "bot2", "bot3"],
            "bot1.gold = 1, bot2.gold = 2, bot3.gold = 3",
        ),
        (r#""bot1" in host.players"#, &["host"], r#"host.players.keys() = ["ana","host"]"#),
        ("ana.sees.host.pos.x > 0", &["ana"], "ana.sees.host is missing"),
    ];
    for (text, peers, readings) in cases {
        let expr = compile(text, Toy::Described).unwrap();
        assert_eq!(expr.peers(), peers);
        assert_eq!(expr.readings(|name| world.get(name)), readings);
    }
}

#[test]
fn a_let_keeps_the_whole_value() {
    let world = world();
    let value = |text| compile(text, Toy::Described).unwrap().value(|name| world.get(name));
    assert_eq!(value("host").as_ref(), Ok(&world["host"]));
    assert_eq!(value("bot.filter(|b| b.gold == 2)"), Ok(json!([world["bot2"]])));
    assert_eq!(value("[[ana.pos.x], #{ g: ana.gold / 8.0 }]"), Ok(json!([[3.0], { "g": 2.5 }])));
    assert_says(value("sqrt(-1)"), "not finite");
}
