//! The general checks, with a game that has no referee and is played by hand: a host and ana.

use std::io;
use std::path::Path;

use botnight_events::{Clock, Finding, Verdict, What};
use botnight_link::Direction;
use botnight_probe::{Action, Arg, Change, Down, Gauge, Motion, Role, Samples, Up, View};
use botnight_probe::{Wait, WaitKind};
use botnight_scenarios::{Scenario, Vocabulary};
use serde_json::{Value, json};

use crate::engine::{Arrival, Command, Crossing, Engine, Exit, Input, PeerId};
use crate::time::{MILLISECOND, SECOND};
use crate::{Game, Launch, Run};

const HOST: PeerId = 0;
const ANA: PeerId = 1;

struct ByHand;

impl Vocabulary for ByHand {
    fn actions(&self) -> Vec<Action> {
        Vec::new()
    }

    fn options(&self, _: Role) -> Vec<Arg> {
        Vec::new()
    }
}

impl Game for ByHand {
    fn command(&self, _: &Launch, _: &Path) -> io::Result<std::process::Command> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn is_error(&self, _: &str) -> bool {
        false
    }
}

/// Plays a scenario, with peers that say what `script` gives for each tenth of a second.
fn play(text: &str, script: impl Fn(u64) -> Vec<(PeerId, Input)>) -> Vec<Finding> {
    let text = format!("peers.host.role = 'host'\npeers.ana.role = 'client'\n{text}");
    let scenario = Scenario::parse("test", &text, &ByHand).unwrap();
    let run = Run::new(&scenario, &ByHand, Clock::Real);
    let (mut engine, mut spoke_us) = (Engine::new(&run), 0);
    while !engine.is_over() {
        let now = engine.wake_us();
        if now >= spoke_us + 100 * MILLISECOND {
            spoke_us = now;
            let alive = [HOST, ANA].map(|id| says(id, Up::Samples(Samples::default())));
            alive.into_iter().chain(script(now)).for_each(|(id, it)| engine.handle(now, id, it));
        }
        engine.advance(now);
        while let Some((id, command)) = engine.next_command() {
            match command {
                Command::Start(_) => engine.handle(now, id, Input::Probe(Up::Ready)),
                Command::Probe(Down::Stop) | Command::Kill => {
                    // As in a game for two, the match is over once anyone leaves.
                    let reason = "the match is over".into();
                    engine.handle(now, HOST, Input::Probe(Up::Unready { reason }));
                    engine.handle(now, id, Input::Exited(Exit::Code(0)));
                }
                _ => {}
            }
        }
    }
    engine.conclude();
    let events = engine.events();
    events.filter_map(|it| if let What::Finding(it) = it.what { Some(it) } else { None }).collect()
}

fn causes(text: &str, script: impl Fn(u64) -> Vec<(PeerId, Input)>) -> Vec<String> {
    play(text, script).iter().map(|it| format!("{}: {}", it.check, it.cause)).collect()
}

fn says(id: PeerId, message: Up) -> (PeerId, Input) {
    (id, Input::Probe(message))
}

/// The host's wolf has 10 hp, and ana's has `hp`.
fn views(now: u64, hp: Value) -> Vec<(PeerId, Input)> {
    let view = |hp| {
        let mut view = View::default();
        view.at_us = now;
        view.changes = vec![Change(7, "kind".into(), json!("wolf")), Change(7, "hp".into(), hp)];
        Up::View(view)
    };
    vec![says(HOST, view(json!(10))), says(ANA, view(hp))]
}

/// A datagram to ana, which gets there at once or never.
fn datagram(now: u64, arrives: bool) -> (PeerId, Input) {
    let arrival = arrives.then_some(Arrival { due_us: now, at_us: now });
    let crossing = Crossing { direction: Direction::Down, bytes: 1, entered_us: now, arrival };
    (ANA, Input::Crossing(crossing))
}

const TEN_SECONDS: &str = "steps = [{ wait = '10s' }]\n";
const A_MINUTE: &str = "steps = [{ wait = '1m' }]\n";
const NONE: [&str; 0] = [];

