//! Invariants, budgets and conditions for which a part of the data is missing.

use botnight_events::Verdict::{Fail, Pass, Skipped, Unknown};
use botnight_events::{CheckStatus, Evidence, What};

use crate::{Told, play};

/// Plays a scenario whose peers are `host`, `bot1`, `bot2` and `late`, who is never started.
fn crowd(text: &str) -> Told {
    play(&format!(
        "peers.host.role = 'host'
        peers.bot = {{ role = 'client', count = 2 }}
        peers.late = {{ role = 'client', autostart = false }}
        {text}"
    ))
}

impl Told {
    /// That of each invariant, and then of each budget.
    fn evidence(&self) -> Vec<&Evidence> {
        self.pick(|what| match what {
            What::Invariant(invariant) => Some(&invariant.evidence),
            What::Budget(budget) => budget.evidence.as_ref(),
            _ => None,
        })
    }
}

fn skipped(evidence: &Evidence) -> Vec<(&str, &str)> {
    evidence.skipped.iter().map(|it| (&it.what[..], &it.why[..])).collect()
}

#[test]
fn an_invariant_is_judged_of_the_members_that_are_up() {
    let invariant = "invariants = ['bot.all(|b| b.gold == 0)']";
    for absence in [
        "{ kill = 'bot2' }",
        "{ stop = 'bot1' }, { kill = 'bot2' }, { start = 'bot1' }",
        "{ pause = 'bot2', for = '1500ms', background = true }",
    ] {
        let earning = |earner| {
            let steps =
                format!("{{ wait = '1s' }}, {absence}, {{ peer = '{earner}', do = 'earn' }}");
            crowd(&format!("{invariant}\nsteps = [{steps}, {{ wait = '1s' }}]"))
        };
        earning("bot1").only(Fail, "invariant", "bot1.gold = 1");
        let told = earning("host").passes();
        let evidence = told.evidence()[0];
        assert!(evidence.status == CheckStatus::Passed && evidence.judged >= 19, "{evidence:?}");
        assert!(skipped(evidence).iter().any(|(what, _)| *what == "bot2"), "{evidence:?}");
    }
}

#[test]
fn an_invariant_waits_for_the_peers_that_start_by_themselves() {
    play(
        "peers.host.role = 'host'
        peers.ana = { role = 'client', link = { delay = '400ms' } }
        invariants = ['host.players.len() == 1 && ana.ready']
        steps = [{ wait = '1s' }]",
    )
    .passes();
}

#[test]
fn an_invariant_of_which_nothing_or_a_misspelt_part_was_left_unjudged_is_unknown() {
    for (invariant, words) in [
        ("late.gold == 0", "was never judged: late has not been started"),
        ("host.gold == 0 && host.glod == 0", "was never judged in full: host.glod is missing"),
    ] {
        let told = crowd(&format!("invariants = ['{invariant}']\nsteps = [{{ wait = '1s' }}]"));
        told.only(Unknown, "invariant", words);
        assert_eq!(told.evidence()[0].status, CheckStatus::Unexercised);
    }
}

#[test]
fn a_step_needs_only_the_peers_that_decide_it() {
    let step = |step: &str| crowd(&format!("steps = [{{ kill = 'bot2' }}, {step}]"));
    step("{ expect = 'bot.some(|b| b.ready)' }").passes();
    step("{ hold = 'bot.all(|b| b.gold == 1)', for = '1s' }").only(Fail, "step", "false after");
    step("{ hold = 'bot.all(|b| b.gold == 0)', for = '1s' }").only(Fail, "step", "bot2 has exited");
}

#[test]
fn a_budget_is_judged_of_the_metrics_that_have_samples() {
    let judge =
        |budget: &str| crowd(&format!("steps = [{{ wait = '1s' }}]\nbudgets = ['{budget}']"));
    for other in ["host.frame_own_ms.max < 50", "late.update_gap_ms.max < 50"] {
        let told = judge(&format!("{other} && bot1.update_gap_ms.max < 1"));
        assert_eq!(told.only(Fail, "budget", "= 20").peer.as_deref(), Some("bot1"));
        assert_eq!(told.evidence()[0].status, CheckStatus::Failed);
    }
    judge("[late, bot1].all(|p| p.update_gap_ms.max < 50)").only(Unknown, "budget", "no samples");
    judge("true || late.update_gap_ms.max < 50").only(Unknown, "budget", "no samples");

    let told = judge("host.frame_own_ms.max < 50 && bot1.update_gap_ms.max < 50");
    let verdicts = told.pick(|it| if let What::Budget(it) = it { Some(it.verdict) } else { None });
    assert_eq!((told.verdict, verdicts), (Pass, vec![Skipped]));
    assert_eq!(skipped(told.evidence()[0]), [("host.frame_own_ms", "needs the real clock")]);
    assert!(told.evidence()[0].judged > 90);
}

#[test]
fn the_budget_of_a_measure_that_never_began_is_listed() {
    let measure =
        "{ measure = 'm', steps = [{ wait = '1s' }], budgets = ['bot1.request_ms.max < 9'] }";
    let told = crowd(&format!("steps = [{{ peer = 'bot1', do = 'steal' }}, {measure}]"));
    assert_eq!(skipped(told.evidence()[0]), [("all of it", "its measure never began")]);
}
