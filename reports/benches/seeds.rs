//! What reports cost: the time for each sample, and the memory for 10,000 seeds.

#[path = "../tests/reports/story.rs"]
#[expect(dead_code, reason = "the tests tell more stories than this does")]
mod story;

use std::time::{Duration, Instant};
use std::{fs, hint, io};

use botnight_events::{Clock, Event, Tally, What};
use botnight_reports::{Reports, Terminal};
use story::Story;

const SEEDS: u64 = 10_000;
const MOST_MB: f64 = 300.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stories = [false, true].map(|freeze| Story::portal_lag(0, Clock::Virtual, freeze).end());
    let out = tempfile::tempdir()?;
    let plan = (1..=SEEDS).map(|seed| ("portal-lag", seed));
    let reports = Reports::claim(out.path(), plan, Terminal::plain(io::sink(), io::sink()))?;
    let (mut samples, mut tallying, mut adding, mut finishing) =
        <(usize, Duration, Duration, Duration)>::default();
    for index in 0..SEEDS as usize {
        let events = &stories[index % 2];
        samples += events.iter().map(samples_in).sum::<usize>();
        let mut tally = Tally::default();
        timed(&mut tallying, || events.iter().for_each(|event| tally.add(event)));
        hint::black_box(tally);
        let mut run = reports.run(index);
        timed(&mut adding, || events.iter().for_each(|event| run.add(event)));
        timed(&mut finishing, || run.finish())?;
    }
    let mut writing = Duration::ZERO;
    timed(&mut writing, || reports.finish(false))?;

    let millions = samples as f64 / adding.as_secs_f64() / 1e6;
    let ratio = adding.div_duration_f64(tallying);
    println!("events: {millions:.1} M samples/s, in {ratio:.2} times the time of a bare tally");
    println!("finishing a run: {:.2?}", finishing / SEEDS as u32);
    let json_mb = fs::metadata(out.path().join("report.json"))?.len() / 1_000_000;
    println!("writing the reports: {writing:.2?}, with {json_mb} MB of report.json");
    let peak = botnight_system::peak_bytes(std::process::id());
    let peak_mb = peak.ok_or("only Linux tells peak memory")? as f64 / 1e6;
    println!("peak memory: {peak_mb:.0} MB for {SEEDS} seeds, half of which fail");
    assert!(peak_mb < MOST_MB, "over {MOST_MB} MB");
    Ok(())
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

fn samples_in(event: &Event) -> usize {
    if let What::Samples { samples, .. } = &event.what { samples.len() } else { 0 }
}