#[test]
fn a_lasting_difference_is_told_once_with_its_entity_field_and_values() {
    let [finding] = &play(TEN_SECONDS, |now| views(now, json!(9)))[..] else { panic!() };
    assert_eq!((finding.check.as_str(), finding.peer.as_deref()), ("converges", Some("ana")));
    assert_eq!((finding.entity, finding.field.as_deref()), (Some(7), Some("hp")));
    assert!(finding.message.contains("as 9, and the truth is 10"), "{}", finding.message);
}

#[test]
fn a_difference_is_forgiven_if_it_is_brief_or_the_link_is_down() {
    let wrong_until = |until_us| move |now| views(now, json!(if now < until_us { 9 } else { 10 }));
    assert_eq!(causes(TEN_SECONDS, wrong_until(2 * SECOND)), NONE);
    assert_eq!(causes(TEN_SECONDS, wrong_until(6 * SECOND)).len(), 1);
    let cut = |now| [datagram(now, now > 5 * SECOND)].into_iter();
    let script = |now| cut(now).chain(wrong_until(6 * SECOND)(now)).collect();
    assert_eq!(causes(TEN_SECONDS, script), NONE);
}

#[test]
fn a_difference_that_begins_as_the_steps_end_is_still_found() {
    let script = |now| views(now, json!(if now < 9900 * MILLISECOND { 10 } else { 9 }));
    assert_eq!(causes(TEN_SECONDS, script), ["converges: a view has the wrong `hp` for a wolf"]);
}

#[test]
fn settings_relax_only_what_they_name() {
    let verdicts = |setting: &str| {
        let findings = play(&format!("{TEN_SECONDS}{setting}"), |now| views(now, json!(9)));
        findings.iter().map(|it| it.verdict).collect::<Vec<_>>()
    };
    for quiet in [" = false", ".tolerance = 1", ".ignore = ['hp']", ".ignore = ['wolf.*']"] {
        assert_eq!(verdicts(&format!("checks.converges{quiet}")), [], "{quiet}");
    }
    for loud in ["converges.tolerance = 0.5", "converges.ignore = ['boar.hp']", "wire = false"] {
        assert_eq!(verdicts(&format!("checks.{loud}")), [Verdict::Fail], "{loud}");
    }
    assert_eq!(verdicts("expect_fail = 'converges'"), [Verdict::Pass]);
}

#[test]
fn converge_waits_for_agreement_and_never_passes_without_views() {
    let step = |keys| format!("checks.converges = false\nsteps = [{{ converge = true, {keys} }}]");
    let script = |now| views(now, json!(if now < 3 * SECOND { 9 } else { 10 }));
    assert_eq!(causes(&step("within = '4s'"), script), NONE);
    assert_eq!(causes(&step("within = '2s', tolerance = 1"), script), NONE);
    let failed = causes(&step("within = '2s'"), script);
    assert_eq!(failed, ["step: converge: a view has the wrong `hp` for a wolf"]);
    assert_eq!(play(&step("within = '2s'"), |_| Vec::new())[0].verdict, Verdict::Unknown);
}

#[test]
fn a_number_in_a_view_must_be_finite() {
    let found = causes(TEN_SECONDS, |now| views(now, json!("nan")));
    assert_eq!(found[0], "valid-state: a view's `hp` is not finite");
}

#[test]
fn a_gauge_stays_under_its_cap_and_comes_back_down() {
    let up_to = |value, until_us| {
        move |now| {
            let gauge = Gauge::new("queue", if now < until_us { value } else { 0 }, 10);
            vec![says(HOST, Up::Gauges { gauges: vec![gauge.resting_at(2)] })]
        }
    };
    assert_eq!(causes(A_MINUTE, up_to(10, 25 * SECOND)), NONE);
    assert_eq!(causes(A_MINUTE, up_to(11, SECOND)), ["bounded: `queue` is over its cap"]);
    assert_eq!(causes(A_MINUTE, up_to(3, u64::MAX)), ["bounded: `queue` does not come back down"]);
}

#[test]
fn a_player_stays_in_and_gets_back_in_unless_the_link_is_down() {
    let script = |link_is_up: bool| {
        move |now| {
            let out = (now > 3 * SECOND).then(|| says(ANA, Up::Unready { reason: "lost".into() }));
            [datagram(now, link_is_up)].into_iter().chain(out).collect()
        }
    };
    let found = causes(A_MINUTE, script(true));
    let wanted =
        ["was thrown out", "does not get in"].map(|it| format!("progress: an honest player {it}"));
    assert_eq!(found, wanted);
    assert_eq!(causes(A_MINUTE, script(false)), NONE);
    assert_eq!(
        causes("steps = [{ console = 'host', line = 'kick ana' }, { wait = '1m' }]", script(true)),
        NONE
    );
}

