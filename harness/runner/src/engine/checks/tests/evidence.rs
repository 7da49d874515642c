use botnight_probe::Opaque;

use super::*;
use crate::{Referee, Ruling};

fn statuses(played: &Played) -> Vec<String> {
    played.checks.iter().map(|(name, it)| format!("{name} {}", it.status)).collect()
}

#[test]
fn each_check_ends_as_passed_failed_unexercised_or_off() {
    let played =
        play(&format!("checks.progress = false\n{TEN_SECONDS}"), |now| views(now, json!(9)));
    let wanted = [
        "bounded unexercised",
        "converges failed",
        "health passed",
        "progress off",
        "valid-state passed",
    ];
    assert_eq!(statuses(&played), wanted);
    let judged = |check: &str| played.checks[check].judged;
    assert_eq!([judged("bounded"), judged("health"), judged("progress")], [0, 2, 0]);
    assert!(judged("converges") >= 20);
}

#[test]
fn a_game_with_no_views_leaves_converges_unexercised() {
    let played = play(TEN_SECONDS, |_| Vec::new());
    assert_eq!(played.verdict, Verdict::Pass);
    assert_eq!(played.checks["converges"], Evidence::new(CheckStatus::Unexercised, 0));
}

#[test]
fn what_is_let_pass_is_counted_with_its_reason() {
    let text =
        format!("checks.health.allow = ['known']\nchecks.converges.ignore = ['hp']\n{TEN_SECONDS}");
    let played = play(&text, |now| {
        let mut inputs = views(now, json!(9));
        if [SECOND, 2 * SECOND].contains(&now) {
            let (what, why) = ("a late packet".into(), "its peer had gone".into());
            inputs.push(says(HOST, Up::Skipped { check: "health".into(), what, why, count: 3 }));
            inputs.push((HOST, Input::Line(format!("ERROR known at {now}"))));
        }
        inputs
    });
    let wanted =
        ["a late packet: its peer had gone", "ERROR known at #: `checks.health.allow` matches it"];
    assert_eq!(
        (played.verdict, played.skipped("health")),
        (Verdict::Pass, wanted.map(String::from).into())
    );
    assert_eq!(Vec::from_iter(played.checks["health"].skipped.iter().map(|it| it.count)), [6, 2]);
    assert_eq!(
        played.skipped("converges"),
        ["`hp` of a wolf: it differed, and the scenario ignores it"]
    );
}

/// A game whose referee panics over any inputs.
struct BadlyRefereed;

impl Vocabulary for BadlyRefereed {
    fn actions(&self) -> Vec<Action> {
        Vec::new()
    }

    fn options(&self, _: Role) -> Vec<Arg> {
        Vec::new()
    }
}

impl Game for BadlyRefereed {
    fn command(&self, launch: &Launch, dir: &Path) -> io::Result<std::process::Command> {
        ByHand(Readiness::Probe).command(launch, dir)
    }

    fn is_error(&self, _: &str) -> bool {
        false
    }

    fn referee(&self) -> Option<Box<dyn Referee>> {
        Some(Box::new(Self))
    }
}

impl Referee for BadlyRefereed {
    fn replay(&mut self, _: u64, _: &[u8], _: &mut Vec<Ruling>) -> Result<(), String> {
        panic!("no rule for that")
    }
}

#[test]
fn a_referees_panic_over_the_last_inputs_is_a_finding_unless_the_server_crashed_too() {
    let messages = |steps: &str, exit: Option<i32>| {
        let played = play_on(&BadlyRefereed, steps, |now| {
            let inputs = says(HOST, Up::Inputs { at_us: now, inputs: Opaque(Vec::new()) });
            let exit = exit.map(|code| (HOST, Input::Exited(Exit::Code(code))));
            [inputs].into_iter().chain(exit).filter(|_| now == SECOND).collect()
        });
        Vec::from_iter(played.findings.into_iter().map(|it| it.message))
    };
    let panicked = ["the game's referee panicked: no rule for that"];
    assert_eq!(messages(TEN_SECONDS, None), panicked);
    assert_eq!(messages("steps = [{ wait = '2s' }, { kill = 'host' }]", None), panicked);
    assert_eq!(messages(TEN_SECONDS, Some(101)), ["host crashed (exit code 101)"]);
}
