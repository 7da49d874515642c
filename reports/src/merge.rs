//! Joining the shards of one plan into one report.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use botnight_events::Verdict;

use crate::stored::{Shard, Stored};
use crate::{Error, Reports, Terminal, lock, words};

/// Writes to `out` the report that one command would have made of all the `shards`' runs.
///
/// Each is an out folder or a `report.json`. Nothing is written unless they are the parts of one
/// plan, each exactly once.
pub fn merge(shards: &[PathBuf], out: &Path, terminal: Terminal) -> Result<Verdict, Error> {
    let mut shards = shards.iter().map(|path| Stored::open(path)).collect::<Result<Vec<_>, _>>()?;
    check_whole(&shards).map_err(Error::Unfit)?;
    check_apart(&shards, out).map_err(Error::Unfit)?;
    let mut runs = Vec::new();
    for shard in &shards {
        shard.each_run(|run| runs.push((run.scenario, run.seed, runs.len())))?;
    }
    // The order of a plan that is sharded.
    runs.sort();
    let mut places = vec![0; runs.len()];
    (0..).zip(&runs).for_each(|(place, (.., read))| places[*read] = place);
    let plan = runs.iter().map(|(scenario, seed, _)| (scenario.as_str(), *seed));
    let mut reports = Reports::claim(out, plan, terminal)?;
    let planned = shards.iter().map(|shard| shard.head.planned).fold(0, usize::saturating_add);
    reports.planned = planned.max(runs.len());
    let (mut places, mut written) = (places.into_iter(), Ok(()));
    for shard in &mut shards {
        lock(&reports.results).coverage.merge(std::mem::take(&mut shard.head.coverage));
        shard.each_run(|run| {
            if let (Some(place), Ok(())) = (places.next(), &written) {
                written = reports.run(place).adopt_record(run, shard.folder()).map(drop);
            }
        })?;
    }
    let verdict = reports.finish(shards.iter().any(|shard| shard.head.partial));
    written.and(verdict)
}

fn check_whole(reports: &[Stored]) -> Result<(), String> {
    let mut found = BTreeMap::<u32, (&Shard, _)>::new();
    for report in reports {
        let file = report.file.display();
        let is_sound = |shard: &&Shard| (1..=shard.of).contains(&shard.index);
        let Some(shard) = report.head.shard.as_ref().filter(is_sound) else {
            return Err(format!("{file} is not a shard: make each with `run --shard I/N`"));
        };
        let Shard { index, of, plan } = shard;
        match found.values().next() {
            Some((first, other)) if first.of != *of => {
                return Err(format!("{other} is one of {} shards, and {file} of {of}", first.of));
            }
            Some((first, other)) if first.plan != *plan => {
                return Err(format!(
                    "{other} and {file} are shards of different plans: \
                     their scenarios, seeds, repeats, clock, link, defect or game differ"
                ));
            }
            _ => {}
        }
        if let Some((_, other)) = found.insert(*index, (shard, report.file.display())) {
            return Err(format!("shard {index}/{of} is doubled: {other} and {file}"));
        }
    }
    let Some((Shard { of, .. }, _)) = found.values().next() else {
        return Err("there are no shards to merge".into());
    };
    let missing = (1..=*of).filter(|index| !found.contains_key(index)).take(12);
    let missing: Vec<_> = missing.map(|index| format!("{index}/{of}")).collect();
    match *of as usize - found.len() {
        0 => Ok(()),
        1 => Err(format!("shard {} is missing", missing[0])),
        count => {
            Err(format!("{} are missing: {}", words::counted(count, "shard"), missing.join(", ")))
        }
    }
}

/// The merged report replaces what its folder holds, so it must not be one that is still to be read.
fn check_apart(shards: &[Stored], out: &Path) -> Result<(), String> {
    let Ok(real) = out.canonicalize() else { return Ok(()) };
    if shards.iter().any(|shard| shard.folder().canonicalize().is_ok_and(|it| it == real)) {
        return Err(format!("{} is one of the shards: choose another --out", out.display()));
    }
    Ok(())
}
