//! Every view of a run says what its checks, invariants and budgets judged.

use std::fs;

use botnight_events::CheckStatus::{Off, Passed, Unexercised};
use botnight_events::{
    CheckStatus, Clock, Event, Evidence, Finding, InvariantEvidence, Judged, Skipped, Verdict, What,
};
use botnight_reports::{Shard, Terminal};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::story::Story;
use crate::{Desk, play, texts};

const NOT_EXERCISED: &str = "not exercised: converges, ledger (off), invariant `ana.gold >= 0`, \
    budget `host.frame_own_ms.max < 50`";

fn evidence(status: CheckStatus, judged: u64, skips: &[(&str, &str, u64)]) -> Evidence {
    let mut evidence = Evidence::new(status, judged);
    for &(what, why, count) in skips {
        let mut skipped = Skipped::new(what, why);
        skipped.count = count;
        evidence.skipped.push(skipped);
    }
    evidence
}

/// A pass with something of every status, and a step that was cut off.
/// `converges` has something to judge only in even seeds.
pub(crate) fn patchy(seed: u64) -> Vec<Event> {
    let mut story = Story::new("patchy", seed, Clock::Virtual, &["host", "ana"]);
    story.tell(What::StepStarted { id: 0, text: "ana: goto to=\"camp\"".into(), line: 4 });
    story.play(1000, 0);
    story.tell(What::StepEnded { id: 0, passed: false, cut_off: true });
    let mut budget = Judged::new("host.frame_own_ms.max < 50", None, Verdict::Skipped);
    let skip = ("host.frame_own_ms", "it needs the real clock", 1);
    budget.evidence = Some(evidence(Unexercised, 0, &[skip]));
    story.tell(What::Budget(budget));
    for (expression, evidence) in [
        ("ana.gold >= 0", evidence(Unexercised, 0, &[("ana", "it was not ready", 10)])),
        ("host.players <= 2", evidence(Passed, 10, &[])),
    ] {
        story.tell(What::Invariant(InvariantEvidence::new(expression, evidence)));
    }
    let error = format!("no <b>disk</b> {seed}");
    let checks = [
        ("health", evidence(Passed, 2, &[(&error, "the scenario allows it", 7)])),
        ("ledger", evidence(Off, 0, &[])),
        match seed % 2 {
            0 => ("converges", evidence(Passed, 40, &[])),
            _ => ("converges", evidence(Unexercised, 0, &[("ana's view", "ana cheats", 1)])),
        },
    ];
    story.tell(What::Checks { checks: checks.map(|(name, it)| (name.into(), it)).into() });
    story.end()
}

fn last_line(desk: &Desk) -> String {
    desk.summary().lines().last().unwrap().into()
}

#[test]
fn report_json_has_each_status_count_and_reason() {
    let run = Desk::reporting(&[patchy(1)]).json()["runs"][0].take();
    let skipped = |what, why, count| json!([{ "what": what, "why": why, "count": count }]);
    assert_eq!(
        run["checks"]["converges"],
        json!({ "status": "unexercised", "judged": 0, "skipped": skipped("ana's view", "ana cheats", 1) })
    );
    assert_eq!(run["checks"]["ledger"]["status"], "off");
    assert_eq!(
        run["invariants"][1],
        json!({ "expression": "host.players <= 2", "status": "passed", "judged": 10, "skipped": [] })
    );
    let budget = ["status", "judged", "skipped"].map(|field| &run["budgets"][0][field]);
    let why = skipped("host.frame_own_ms", "it needs the real clock", 1);
    assert_eq!(json!(budget), json!(["unexercised", 0, why]));
    assert_eq!([&run["steps"][0]["passed"], &run["steps"][0]["cut_off"]], [false, true]);
    let docs = include_str!("../../../docs/reports.md");
    for object in [&run, &run["invariants"][0], &why[0], &run["steps"][0]] {
        for field in object.as_object().unwrap().keys() {
            assert!(docs.contains(&format!("`{field}`")), "{field}");
        }
    }
}