#[test]
fn a_request_gets_an_answer() {
    let mut samples = Samples::default();
    samples.waits.push(Wait::new(WaitKind::Request, 1, 0, None));
    let found = causes(TEN_SECONDS, |_| vec![says(ANA, Up::Samples(samples.clone()))]);
    assert_eq!(found, ["progress: a request got no answer"]);
}

#[test]
fn a_puppet_may_leap_now_and_then_but_not_in_most_frames() {
    let leaping = |leaps| {
        let mut motion = Motion::new("host");
        (motion.frames, motion.leaps) = (6, leaps);
        causes(TEN_SECONDS, |_| vec![says(ANA, Up::Drawn { players: vec![motion.clone()] })])
    };
    assert_eq!(leaping(2), NONE);
    assert_eq!(leaping(5)[0], "progress: a player moves in jerks on another's screen");
}

/// A view of one entity, with these fields.
fn holds(id: PeerId, now: u64, fields: Value) -> (PeerId, Input) {
    let mut view = View::default();
    (view.at_us, view.viewer) = (now, Some(id as u64 + 1));
    let fields = fields.as_object().unwrap().clone().into_iter();
    view.changes = fields.map(|(name, value)| Change(7, name.into(), value)).collect();
    says(id, Up::View(view))
}

#[test]
fn the_truth_of_what_a_client_owns_is_that_clients() {
    let script = |host: Value| {
        move |now| {
            vec![
                holds(HOST, now, host.clone()),
                holds(ANA, now, json!({ "authority": true, "aim": 1 })),
            ]
        }
    };
    assert_eq!(causes(TEN_SECONDS, script(json!({ "aim": 1 }))), NONE);
    let [finding] = &play(TEN_SECONDS, script(json!({ "aim": 2 })))[..] else { panic!() };
    assert!(finding.message.contains("host has `aim` of entity #7 as 2, and the truth is 1"));
    assert_eq!(causes(TEN_SECONDS, script(json!({}))), ["converges: a view lacks an entity"]);
}

#[test]
fn only_those_whom_an_entity_is_sent_to_must_have_it() {
    let sent_to = |viewers: Value| {
        causes(TEN_SECONDS, |now| {
            vec![holds(HOST, now, json!({ "seen_by": viewers })), holds(ANA, now, json!({}))]
        })
    };
    assert_eq!(sent_to(json!([5])), NONE);
    assert_eq!(sent_to(json!([2, 5])).len(), 1);
}

#[test]
fn a_value_that_jitters_may_be_off_but_not_stuck_or_far_away() {
    let jitter = |now: u64| xxhash_rust::xxh3::xxh3_64(&now.to_le_bytes()) % 100;
    let with = |height: &dyn Fn(u64) -> u64| {
        let at = |y| json!({ "position": { "x": 1, "y": y } });
        causes(A_MINUTE, |now| {
            vec![holds(HOST, now, at(50 + jitter(now))), holds(ANA, now, at(height(now)))]
        })
        .len()
    };
    assert_eq!(with(&|now| 50 + jitter(now + 1)), 0);
    assert_eq!(with(&|_| 0), 1);
    assert_eq!(with(&|now| 500 + jitter(now)), 1);
}

#[test]
fn a_cheats_own_numbers_are_excused_until_they_spread() {
    let text = format!("peers.ana.cheats = true\n{TEN_SECONDS}");
    let script = |owned| {
        move |now| {
            let aim = json!({ "x": if now > SECOND { json!("nan") } else { json!(0) } });
            let error = says(ANA, Up::Error { message: "ouch".into() });
            vec![
                holds(ANA, now, json!({ "authority": owned, "aim": aim })),
                holds(HOST, now, json!({ "aim": aim })),
                error,
            ]
        }
    };
    assert_eq!(causes(&text, script(true)), NONE);
    let found = play(&text, script(false));
    assert!(!found.is_empty() && found.iter().all(|it| it.message.contains("host has {x:nan}")));
}
