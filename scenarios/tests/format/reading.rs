//! Good files give the right values, however they were saved and however large they are.

use std::fs;
use std::path::Path;
use std::time::Duration;

use botnight_events::Clock;
use botnight_probe::Role;
use botnight_scenarios::{Scenario, Step, StepKind};
use serde_json::{Value, json};

use crate::toy::{PEERS, load, parse};

fn frozen() -> Scenario {
    load(Path::new("tests/format/frozen/format-1.toml")).unwrap()
}

/// A line for each step: where it is, its words, and what the words leave out.
fn outline(steps: &[Step], indent: &str) -> String {
    let line = |step: &Step| {
        let within = |steps| outline(steps, &format!("{indent}  "));
        let detail = match &step.kind {
            StepKind::Do { peers, args, timeout, background, .. } => {
                let args = Value::from(args.clone());
                format!(" | {peers:?} {args} timeout={timeout:?} background={background}\n")
            }
            StepKind::Expect { condition, within } => {
                format!(" | {:?} within={within:?}\n", condition.peers())
            }
            StepKind::Link { peers, .. } => format!(" | {peers:?}\n"),
            StepKind::Together(steps) | StepKind::Repeat { steps, .. } => {
                format!("\n{}", within(steps))
            }
            StepKind::Measure { steps, budgets, .. } => {
                format!(" | {}\n{}", budgets[0].text(), within(steps))
            }
            StepKind::Hold { .. } | StepKind::Let { .. } => "\n".into(),
            other => format!(" | {other:?}\n"),
        };
        format!("{indent}{}: {}{detail}", step.line, step.text)
    };
    steps.iter().map(line).collect()
}

#[test]
fn format_1_keeps_its_settings() {
    let it = frozen();
    assert_eq!((&*it.name, &*it.description), ("format-1", "Every key and every step."));
    assert_eq!(it.tags, ["frozen", "all"]);
    assert_eq!((it.seed, it.timeout.as_secs(), it.clock), (42, 5400, Some(Clock::Virtual)));
    assert_eq!(it.expect_fail.as_deref(), Some("health"));
    assert_eq!(it.checks.relaxed(), ["health allows /^WARN/", "health allows /shader/"]);
    assert_eq!((it.invariants[0].line(), it.budgets[0].line()), (43, 44));
}

#[test]
fn format_1_keeps_its_peers() {
    let peers = frozen().peers;
    let names: Vec<_> = peers.iter().map(|it| (&*it.name, it.role, it.group.as_deref())).collect();
    let (client, bot) = (Role::Client, Some("bot"));
    assert_eq!(
        names,
        [
            ("server", Role::Dedicated, None),
            ("zoe", client, None),
            ("bot1", client, bot),
            ("bot2", client, bot),
            ("hermit", Role::Solo, None),
        ]
    );
    let [server, zoe, _, bot, hermit] = &peers[..] else { unreachable!() };
    assert_eq!(server.password.as_ref().unwrap().expose(), "open sesame");
    assert_eq!(Value::from(server.options.clone()), json!({ "max_players": 8 }));
    assert_eq!(zoe.password, server.password);
    assert_eq!((&zoe.link, &bot.link), (&Some("wifi".parse().unwrap()), &None));
    assert_eq!((zoe.clock_skew_us, hermit.clock_skew_us), (-1_500_000, 7_200_000_000));
    assert_eq!((zoe.autostart, bot.autostart), (true, false));
    assert_eq!(bot.args, ["--quiet"]);
    assert_eq!(bot.env, [("LANG".into(), "C".into())]);
    assert!(!format!("{peers:?}").contains("sesame"));
}

#[test]
fn format_1_keeps_its_steps() {
    insta::assert_snapshot!(outline(&frozen().steps, ""));
}

#[test]
fn what_is_left_out_has_its_default() {
    let it = parse(&format!("{PEERS}steps = [{{ wait = '1s' }}]")).unwrap();
    assert_eq!((it.seed, it.timeout, it.clock), (1, Duration::from_secs(300), None));
    assert!(it.checks.health.is_some() && it.checks.relaxed().is_empty());
}

#[test]
fn a_check_that_is_off_is_told_of() {
    let it = parse(&format!("{PEERS}checks.health = false\nsteps = [{{ wait = '1s' }}]")).unwrap();
    assert!(it.checks.health.is_none());
    assert_eq!(it.checks.relaxed(), ["health is off"]);
    let own = |key| parse(&format!("{PEERS}{key}\nsteps = [{{ wait = '1s' }}]"));
    assert!(!own("checks.ledger = false").unwrap().checks.is_on("ledger"));
    assert_eq!(own("expect_fail = 'ledger'").unwrap().expect_fail.as_deref(), Some("ledger"));
    assert!(own("checks.wire = false").is_err(), "this game has no such check");
}

#[test]
fn every_way_of_saving_and_spelling_reads_alike() {
    let clean = "clock = 'real'\npeers.host.role = 'host'\n\
        peers.ana = { role = 'client', link = '4g', password = 'é' }\nsteps = [\n{ wait = '2s' }]\n";
    let crlf = clean.replace('\n', "\r\n");
    let mut saved = vec![
        format!("\u{feff}{crlf}").into_bytes(),
        format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let spellings = [("real", "Real"), ("client", "CLIENT"), ("4g", "4G")]
        .into_iter()
        .chain(["2 s", "2000ms", "2.0s", "2S", " 2 seconds ", "1.5s 500ms"].map(|it| ("2s", it)));
    saved.extend(spellings.map(|(from, to)| clean.replace(from, to).into_bytes()));

    let folder = tempfile::tempdir().unwrap();
    let read = |bytes: &[u8]| {
        let path = folder.path().join("saved.toml");
        fs::write(&path, bytes).unwrap();
        let it = load(&path).unwrap();
        (format!("{it:?}"), it.peers[1].password.clone())
    };
    for bytes in saved {
        assert_eq!(read(&bytes), read(clean.as_bytes()));
    }
}

#[test]
fn ten_thousand_steps_for_160_peers_are_within_the_limits() {
    let steps = (0..2_500).map(|n| {
        format!(
            "{{ peer = 'bot', do = 'loot' }},\n{{ let = 'v{n}', be = 'bot7.gold' }},\n\
             {{ expect = 'bot.all(|b| b.gold >= v{n})' }},\n{{ wait = '1s' }},\n"
        )
    });
    let peers = PEERS.replace("count = 3", "count = 158");
    let it = parse(&format!("{peers}steps = [\n{}]", steps.collect::<String>())).unwrap();
    assert_eq!((it.peers.len(), it.steps.len(), it.steps[9_999].line), (160, 10_000, 10_005));
}

#[test]
fn one_scenario_serves_several_threads() {
    let it = frozen();
    let test = |gold: i64| {
        let state = json!({ "gold": gold });
        it.invariants[0].test(|_| Some(&state))
    };
    let results = std::thread::scope(|scope| {
        [1, -1].map(|gold| scope.spawn(move || test(gold))).map(|it| it.join().unwrap())
    });
    assert_eq!(results, [Ok(true), Ok(false)]);
}