#[test]
fn one_cause_is_one_finding_with_its_peers_and_a_count() {
    let mut story = Story::new("stale", 1, Clock::Virtual, &["host", "ana", "ben"]);
    for (peer, cause, count) in
        [("ben", "hp", 1), ("ana", "hp", 1), ("ana", "x", 1), ("ben", "hp", 7)]
    {
        let mut finding = Finding::new("converges", 0, format!("{peer} has the wrong {cause}"));
        (finding.peer, finding.cause, finding.count) = (Some(peer.into()), cause.into(), count);
        story.tell(What::Finding(finding));
    }
    let desk = Desk::reporting(&[story.end()]);
    let findings = desk.json()["runs"][0]["findings"].take();
    let told =
        findings.as_array().unwrap().iter().map(|it| json!([it["peer"], it["peers"], it["count"]]));
    assert_eq!(Value::from_iter(told), json!([["ben", ["ben", "ana"], 9], ["ana", ["ana"], 1]]));
    assert_eq!(desk.summary().matches("found 9 times, on ben, ana").count(), 1);
}

#[test]
fn every_view_of_a_pass_says_what_it_covers() {
    let desk = Desk::reporting(&[patchy(1)]);
    assert_snapshot!("one_run", desk.summary());
    assert_eq!(last_line(&desk), format!("PASS 1 run passed; {NOT_EXERCISED}"));
    for name in ["out/summary.md", "out/report.html", "out/junit.xml"] {
        let text = desk.read(name);
        for words in
            ["not exercised: converges, ledger (off)", "7 × no ", "ana cheats", "not ready"]
        {
            assert!(text.contains(words), "{name} lacks {words}");
        }
        assert!(!text.contains("<b>disk"), "{name}");
    }
    let case = &texts(&desk.path("out/junit.xml"), "system-out")[0];
    assert!(case.contains("check health: passed, judged 2; skipped 7 × no <b>disk"), "{case}");
    assert!(desk.read("out/report.html").contains(">cut off</td>"));
}

#[test]
fn many_runs_add_up_whether_or_not_they_are_kept_in_detail() {
    let desk = Desk::reporting(&Vec::from_iter((1..=300).map(patchy)));
    assert_snapshot!("many_runs", desk.summary());
    assert_eq!(desk.json()["runs"][299]["checks"]["converges"]["judged"], 40);
    assert_eq!(texts(&desk.path("out/junit.xml"), "system-out").len(), 300);
    for name in ["out/summary.md", "out/report.html"] {
        assert!(desk.read(name).contains("150 unexercised, 150 passed"), "{name}");
    }
}

#[test]
fn the_last_line_stays_short_and_is_bare_when_all_was_exercised() {
    let run = |status| {
        let mut story = Story::new("a", 1, Clock::Virtual, &["host"]);
        for n in 0..50 {
            let evidence = Evidence::new(status, 0);
            story.tell(What::Invariant(InvariantEvidence::new(&format!("x > {n}"), evidence)));
        }
        last_line(&Desk::reporting(&[story.end()]))
    };
    assert_eq!(run(Passed), "PASS 1 run passed");
    assert!(run(Unexercised).ends_with("`x > 0`, invariant `x > 1`, 48 more invariants"));
}

fn merged(shards: &[&Desk]) -> Desk {
    let (desk, folders) = (Desk::new(), Vec::from_iter(shards.iter().map(|it| it.path("out"))));
    let terminal =
        Terminal::plain(std::io::sink(), fs::File::create(desk.path("summary")).unwrap());
    botnight_reports::merge(&folders, &desk.path("out"), terminal).unwrap();
    desk
}

#[test]
fn merged_shards_keep_their_evidence() {
    let shards = [1, 2].map(|index| {
        let (desk, runs) = (Desk::new(), [patchy(index.into())]);
        let mut reports = desk.claim(&runs).unwrap();
        reports.mark_as_shard(Shard::new(index, 2, "plan"));
        play(&reports, 0, &runs[0]);
        reports.finish(false).unwrap();
        desk
    });
    let (merged, whole) = (merged(&shards.each_ref()), Desk::reporting(&[1, 2].map(patchy)));
    assert_eq!(merged.summary(), whole.summary());
    assert_eq!(merged.json(), whole.json());
}

#[test]
fn a_report_without_evidence_claims_none() {
    let frozen = include_str!("../../../fixtures/reports/format-1.json");
    let (mut report, shard): (Value, _) = (serde_json::from_str(frozen).unwrap(), Desk::new());
    report["shard"] = json!(Shard::new(1, 1, "plan"));
    shard.write("out/report.json", &report.to_string());
    let desk = merged(&[&shard]);
    let run = &desk.json()["runs"][1];
    assert_eq!(json!([run["checks"], run["invariants"]]), json!([{}, []]));
    assert_eq!(run["budgets"], report["runs"][1]["budgets"]);
    assert!(!desk.summary().contains("exercised") && !desk.summary().contains("Checks"));
}
