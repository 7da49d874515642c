//! What `botnight inspect` says of a whole recording. It reads every chunk, so it finds any damage.

use std::collections::BTreeMap;

use botnight_events::{Judged, Metric, Tally, What};
use botnight_recording::{Error, Recording};
use serde_json::{Map, Value, json};

use super::seconds;

pub(super) fn of(recording: &Recording) -> Result<Value, Error> {
    let (mut kinds, mut lives) = (BTreeMap::<_, u64>::new(), BTreeMap::<_, u64>::new());
    let (mut tally, mut findings, mut ending) = (Tally::default(), Vec::new(), None);
    let (mut checks, mut invariants, mut budgets) = (BTreeMap::new(), Vec::new(), Vec::new());
    let mut events = recording.events();
    for event in events.by_ref() {
        let event = event?;
        tally.add(&event);
        *kinds.entry(<&str>::from(&event.what)).or_default() += 1;
        match event.what {
            What::PeerStarted { peer, .. } => *lives.entry(peer).or_default() += 1,
            What::Finding(it) => findings.push(json!({
                "check": it.check, "verdict": it.verdict, "peer": it.peer, "entity": it.entity,
                "at_s": seconds(it.when_us), "message": it.message,
            })),
            What::Checks { checks: told } => checks.extend(told),
            What::Invariant(it) => invariants.push(it),
            What::Budget(it) => budgets.push(budget(&it)),
            What::RunEnded { verdict, digest, .. } => ending = Some((verdict, digest)),
            _ => {}
        }
    }
    let (header, (verdict, digest)) = (recording.header(), ending.unzip());
    let peers = header.run.peers.iter().map(|peer| {
        let stats =
            |metric: &Metric| Some((metric.name(), tally.run().stats(&peer.name, *metric)?));
        let metrics: BTreeMap<_, _> = Metric::ALL.iter().filter_map(stats).collect();
        let lives = lives.get(&peer.name).unwrap_or(&0);
        (peer.name.clone(), json!({ "role": peer.role, "lives": lives, "metrics": metrics }))
    });
    let run = &header.run;
    Ok(json!({
        "format": header.format, "build": header.build, "updated": header.updated,
        "cut": recording.is_cut(), "duration_s": seconds(recording.end_us()),
        "scenario": run.scenario, "description": run.description, "scenario_text": header.scenario,
        "seed": run.seed, "clock": run.clock, "link": header.link, "defect": run.defect,
        "rerun": run.rerun, "verdict": verdict, "digest": digest.flatten(), "findings": findings,
        "checks": checks, "invariants": invariants, "budgets": budgets,
        "ticks": kinds.get("truth").unwrap_or(&0), "events": kinds,
        "unknown_events": events.unknown(), "peers": peers.collect::<Map<_, _>>(),
    }))
}

/// With its evidence beside its verdict, as `report.json` has it.
fn budget(Judged { expression, measure, verdict, evidence, .. }: &Judged) -> Value {
    let mut budget = evidence.as_ref().map_or_else(|| json!({}), |it| json!(it));
    budget["expression"] = json!(expression);
    budget["measure"] = json!(measure);
    budget["verdict"] = json!(verdict);
    budget
}
